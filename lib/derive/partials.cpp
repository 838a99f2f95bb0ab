#include "derive/partials.h"

#include "tree/algebra.h"

namespace adgen {

Expr scaled(const Expr& adjoint, const Expr& partial, const Substitution& arguments) {
  const auto scale = [&](const Expr& by, std::size_t operand) {
    return scaled(by, partial->operands[operand], arguments);
  };
  if (partial->is(Op::Negate)) return negated(scale(adjoint, 0));
  if (partial->is(Op::Multiply)) return scale(scale(adjoint, 0), 1);
  if (partial->is(Op::Divide)) return over(scale(adjoint, 0), substitute(partial->operands[1], arguments));
  return times(adjoint, substitute(partial, arguments));
}

}  // namespace adgen
