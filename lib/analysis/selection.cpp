#include "analysis/selection.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "tree/uses.h"

namespace adgen {
namespace {

bool alwaysUses(const Expr& expr, std::size_t operand) {
  if (!passesDerivative(expr, operand) || expr->is(ExprKind::Select)) return false;
  // A divisor that has overflowed, as a sigmoid's does, leaves the quotient finite and gets an adjoint of zero.
  if (!expr->is(ExprKind::Call)) return !expr->is(Op::Divide) || operand == 0;
  const Callee& callee = *expr->callee;
  if (callee.body) return callee.body->influence[operand] == Influence::Always;
  if (callee.partials.empty()) return false;
  // A test of the result alone, as in sqrt's rule, sets a derivative apart but passes over no argument.
  const Expr condition = splitPartial(callee.partials[operand]).condition;
  return !condition || readsOf(condition) == VarSet{callee.result};
}

void addAlwaysUsed(const Expr& expr, VarSet& used) {
  if (isVariable(expr)) used.insert(expr->var);
  for (std::size_t i = 0; i < expr->operands.size(); ++i)
    if (alwaysUses(expr, i)) addAlwaysUsed(expr->operands[i], used);
}

void intersect(VarSet& set, const VarSet& other) {
  std::erase_if(set, [&](const Var& var) { return !other.contains(var); });
}

Var assignedBy(const Stmt& stmt) { return stmt.as<Assign>() ? stmt.as<Assign>()->target->var : declaredBy(stmt); }

// Finite, unless the kernel's output is spoilt anyway.
bool isTrusted(const Expr& expr, const VarSet& trusted) {
  if (!expr->type->isFloat()) return true;
  if (expr->is(ExprKind::Literal)) return std::isfinite(expr->real);
  if (expr->is(ExprKind::Ref)) return trusted.contains(expr->var);
  if (expr->is(Meaning::Round)) return isTrusted(expr->operands[0], trusted);
  return !expr->is(ExprKind::Call) && !expr->is(Op::Divide) &&
         llvm::all_of(expr->operands, [&](const Expr& operand) { return isTrusted(operand, trusted); });
}

}  // namespace

GuardedPartial splitPartial(const Expr& partial) {
  if (partial->is(ExprKind::Select) && isZero(partial->operands[2]))
    return {partial->operands[0], partial->operands[1]};
  if (partial->is(ExprKind::Select) && isZero(partial->operands[1]))
    return {unary(Op::Not, partial->operands[0]), partial->operands[2]};
  return {nullptr, partial};
}

Selection::Selection(const Block& body, const Activity& activity, VarSet results)
    : activity_(activity), results_(std::move(results)), usedOnEntry_(results_) {
  findSure(body, usedOnEntry_);
  VarSet trusted;
  findGuarded(body, trusted);
  findUnbounded(body);
}

// A function that grows like its own derivative overflows for ordinary arguments.
void Selection::findUnbounded(const Block& body) {
  const auto isUnbounded = [&](const Expr& node) {
    if (node->is(ExprKind::Literal)) return node->type->isFloat() && std::isinf(node->real);
    if (node->var) return unbounded_.contains(node->var);
    return node->callee && node->callee->partials.size() == 1 && node->callee->partials[0] &&
           equal(node->callee->partials[0], refTo(node->callee->result));
  };
  for (bool grew = true; std::exchange(grew, false);) {
    forEachStmt(body, [&](const Stmt& stmt) {
      const Var var = assignedBy(stmt);
      if (var && var->scalarType()->isFloat() && valueOf(stmt) && anyNode(valueOf(stmt), isUnbounded))
        grew = unbounded_.insert(var).second || grew;
    });
  }
}

bool Selection::scalesByUnbounded(const Expr& expr) const {
  return anyNode(expr, [&](const Expr& node) { return node->is(Op::Multiply) && mentionsAny(node, unbounded_); });
}

// `used` holds the scalars whose present value is sure to reach a result.
void Selection::findSure(const Block& block, VarSet& used) {
  for (const Stmt& stmt : llvm::reverse(block)) {
    if (const auto* branch = stmt.as<If>()) {
      VarSet otherwise = used;
      findSure(branch->then, used);
      findSure(branch->otherwise, otherwise);
      intersect(used, otherwise);
    } else if (const auto* loop = stmt.as<Loop>()) {
      if (const auto earlier = atLoopHead_.find(&stmt); earlier != atLoopHead_.end()) intersect(used, earlier->second);
      for (std::size_t before = used.size() + 1; used.size() < before;) {
        before = used.size();
        VarSet inside = used;
        findSure(loop->body, inside);
        intersect(used, inside);
      }
      atLoopHead_[&stmt] = used;
    } else if (const Var var = assignedBy(stmt)) {
      const bool isSure = var->isArray() ? results_.contains(var) : used.erase(var) > 0;
      isSure ? static_cast<void>(sure_.insert(&stmt)) : static_cast<void>(sure_.erase(&stmt));
      if (isSure && valueOf(stmt)) addAlwaysUsed(valueOf(stmt), used);
    }
  }
}

// `trusted` holds the scalars whose present value has gone, or is sure to go, into a result.
void Selection::findGuarded(const Block& block, VarSet& trusted) {
  for (const Stmt& stmt : block) {
    const Expr value = valueOf(stmt);
    const bool isSure = sure_.contains(&stmt);
    if (isSure && value) addAlwaysUsed(value, trusted);
    if (!isSure && activity_.isActive(stmt) && scalesByUntrusted(stmt, value, trusted)) guarded_.insert(&stmt);
    const VarSet before = stmt.as<If>() ? trusted : VarSet{};
    for (const Var& var : writesOf(stmt)) trusted.erase(var);
    for (const Block* inner : blocksOf(stmt)) {
      VarSet inside = stmt.as<If>() ? before : trusted;
      findGuarded(*inner, inside);
    }
    if (isSure && !assignedBy(stmt)->isArray()) trusted.insert(assignedBy(stmt));
  }
}

bool Selection::scalesByUntrusted(const Stmt& stmt, const Expr& expr, const VarSet& trusted) const {
  for (std::size_t i = 0; i < expr->operands.size(); ++i) {
    if (!passesDerivative(expr, i) || !activity_.isVaried(stmt, expr->operands[i])) continue;
    if (expr->is(Op::Multiply) && !isTrusted(expr->operands[1 - i], trusted)) return true;
    if (expr->is(Op::Divide) && !expr->operands[1]->is(ExprKind::Literal)) return true;
    if (expr->callee && (expr->callee->partials.empty() || !isTrusted(expr->callee->partials[i], {}))) return true;
    if (scalesByUntrusted(stmt, expr->operands[i], trusted)) return true;
  }
  return false;
}

void summarize(Function& helper) {
  const Activity activity(helper.body, {{helper.parameters.begin(), helper.parameters.end()}, {helper.result}});
  const Selection selection(helper.body, activity, {helper.result});
  helper.influence.clear();
  for (const Var& parameter : helper.parameters)
    helper.influence.push_back(!activity.hasAdjoint(parameter)     ? Influence::None
                               : selection.isAlwaysUsed(parameter) ? Influence::Always
                                                                   : Influence::Sometimes);
}

}  // namespace adgen
