// Goes backwards from each integer that is read as a float, through sums, shifts and masks, to the conversions that
// made it. One that ends up wholly in the exponent is a true step, as in a range reduction, and so is one that is
// hashed.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include <bit>
#include <cmath>
#include <limits>

#include "normalize/normalize.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr int kFloatMantissa = std::numeric_limits<float>::digits - 1;
constexpr int kDoubleMantissa = std::numeric_limits<double>::digits - 1;
constexpr int kWordBits = 32, kMostBits = 64;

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

bool calls(const Expr& expr, std::initializer_list<llvm::StringRef> endings) {
  return expr->is(Meaning::Function) && !expr->callee->body &&
         llvm::any_of(endings, [&](llvm::StringRef ending) { return expr->callee->name.ends_with(ending); });
}

bool isConversion(const Expr& expr) {
  static const llvm::Regex kNames("(^|:)(__(float|double|half|bfloat16)2u?(int|ll|short)_r.|ll?(rint|round)f?)$");
  return expr->type->isInteger() && expr->operands.size() == 1 && expr->operands[0]->type->isFloat() &&
         (expr->is(ExprKind::Cast) || (expr->is(Meaning::Function) && kNames.match(expr->callee->name)));
}

int mantissaBitsOf(const TypePtr& type) {
  constexpr int kHalfMantissa = 10, kBfloatMantissa = 7;
  if (type->isNarrow()) return sameType(type, halfType()) ? kHalfMantissa : kBfloatMantissa;
  return type->bytes == sizeof(float) ? kFloatMantissa : kDoubleMantissa;
}

// By how many bits the expression moves this operand up, if it passes it on.
std::optional<std::int64_t> shiftOf(const Expr& expr, std::size_t operand) {
  if (expr->is(Op::ShiftLeft) || expr->is(Op::ShiftRight)) {
    const std::optional<std::int64_t> count = operand == 0 ? constantOf(expr->operands[1]) : std::nullopt;
    return count && expr->is(Op::ShiftRight) ? -*count : count;
  }
  if (expr->is(Op::Multiply)) {
    const auto factor = static_cast<std::uint64_t>(constantOf(expr->operands[1 - operand]).value_or(0));
    return std::has_single_bit(factor) ? std::optional<std::int64_t>(std::countr_zero(factor)) : std::nullopt;
  }
  const bool passes = llvm::is_contained({Op::Add, Op::Subtract, Op::Negate, Op::BitOr, Op::BitAnd}, expr->op) ||
                      expr->is(ExprKind::Cast) || (expr->is(ExprKind::Select) && operand > 0) ||
                      calls(expr, {"min", "max", "abs"});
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

class MantissaTracer {
 public:
  void run(Block& body) {
    forEachStmt(body, [&](const Stmt& stmt) {
      const auto expressions = expressionsOf(stmt);
      if (const Var var = assignedBy(stmt); var && !expressions.empty() && reachesExponent(expressions.front()))
        reachingExponent_.insert(var);
    });
    Landings landings;
    follow(body, landings);
  }

 private:
  static Var assignedBy(const Stmt& stmt) {
    return stmt.as<Declare>() ? declaredBy(stmt) : stmt.as<Assign>() ? targetOf(stmt)->var : nullptr;
  }

  // A number is built with a scale or a bias as large as a mantissa. An index that only travels in a float has neither.
  bool reachesExponent(const Expr& expr) const {
    const auto isLarge = [](const Expr& constant) {
      const double value =
          constant->type->isFloat() ? constant->real : static_cast<double>(constantOf(constant).value_or(0));
      return std::abs(value) >= 0x1p19 && std::abs(value) < 0x1p63;
    };
    return anyNode(expr, [&](const Expr& node) {
      if (node->is(Op::ShiftLeft))
        return llvm::is_contained({kFloatMantissa, kDoubleMantissa, kDoubleMantissa - kWordBits},
                                  constantOf(node->operands[1]).value_or(0));
      return node->var ? reachingExponent_.contains(node->var)
                       : !node->is(Op::BitAnd) && !isComparison(node->op) && llvm::any_of(node->operands, isLarge);
    });
  }

  Landing landingOf(const Expr& expr, std::size_t operand, const Landing& own) const {
    if (expr->is(Meaning::Pack) && expr->callee->piece->isInteger() && expr->callee->whole->isFloat() &&
        (expr->callee->whole->isNarrow() || reachesExponent(expr)))
      return {mantissaBitsOf(expr->callee->whole) - static_cast<std::int64_t>(8 * operand * expr->callee->piece->bytes),
              expr->callee->unknown.value().location};
    if (calls(expr, {"__hiloint2double"}) && reachesExponent(expr))
      return {kDoubleMantissa - (operand == 0 ? kWordBits : 0), at_};
    const std::optional<std::int64_t> shift =
        own.bits > 0 && expr->type->isInteger() ? shiftOf(expr, operand) : std::nullopt;
    // A shift to the right in a loop would widen it for ever.
    return shift ? Landing{std::min<std::int64_t>(own.bits - *shift, kMostBits), own.location} : Landing{};
  }

  Expr follow(const Expr& expr, const Landing& landing, Landings& landings) const {
    if (expr->is(ExprKind::Detach)) return expr;
    if (landing.bits > 0 && isConversion(expr)) return withUnknownDerivative(expr, landing.location);
    if (landing.bits > 0 && expr->var) widen(landings, expr->var, landing);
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
      } else if (const Var var = assignedBy(stmt); var && !expressionsOf(stmt).empty()) {
        const Landing landing = landings.contains(var) ? landings.at(var) : Landing{};
        if (!var->isArray()) landings.erase(var);
        at_ = stmt.origin->location;
        Expr& value = *expressionsOf(stmt).front();
        value = follow(value, landing, landings);
      }
    }
  }

  VarSet reachingExponent_;
  Location at_;
};

}  // namespace

void markConversionsToMantissas(Block& body) { MantissaTracer().run(body); }

}  // namespace adgen
