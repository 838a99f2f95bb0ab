// The tangent of an expression is another expression, with no effects, so it is evaluated only where its original is.
//
// Zero times infinity comes up in two ways, and is zero in both. A tangent that a clamp has cut off meets a singular
// partial, as in acos(fmin(c, 1)). Or a function flattens an argument that has overflowed, as a sigmoid does.
#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "analysis/selection.h"
#include "derive/linearizer.h"
#include "derive/partials.h"
#include "tree/algebra.h"
#include "tree/uses.h"

namespace adgen {
namespace {

bool dividesByVariable(const Expr& node) {
  return node->is(Op::Divide) && node->type->isFloat() && !node->operands[1]->is(ExprKind::Literal);
}

// Whether the partial may be infinite where the function is not. One function of the bare argument, as the cosine is
// for the sine, is taken to be as tame as the original.
bool maySingularize(const GuardedPartial& guarded, const Callee& callee) {
  if (guarded.condition && mentions(guarded.condition, callee.result)) return false;
  return anyNode(guarded.partial, [](const Expr& node) {
    return dividesByVariable(node) || (node->callee && !(node->operands.size() == 1 && isVariable(node->operands[0])));
  });
}

// `c ? a : 0` and `c ? 0 : b` make one choice.
Expr joined(const Expr& sum, const Expr& term) {
  const GuardedPartial first = splitPartial(sum), second = splitPartial(term);
  const bool areAlternatives =
      first.condition && second.condition && equal(unary(Op::Not, first.condition), second.condition);
  return areAlternatives ? select(first.condition, first.partial, second.partial) : plus(sum, term);
}

}  // namespace

Expr timesUnlessZero(const Expr& a, const Expr& b) {
  if (plainValue(a) || plainValue(b)) return times(a, b);
  return call("adgen::times", {a, b}, a->type);
}

void Linearizer::findUnbounded(const Block& body) {
  for (bool grew = true; std::exchange(grew, false);) {
    forEachStmt(body, [&](const Stmt& stmt) {
      const Var var = targetOf(stmt) ? targetOf(stmt)->var : declaredBy(stmt);
      if (var && valueOf(stmt) && mayBeInfinite(valueOf(stmt))) grew = unbounded_.insert(var).second || grew;
    });
  }
}

bool Linearizer::mayBeInfinite(const Expr& expr) const {
  if (!expr->type->isFloat()) return false;
  if (expr->is(ExprKind::Literal)) return std::isinf(expr->real);
  if (expr->var) return unbounded_.contains(expr->var);
  const auto grows = [](const Expr& partial) { return partial && !plainValue(splitPartial(partial).partial); };
  if (expr->callee && (expr->callee->body || llvm::any_of(expr->callee->partials, grows))) return true;
  return dividesByVariable(expr) || llvm::any_of(expr->operands, [&](const Expr& own) { return mayBeInfinite(own); });
}

Expr Linearizer::tangentOf(const Stmt& stmt, const Expr& expr, const Expr& result) {
  Expr zero = literal(0, expr->type);
  if (!expr->type->isFloat() || !inputs_.activity.isVaried(stmt, expr)) return zero;
  if (expr->var) {
    if (!hasTangent(expr->var)) return zero;
    const auto test = inputs_.isPassed.find(expr->var);
    return test == inputs_.isPassed.end() ? tangentAt(expr) : select(test->second, tangentAt(expr), zero);
  }
  if (expr->is(ExprKind::Select))
    return select(expr->operands[0], tangentOf(stmt, expr->operands[1]), tangentOf(stmt, expr->operands[2]));
  if (expr->is(ExprKind::Cast) || expr->is(Meaning::Round) || expr->is(Meaning::Link))
    return cast(tangentOf(stmt, expr->operands.back()), expr->type);
  if (!expr->callee) return tangentOfArithmetic(stmt, expr, result ? result : expr);
  if (expr->callee->body) return tangentOfHelper(stmt, expr);
  if (expr->callee->collective != Collective::Shuffle) return tangentOfRule(stmt, expr, result ? result : expr);
  std::vector<Expr> operands = expr->operands;
  operands[1] = tangentOf(stmt, operands[1]);
  return withOperands(expr, std::move(operands));
}

Expr Linearizer::tangentOfArithmetic(const Stmt& stmt, const Expr& expr, const Expr& result) {
  const Expr& left = expr->operands.front();
  const Expr& right = expr->operands.back();
  const Expr ofLeft = tangentOf(stmt, left);
  if (expr->is(Op::Negate)) return negated(ofLeft);
  if (expr->is(Op::Multiply) && equal(left, right)) return times(times(literal(2, left->type), left), ofLeft);
  const Expr ofRight = tangentOf(stmt, right);
  if (expr->is(Op::Add)) return plus(ofLeft, ofRight);
  if (expr->is(Op::Subtract)) return minus(ofLeft, ofRight);
  if (expr->is(Op::Multiply)) return plus(times(ofLeft, right), times(left, ofRight));
  return over(minus(ofLeft, mayBeInfinite(right) ? timesUnlessZero(result, ofRight) : times(result, ofRight)), right);
}

Expr Linearizer::tangentOfRule(const Stmt& stmt, const Expr& expr, const Expr& result) {
  const Callee& callee = *expr->callee;
  Substitution arguments = {{callee.result, result}};
  for (const auto& [stand, operand] : llvm::zip(callee.arguments, expr->operands)) arguments[stand] = operand;
  Expr sum = literal(0, expr->type);
  for (const auto& [whole, operand] : llvm::zip(callee.partials, expr->operands)) {
    const Expr tangent = whole ? cast(tangentOf(stmt, operand), expr->type) : nullptr;
    if (!tangent || isZero(tangent)) continue;
    const GuardedPartial guarded = splitPartial(whole);
    const Expr term = maySingularize(guarded, callee) || mayBeInfinite(operand)
                          ? timesUnlessZero(tangent, substitute(guarded.partial, arguments))
                          : scaled(tangent, guarded.partial, arguments);
    sum = joined(
        sum, guarded.condition ? select(substitute(guarded.condition, arguments), term, literal(0, term->type)) : term);
  }
  return sum;
}

Expr Linearizer::tangentOfHelper(const Stmt& stmt, const Expr& expr) {
  std::vector<Expr> arguments;
  std::vector<std::size_t> varied;
  for (const auto& [i, operand] : llvm::enumerate(expr->operands)) {
    arguments.push_back(operand);
    if (!passesDerivative(expr, i) || !operand->type->isFloat() || !inputs_.activity.isVaried(stmt, operand)) continue;
    varied.push_back(i);
    arguments.push_back(tangentOf(stmt, operand));
  }
  return call(inputs_.helpers.tangentOf(expr->callee->body, varied), std::move(arguments), expr->type);
}

}  // namespace adgen
