#include "tree/walk.h"

#include <algorithm>
#include <iterator>

namespace adgen {
namespace {

Expr substituteNode(const Expr& node, const Substitution& values) {
  if (!node->is(ExprKind::Ref)) return node;
  const auto found = values.find(node->var);
  if (found == values.end()) return node;
  if (node->operands.empty()) return found->second;
  std::vector<Expr> indices = found->second->operands;
  indices.insert(indices.end(), node->operands.begin(), node->operands.end());
  return refTo(found->second->var, std::move(indices));
}

}  // namespace

llvm::SmallVector<Expr*, 4> expressionsOf(Stmt& stmt) {
  llvm::SmallVector<Expr*, 4> found;
  if (auto* declare = stmt.as<Declare>()) found = {&declare->value};
  if (auto* assign = stmt.as<Assign>()) found = {&assign->value, &assign->target};
  if (auto* accumulate = stmt.as<Accumulate>()) found = {&accumulate->value, &accumulate->target};
  if (auto* consume = stmt.as<Consume>()) found = {&consume->adjoint};
  if (auto* invoke = stmt.as<Invoke>()) found = {&invoke->call};
  if (auto* barrier = stmt.as<Barrier>()) found = {&barrier->lanes};
  if (auto* branch = stmt.as<If>()) found = {&branch->condition};
  if (auto* loop = stmt.as<Loop>()) {
    if (loop->counter) found = {&loop->counter->begin, &loop->counter->end, &loop->counter->step};
    found.push_back(&loop->condition);
  }
  if (!found.empty() && !*found.back()) found.pop_back();
  return found;
}

llvm::SmallVector<Expr, 4> expressionsOf(const Stmt& stmt) {
  llvm::SmallVector<Expr, 4> found;
  for (const Expr* expr : expressionsOf(const_cast<Stmt&>(stmt))) found.push_back(*expr);
  return found;
}

llvm::SmallVector<Block*, 2> blocksOf(Stmt& stmt) {
  if (auto* branch = stmt.as<If>()) return {&branch->then, &branch->otherwise};
  if (auto* loop = stmt.as<Loop>()) return {&loop->body};
  if (auto* scope = stmt.as<Scope>()) return {&scope->body};
  return {};
}

llvm::SmallVector<const Block*, 2> blocksOf(const Stmt& stmt) {
  const auto blocks = blocksOf(const_cast<Stmt&>(stmt));
  return {blocks.begin(), blocks.end()};
}

bool isCompound(const Stmt& stmt) { return !blocksOf(stmt).empty(); }

Expr targetOf(const Stmt& stmt) {
  if (const auto* assign = stmt.as<Assign>()) return assign->target;
  if (const auto* accumulate = stmt.as<Accumulate>()) return accumulate->target;
  if (const auto* consume = stmt.as<Consume>()) return consume->adjoint;
  return nullptr;
}

Var declaredBy(const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) return declare->var;
  if (const auto* consume = stmt.as<Consume>()) return consume->var;
  if (const auto* loop = stmt.as<Loop>(); loop && loop->counter) return loop->counter->var;
  return nullptr;
}

void forEachNode(const Expr& expr, llvm::function_ref<void(const Expr&)> visit) {
  visit(expr);
  for (const Expr& operand : expr->operands) forEachNode(operand, visit);
}

bool anyNode(const Expr& expr, llvm::function_ref<bool(const Expr&)> test) {
  return test(expr) || std::ranges::any_of(expr->operands, [&](const Expr& operand) { return anyNode(operand, test); });
}

void forEachStmt(const Stmt& stmt, llvm::function_ref<void(const Stmt&)> visit) {
  visit(stmt);
  for (const Block* block : blocksOf(stmt)) forEachStmt(*block, visit);
}

void forEachStmt(const Block& block, llvm::function_ref<void(const Stmt&)> visit) {
  for (const Stmt& stmt : block) forEachStmt(stmt, visit);
}

bool anyStmt(const Stmt& stmt, llvm::function_ref<bool(const Stmt&)> test) {
  return test(stmt) || std::ranges::any_of(blocksOf(stmt), [&](const Block* block) { return anyStmt(*block, test); });
}

bool anyStmt(const Block& block, llvm::function_ref<bool(const Stmt&)> test) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) { return anyStmt(stmt, test); });
}

void forEachStmtIn(Block& block, llvm::function_ref<void(Stmt&)> visit) {
  for (Stmt& stmt : block) {
    visit(stmt);
    for (Block* inner : blocksOf(stmt)) forEachStmtIn(*inner, visit);
  }
}

void forEachNode(const Block& block, llvm::function_ref<void(const Expr&)> visit) {
  forEachStmt(block, [&](const Stmt& stmt) {
    for (const Expr& expr : expressionsOf(stmt)) forEachNode(expr, visit);
  });
}

Expr rewrite(const Expr& expr, llvm::function_ref<Expr(const Expr&)> change) {
  if (expr->operands.empty()) return change(expr);
  std::vector<Expr> operands;
  operands.reserve(expr->operands.size());
  for (const Expr& operand : expr->operands) operands.push_back(rewrite(operand, change));
  const Expr rebuilt = withOperands(expr, operands);
  // A node that folded into one of its operands has been through `change` already.
  const bool folded = rebuilt != expr && rebuilt->operands != operands && !expr->is(ExprKind::Ref);
  return folded ? rebuilt : change(rebuilt);
}

void rewrite(Block& block, llvm::function_ref<Expr(const Expr&)> change) {
  forEachStmtIn(block, [&](Stmt& stmt) {
    for (Expr* expr : expressionsOf(stmt)) *expr = rewrite(*expr, change);
  });
}

void expandEach(Block& block, llvm::function_ref<void(Stmt, Block&)> expand) {
  Block expanded;
  for (Stmt& stmt : block) {
    for (Block* inner : blocksOf(stmt)) expandEach(*inner, expand);
    expand(std::move(stmt), expanded);
  }
  block = std::move(expanded);
}

Expr substitute(const Expr& expr, const Substitution& values) {
  return rewrite(expr, [&](const Expr& node) { return substituteNode(node, values); });
}

void substitute(Stmt& stmt, const Substitution& values) {
  if (values.empty()) return;
  for (Expr* expr : expressionsOf(stmt)) *expr = substitute(*expr, values);
  if (auto* invoke = stmt.as<Invoke>())
    for (Var& updated : invoke->updates) updated = substitute(refTo(updated), values)->var;
  for (Block* block : blocksOf(stmt)) substitute(*block, values);
}

void substitute(Block& block, const Substitution& values) {
  for (Stmt& stmt : block) substitute(stmt, values);
}

Block cloned(const Block& block, Substitution values) {
  Block copy = block;
  forEachStmtIn(copy, [&](Stmt& stmt) {
    const Var original = declaredBy(stmt);
    if (!original) return;
    const Var fresh = values.try_emplace(original, refTo(makeVariable(*original))).first->second->var;
    if (auto* declare = stmt.as<Declare>()) declare->var = fresh;
    if (auto* consume = stmt.as<Consume>()) consume->var = fresh;
    if (auto* loop = stmt.as<Loop>(); loop && loop->counter) loop->counter->var = fresh;
  });
  substitute(copy, values);
  return copy;
}

void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace adgen
