// Goes backwards from each integer that is read as a float, through sums and left shifts, to the conversions that made
// it. One that ends up wholly in the exponent is a true step, as in a range reduction, and so is one that is hashed on
// the way.
#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <limits>

#include "normalize/normalize.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// How many of an integer's low bits land in a mantissa, and where that is read.
struct Landing {
  std::int64_t bits = 0;
  Location location;
};
using Landings = VarMap<Landing>;

bool widen(Landings& landings, const Var& var, const Landing& landing) {
  Landing& known = landings[var];
  if (known.bits >= landing.bits) return false;
  known = landing;
  return true;
}

bool widen(Landings& landings, const Landings& more) {
  bool grew = false;
  for (const auto& [var, landing] : more) grew |= widen(landings, var, landing);
  return grew;
}

bool isConversion(const Expr& expr) {
  return (expr->is(ExprKind::Cast) || (expr->is(Meaning::Function) && !expr->callee->unknown)) &&
         expr->type->isInteger() && expr->operands.size() == 1 && expr->operands[0]->type->isFloat() &&
         !(expr->callee && (expr->callee->body || expr->callee->name.find("ilogb") != std::string::npos));
}

// By how many bits the expression moves this operand up, if it passes it on whole.
std::optional<std::int64_t> shiftOf(const Expr& expr, std::size_t operand) {
  if (expr->is(Op::ShiftLeft)) return operand == 0 ? constantOf(expr->operands[1]) : std::nullopt;
  if (expr->is(Op::Multiply)) {
    const auto factor = static_cast<std::uint64_t>(constantOf(expr->operands[1 - operand]).value_or(0));
    return std::has_single_bit(factor) ? std::optional<std::int64_t>(std::countr_zero(factor)) : std::nullopt;
  }
  const bool passes = expr->is(Op::Add) || expr->is(Op::Subtract) || expr->is(Op::Negate) || expr->is(ExprKind::Cast) ||
                      (expr->is(ExprKind::Select) && operand > 0) ||
                      (expr->callee && llvm::is_contained({"min", "max"}, expr->callee->name));
  return passes ? std::optional<std::int64_t>(0) : std::nullopt;
}

Expr withUnknownDerivative(const Expr& conversion, const Location& at) {
  Callee callee = conversion->callee ? *conversion->callee : Callee{"static_cast<" + conversion->type->name + ">"};
  callee.unknown = {
      at, "a float is converted to an integer, whose bits are read as a float here, so the gradient is lost",
      "do this in a function and give that a rule or an adjoint; if the gradient is meant to end here, put "
      "'#pragma adgen inactive' before the conversion"};
  return call(std::make_shared<const Callee>(std::move(callee)), conversion->operands, conversion->type);
}

Landing landingOf(const Expr& expr, std::size_t operand, const Landing& own) {
  if (expr->is(Meaning::Pack) && expr->callee->whole->isFloat() && expr->callee->piece->isInteger()) {
    const int mantissa = expr->type->bytes == sizeof(float) ? std::numeric_limits<float>::digits - 1
                                                            : std::numeric_limits<double>::digits - 1;
    return {mantissa - static_cast<std::int64_t>(8 * operand * expr->callee->piece->bytes),
            expr->callee->unknown.value().location};
  }
  const std::optional<std::int64_t> shift =
      own.bits > 0 && expr->type->isInteger() ? shiftOf(expr, operand) : std::nullopt;
  return shift ? Landing{own.bits - *shift, own.location} : Landing{};
}

Expr follow(const Expr& expr, const Landing& landing, Landings& landings) {
  if (landing.bits > 0 && isConversion(expr)) return withUnknownDerivative(expr, landing.location);
  if (landing.bits > 0 && isVariable(expr)) widen(landings, expr->var, landing);
  std::vector<Expr> operands;
  for (const auto& [i, operand] : llvm::enumerate(expr->operands))
    operands.push_back(follow(operand, landingOf(expr, i, landing), landings));
  return withOperands(expr, std::move(operands));
}

void follow(Block& block, Landings& landings) {
  for (Stmt& stmt : llvm::reverse(block)) {
    if (auto* branch = stmt.as<If>()) {
      Landings otherwise = landings;
      follow(branch->then, landings);
      follow(branch->otherwise, otherwise);
      widen(landings, otherwise);
    } else if (auto* loop = stmt.as<Loop>()) {
      Landings inside;
      do follow(loop->body, inside = landings);
      while (widen(landings, inside));
    } else if (stmt.as<Declare>() || stmt.as<Assign>()) {
      const auto assigned = landings.extract(stmt.as<Declare>() ? declaredBy(stmt) : targetOf(stmt)->var);
      if (const auto expressions = expressionsOf(stmt); !expressions.empty())
        *expressions.front() = follow(*expressions.front(), assigned ? assigned.mapped() : Landing{}, landings);
    }
  }
}

}  // namespace

void markConversionsToMantissas(Block& body) {
  Landings landings;
  follow(body, landings);
}

}  // namespace adgen
