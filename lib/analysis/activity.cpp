#include "analysis/activity.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/uses.h"

namespace adgen {
namespace {

bool dependsOn(const Expr& expr, const VarSet& varied) {
  if (expr->is(ExprKind::Ref)) return varied.contains(expr->var);
  for (std::size_t i = 0; i < expr->operands.size(); ++i)
    if (passesDerivative(expr, i) && dependsOn(expr->operands[i], varied)) return true;
  return false;
}

llvm::SmallVector<Var, 2> allAssignedBy(const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) return {declare->var};
  return ownWrites(stmt);
}

// Whether nothing of the variable's old value survives the statement.
bool replaces(const Stmt& stmt, const Var& var) { return stmt.as<Declare>() || (stmt.as<Assign>() && !var->isArray()); }

// Runs one direction of the analysis through a branch or loop. `heads` keeps each loop's fixed point between visits,
// or nested loops would take exponential time.
void flowThrough(const Stmt& stmt, VarSet& set, llvm::DenseMap<const Stmt*, VarSet>& heads,
                 llvm::function_ref<void(const Block&, VarSet&)> flow) {
  if (const auto* branch = stmt.as<If>()) {
    VarSet otherwise = set;
    flow(branch->then, set);
    flow(branch->otherwise, otherwise);
    set.merge(otherwise);
    return;
  }
  set.merge(heads[&stmt]);
  for (bool grew = true; grew;) {
    const std::size_t before = set.size();
    VarSet inside = set;
    flow(stmt.as<Loop>()->body, inside);
    set.merge(inside);
    grew = set.size() > before;
  }
  heads[&stmt] = set;
}

}  // namespace

bool passesDerivative(const Expr& expr, std::size_t operand) {
  if (expr->type->isBool()) return false;
  switch (expr->kind) {
    case ExprKind::Unary:
    case ExprKind::Binary: return true;
    case ExprKind::Select: return operand > 0;
    case ExprKind::Cast: return expr->type->isFloat() || !expr->operands[0]->type->isFloat();
    case ExprKind::Call: {
      const Callee& callee = *expr->callee;
      if (callee.collective == Collective::Shuffle) return operand == 1;
      if (callee.unknown) return true;
      if (callee.body) return callee.body->influence.at(operand) != Influence::None;
      return !callee.partials.empty() && callee.partials[operand];
    }
    default: return false;
  }
}

Expr valueOf(const Stmt& stmt) {
  if (const auto* declare = stmt.as<Declare>()) return declare->value;
  if (const auto* assign = stmt.as<Assign>()) return assign->value;
  if (const auto* invoke = stmt.as<Invoke>()) return invoke->call;
  return nullptr;
}

Activity::Activity(const Block& body, ActivityQuestion question) : question_(std::move(question)) {
  VarSet varied = question_.inputs;
  findVaried(body, varied);
  atLoopHead_.clear();
  VarSet useful = question_.outputs;
  findUseful(body, useful);
}

void Activity::findVaried(const Block& block, VarSet& varied) {
  for (const Stmt& stmt : block) {
    if (isCompound(stmt)) {
      flowThrough(stmt, varied, atLoopHead_, [&](const Block& inner, VarSet& set) { findVaried(inner, set); });
      continue;
    }
    const Expr value = valueOf(stmt);
    if (value)
      for (const Var& var : readsOf(value))
        if (varied.contains(var)) variedReads_[&stmt].insert(var);
    const bool isVariedValue = value && dependsOn(value, varied);
    for (const Var& var : allAssignedBy(stmt)) {
      if (isVariedValue && !question_.neverReadBack.contains(var))
        varied.insert(var);
      else if (replaces(stmt, var))
        varied.erase(var);
    }
  }
}

void Activity::findUseful(const Block& block, VarSet& useful) {
  for (const Stmt& stmt : llvm::reverse(block)) {
    if (isCompound(stmt)) {
      flowThrough(stmt, useful, atLoopHead_, [&](const Block& inner, VarSet& set) { findUseful(inner, set); });
      continue;
    }
    for (const Var& var : allAssignedBy(stmt)) {
      if (!(question_.neverReadBack.contains(var) ? question_.outputs : useful).contains(var)) continue;
      useful_.insert(&stmt);
      if (isActive(stmt)) active_.insert(var);
      if (replaces(stmt, var)) useful.erase(var);
    }
    if (!isActive(stmt)) continue;
    forEachActiveNode(stmt, valueOf(stmt), [&](const Expr& node) {
      if (!node->is(ExprKind::Ref)) return;
      useful.insert(node->var);
      active_.insert(node->var);
    });
  }
}

bool Activity::isVaried(const Stmt& stmt, const Expr& expr) const {
  const auto varied = variedReads_.find(&stmt);
  return varied != variedReads_.end() && dependsOn(expr, varied->second);
}

bool Activity::isActive(const Stmt& stmt) const {
  return isUseful(stmt) && valueOf(stmt) && isVaried(stmt, valueOf(stmt));
}

bool Activity::isActiveRead(const Stmt& stmt, const Expr& read) const {
  bool found = false;
  if (isActive(stmt)) forEachActiveNode(stmt, valueOf(stmt), [&](const Expr& node) { found = found || node == read; });
  return found;
}

// Operands before the expressions that use them.
void Activity::forEachActiveNode(const Stmt& stmt, const Expr& expr,
                                 llvm::function_ref<void(const Expr&)> visit) const {
  if (!isVaried(stmt, expr)) return;
  for (std::size_t i = 0; i < expr->operands.size(); ++i)
    if (passesDerivative(expr, i)) forEachActiveNode(stmt, expr->operands[i], visit);
  visit(expr);
}

void Activity::refuseUnknownDerivatives(const Block& body) const {
  forEachStmt(body, [&](const Stmt& stmt) {
    if (!isActive(stmt)) return;
    forEachActiveNode(stmt, valueOf(stmt), [&](const Expr& node) {
      if (!node->callee) return;
      if (node->callee->unknown) throw Refusal(*node->callee->unknown);
      const Function* helper = node->callee->body.get();
      if (!helper || node->type->isFloat()) return;  // one that returns a float is checked when it is reversed
      const VarSet parameters(helper->parameters.begin(), helper->parameters.end());
      Activity(helper->body, {parameters, {helper->result}}).refuseUnknownDerivatives(helper->body);
    });
  });
}

}  // namespace adgen
