// Goes backwards from each integer that stands for a real number, through sums, shifts, masks and helpers, to the
// conversions that made it. One whose result is hashed on the way is a true step.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SaveAndRestore.h>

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

// How many of an integer's low bits land where they are meant to vary smoothly, and where that is.
struct Landing {
  std::int64_t bits = 0;
  Location location;
  bool isSummed = false;  // on its way there
};
using Landings = VarMap<Landing>;

bool widen(Landings& landings, const Var& var, const Landing& landing) {
  Landing& known = landings[var];
  if (std::pair(known.isSummed, known.bits) >= std::pair(landing.isSummed, landing.bits)) return false;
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

const Function* helperOf(const Expr& expr) { return expr->callee ? expr->callee->body.get() : nullptr; }

bool isConversion(const Expr& expr) {
  static const llvm::Regex kNames("(^|:)(__(float|double|half|bfloat16)2u?(int|ll|short)_r.|ll?(rint|round)f?)$");
  return expr->type->isInteger() && expr->operands.size() == 1 && expr->operands[0]->type->isFloat() &&
         (expr->is(ExprKind::Cast) || (expr->is(Meaning::Function) && kNames.match(expr->callee->name)));
}

bool isRounding(const Expr& expr) {
  return expr->type->isFloat() && calls(expr, {"round", "roundf", "rint", "rintf", "floor", "floorf", "ceil", "ceilf",
                                               "trunc", "truncf", "nearbyint", "nearbyintf"});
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
                      calls(expr, {"min", "max", "abs"}) ||
                      (expr->callee && expr->callee->collective == Collective::Shuffle && operand == 1);
  return passes ? std::optional<std::int64_t>(0) : std::nullopt;
}

// Of a constant, as in `(float)(1 << 24)`; 0 for anything else.
double magnitudeOf(const Expr& expr) {
  const auto of = [&](std::size_t operand) { return magnitudeOf(expr->operands[operand]); };
  if (expr->is(ExprKind::Cast)) return of(0);
  if (expr->is(Op::ShiftLeft) && constantOf(expr->operands[1])) return of(0) * std::exp2(of(1));
  return std::abs(expr->type->isFloat() ? expr->real : static_cast<double>(constantOf(expr).value_or(0)));
}

bool isLarge(const Expr& constant, double least) {
  return magnitudeOf(constant) >= least && magnitudeOf(constant) < 0x1p63;
}

// Follows each landing backwards, and marks the conversions that it reaches.
class ConversionTracer {
 public:
  virtual ~ConversionTracer() = default;

  void run(Block& body) {
    Landings landings;
    follow(body, landings);
  }

 protected:
  static Var assignedBy(const Stmt& stmt) {
    if (expressionsOf(stmt).empty()) return nullptr;
    return stmt.as<Declare>() ? declaredBy(stmt) : stmt.as<Assign>() ? targetOf(stmt)->var : nullptr;
  }

  // Sees each assignment of a body before any is followed.
  virtual void note(const Var& var, const Expr& value) = 0;
  // The landing that starts at this operand of an expression in `stmt`, if any.
  virtual std::optional<Landing> startAt(const Stmt& stmt, const Expr& expr, std::size_t operand,
                                         const Landing& own) const = 0;
  virtual bool isSmooth(const Expr& conversion, const Landing& landing) const = 0;
  virtual const char* cause() const = 0;

 private:
  // What a helper does with a landing of its result.
  struct Passage {
    bool converts = false;
    Landings parameters;
  };

  const Passage& passageThrough(const Function& helper, const Landing& landing) {
    const std::tuple key(&helper, landing.bits, landing.isSummed);
    if (const auto known = passages_.find(key); known != passages_.end()) return known->second;
    Passage passage{.parameters = {{helper.result, landing}}};
    Block body = helper.body;  // other calls may have no landing
    const llvm::SaveAndRestore converts(converts_, false);
    follow(body, passage.parameters);
    passage.converts = converts_ && landing.bits > 0;
    return passages_[key] = std::move(passage);
  }

  Expr withUnknownDerivative(const Expr& conversion, const Location& at) {
    converts_ = true;
    Callee callee = conversion->callee ? *conversion->callee : Callee{"static_cast<" + conversion->type->name + ">"};
    callee.unknown = {at, std::string("a float is converted to an integer, ") + cause() + ", so the gradient is lost",
                      "do this in a function and give that a rule or an adjoint; if the gradient is meant to end here, "
                      "put '#pragma adgen inactive' before the conversion"};
    return call(std::make_shared<const Callee>(std::move(callee)), conversion->operands, conversion->type);
  }

  Landing landingOf(const Stmt& stmt, const Expr& expr, std::size_t operand, const Landing& own) {
    if (const std::optional<Landing> start = startAt(stmt, expr, operand, own)) return *start;
    if (const Function* helper = helperOf(expr); helper && expr->operands[operand]->type->isInteger()) {
      const Landings& parameters = passageThrough(*helper, own).parameters;
      const auto found = parameters.find(helper->parameters[operand]);
      return found == parameters.end() ? Landing{} : found->second;
    }
    const std::optional<std::int64_t> shift =
        own.bits > 0 && expr->type->isInteger() && !isConversion(expr) ? shiftOf(expr, operand) : std::nullopt;
    // A shift to the right in a loop would widen it for ever.
    return shift ? Landing{std::min<std::int64_t>(own.bits - *shift, kMostBits), own.location, own.isSummed}
                 : Landing{};
  }

  Expr follow(const Stmt& stmt, const Expr& expr, const Landing& landing, Landings& landings) {
    if (expr->is(ExprKind::Detach)) return expr;
    if (landing.bits > 0) {
      // A rounding just before the conversion would end the derivative before it got there.
      if (isConversion(expr) && isSmooth(expr, landing))
        return withUnknownDerivative(withOperands(expr, {follow(stmt, expr->operands[0], landing, landings)}),
                                     landing.location);
      if (helperOf(expr) ? passageThrough(*helperOf(expr), landing).converts : isRounding(expr))
        return withUnknownDerivative(expr, landing.location);
      if (expr->var) widen(landings, expr->var, landing);
    }
    std::vector<Expr> operands;
    for (const auto& [i, operand] : llvm::enumerate(expr->operands))
      operands.push_back(follow(stmt, operand, landingOf(stmt, expr, i, landing), landings));
    return withOperands(expr, std::move(operands));
  }

  void follow(Block& body, Landings& landings) {
    forEachStmt(body, [&](const Stmt& stmt) {
      if (const Var var = assignedBy(stmt)) note(var, expressionsOf(stmt).front());
    });
    followBlock(body, landings);
  }

  void followBlock(Block& block, Landings& landings) {
    for (Stmt& stmt : llvm::reverse(block)) {
      if (auto* branch = stmt.as<If>()) {
        Landings otherwise = landings;
        followBlock(branch->then, landings);
        followBlock(branch->otherwise, otherwise);
        widen(landings, otherwise);
      } else if (auto* loop = stmt.as<Loop>()) {
        Landings inside;
        do followBlock(loop->body, inside = landings);
        while (widen(landings, inside));
      } else if (const Var var = assignedBy(stmt)) {
        const Landing landing = landings.contains(var) ? landings.at(var) : Landing{};
        if (!var->isArray()) landings.erase(var);
        Expr& value = *expressionsOf(stmt).front();
        value = follow(stmt, value, landing, landings);
      }
    }
  }

  std::map<std::tuple<const Function*, std::int64_t, bool>, Passage> passages_;
  bool converts_ = false;
};

// From each integer that is read as a float. A conversion that ends up wholly in the exponent is a true step, as in a
// range reduction.
class MantissaTracer : public ConversionTracer {
  void note(const Var& var, const Expr& value) override {
    if (reachesExponent(value)) reachingExponent_.insert(var);
  }

  // A number is built with a scale or a bias as large as a mantissa. An index that only travels in a float has neither.
  bool reachesExponent(const Expr& expr) const {
    const auto isScale = [](const Expr& constant) { return isLarge(constant, 0x1p19); };
    return anyNode(expr, [&](const Expr& node) {
      if (const Function* helper = helperOf(node); helper && node->type->isInteger() && reachesExponent(*helper))
        return true;
      if (node->is(Op::ShiftLeft))
        return llvm::is_contained({kFloatMantissa, kDoubleMantissa, kDoubleMantissa - kWordBits},
                                  constantOf(node->operands[1]).value_or(0));
      return node->var ? reachingExponent_.contains(node->var)
                       : !node->is(Op::BitAnd) && !isComparison(node->op) && llvm::any_of(node->operands, isScale);
    });
  }

  bool reachesExponent(const Function& helper) const {
    if (const auto known = helpers_.find(&helper); known != helpers_.end()) return known->second;
    const bool reaches = anyStmt(helper.body, [&](const Stmt& stmt) {
      return assignedBy(stmt) && reachesExponent(expressionsOf(stmt).front());
    });
    return helpers_[&helper] = reaches;
  }

  std::optional<Landing> startAt(const Stmt& stmt, const Expr& expr, std::size_t operand,
                                 const Landing&) const override {
    if (expr->is(Meaning::Pack) && expr->callee->piece->isInteger() && expr->callee->whole->isFloat() &&
        (expr->callee->whole->isNarrow() || reachesExponent(expr)))
      return Landing{
          mantissaBitsOf(expr->callee->whole) - static_cast<std::int64_t>(8 * operand * expr->callee->piece->bytes),
          expr->callee->unknown.value().location};
    if (calls(expr, {"__hiloint2double"}) && reachesExponent(expr))
      return Landing{kDoubleMantissa - (operand == 0 ? kWordBits : 0), stmt.origin->location};
    return std::nullopt;
  }

  bool isSmooth(const Expr&, const Landing&) const override { return true; }
  const char* cause() const override { return "whose bits are read as a float here"; }

  VarSet reachingExponent_;
  mutable std::map<const Function*, bool> helpers_;
};

// From each integer that is stored or becomes a float. The terms of its sums are counts, unless they are scaled far
// past any count.
class FixedPointTracer : public ConversionTracer {
  void note(const Var& var, const Expr& value) override {
    if (isLarge(value, kLeastScale)) scales_.insert(var);
    if (isScaled(value)) scaled_.insert(var);
  }

  bool isScaled(const Expr& expr) const {
    const auto isScale = [&](const Expr& factor) {
      return isLarge(factor, kLeastScale) || (factor->var && scales_.contains(factor->var));
    };
    if (!expr->type->isFloat()) return false;
    if (expr->var) return scaled_.contains(expr->var);
    if (expr->is(Op::Divide)) return isScaled(expr->operands[0]);
    const bool multiplies = expr->is(Op::Multiply) || calls(expr, {"fma", "fmaf"});
    if (multiplies && (isScale(expr->operands[0]) || isScale(expr->operands[1]))) return true;
    const bool keepsScale =
        multiplies || !expr->callee || isRounding(expr) || calls(expr, {"min", "minf", "max", "maxf", "abs", "absf"});
    return keepsScale && llvm::any_of(expr->operands, [&](const Expr& operand) { return isScaled(operand); });
  }

  std::optional<Landing> startAt(const Stmt& stmt, const Expr& expr, std::size_t operand,
                                 const Landing& own) const override {
    if (!expr->operands[operand]->type->isInteger() || expr->var || helperOf(expr)) return std::nullopt;
    const auto* assign = stmt.as<Assign>();
    const bool isStored = assign && expr == assign->value && assign->target->var->isMemory() && shiftOf(expr, operand);
    const bool adds = (expr->is(Op::Add) || expr->is(Op::Subtract)) && !constantOf(expr->operands[1 - operand]);
    if (adds && (isStored || own.bits > 0))
      return Landing{isStored ? kMostBits : own.bits, stmt.origin->location, true};
    const bool becomesFloat = expr->type->isFloat() && expr->operands.size() == 1 && !expr->is(Meaning::Pack);
    return becomesFloat || (isStored && !own.isSummed) ? std::optional(Landing{kMostBits}) : std::nullopt;
  }

  bool isSmooth(const Expr& conversion, const Landing& landing) const override {
    return landing.isSummed && isScaled(conversion->operands[0]);
  }
  const char* cause() const override { return "and summed in fixed point here"; }

  static constexpr double kLeastScale = 0x1p16;
  VarSet scales_, scaled_;
};

}  // namespace

void markSmoothConversions(Block& body) {
  MantissaTracer().run(body);
  FixedPointTracer().run(body);
}

}  // namespace adgen
