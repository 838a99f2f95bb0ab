#include "tree/algebra.h"

namespace adgen {

Expr withoutSign(const Expr& a) {
  if (a->is(Op::Negate)) return a->operands[0];
  if (plainValue(a).value_or(0) < 0) return unary(Op::Negate, a);
  return nullptr;
}

Expr negated(const Expr& a) {
  if (isZero(a)) return a;
  if (Expr magnitude = withoutSign(a)) return magnitude;
  return unary(Op::Negate, a);
}

Expr plus(const Expr& a, const Expr& b) {
  if (isZero(a)) return b;
  if (isZero(b)) return a;
  if (const Expr magnitude = withoutSign(b)) return minus(a, magnitude);
  if (equal(a, b)) return times(literal(2, a->type), a);
  return binary(Op::Add, a, b);
}

Expr minus(const Expr& a, const Expr& b) {
  if (isZero(a)) return negated(b);
  if (isZero(b)) return a;
  if (const Expr magnitude = withoutSign(b)) return plus(a, magnitude);
  return binary(Op::Subtract, a, b);
}

Expr times(const Expr& a, const Expr& b) {
  if (isZero(a) || isOne(b)) return a;
  if (isZero(b) || isOne(a)) return b;
  if (const Expr magnitude = withoutSign(a)) return negated(times(magnitude, b));
  if (const Expr magnitude = withoutSign(b)) return negated(times(a, magnitude));
  if (b->is(Op::Divide) && b->type->isFloat() && isOne(b->operands[0])) return over(a, b->operands[1]);
  return binary(Op::Multiply, a, b);
}

Expr over(const Expr& a, const Expr& b) {
  if (isZero(a) || isOne(b)) return a;
  if (const Expr magnitude = withoutSign(a)) return negated(over(magnitude, b));
  return binary(Op::Divide, a, b);
}

}  // namespace adgen
