#include "normalize/normalize.h"
#include "support/limits.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Above what people write by hand, so that their expressions stay as they are.
constexpr unsigned kTallest = 24;

Expr shortened(const Expr& expr, const Stmt& stmt, Block& out) {
  if (expr->height <= kTallest) return expr;
  std::vector<Expr> operands = expr->operands;
  for (Expr& operand : llvm::MutableArrayRef(operands).take_front(isLazy(expr) ? 1 : operands.size())) {
    operand = shortened(operand, stmt, out);
    if (operand->height < kTallest || !operand->type->isScalar() || operand->keepsShape || expr->is(Op::Address) ||
        expr->keepsShape)
      continue;
    const Var part = makeLocal("part", operand->type);
    out.push_back({Declare{part, operand}, stmt.origin});
    operand = refTo(part);
  }
  return withOperands(expr, std::move(operands));
}

}  // namespace

void splitTallExpressions(Block& body) {
  expandEach(body, [](Stmt stmt, Block& out) {
    const auto expressions = expressionsOf(stmt);
    if ((stmt.as<Declare>() || stmt.as<Assign>() || stmt.as<If>()) && !expressions.empty() &&
        !hasEffects(*expressions.front()))
      *expressions.front() = shortened(*expressions.front(), stmt, out);
    if (llvm::any_of(expressions, [](const Expr* expr) { return (*expr)->height > limits::kExpressionHeight; }))
      refuse(stmt.origin->location,
             "this has more than " + std::to_string(limits::kExpressionHeight) +
                 " operations within one another, and they can't be taken apart",
             "compute its parts in statements of their own");
    out.push_back(std::move(stmt));
  });
}

}  // namespace adgen
