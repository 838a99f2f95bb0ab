#include "analysis/symbolic.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <bit>

#include "analysis/rotations.h"
#include "tree/collectives.h"

namespace adgen {
namespace {

// Beyond these an expression is a hash, which relies on wrapping around, and not an index.
constexpr std::int64_t kLargestCoefficient = std::int64_t{1} << 28;
constexpr std::int64_t kLargestUnsignedCoefficient = 1 << 14;
constexpr std::size_t kMostTerms = 48;

bool isModest(const Polynomial& value, const Expr& expr) {
  const bool mayHash = !expr->type->isSigned && expr->type->bytes == intType()->bytes && !value.constant() &&
                       (expr->is(Op::Multiply) || expr->is(Op::ShiftLeft));
  const std::int64_t largest = mayHash ? kLargestUnsignedCoefficient : kLargestCoefficient;
  return value.terms().size() <= kMostTerms &&
         llvm::all_of(value.terms(), [&](const auto& term) { return std::abs(term.second) <= largest; });
}

// An unsigned value is larger than its polynomial where that is negative.
bool mayWrap(const Atoms& atoms, const Polynomial& value, const TypePtr& type) {
  return !type->isSigned && !atoms.isNeverNegative(value);
}

// Whether it may have wrapped though no parameter is negative.
bool mayUnderflow(const Polynomial& value, const TypePtr& type) {
  return !type->isSigned && llvm::any_of(value.terms(), [](const auto& term) { return term.second < 0; });
}

// Whether the value can bound `other`. To bound what differs from thread to thread is worth a test in the launcher.
bool canBound(Atoms& atoms, const Polynomial& value, const Polynomial& other, const TypePtr& type) {
  return !mayWrap(atoms, value, type) || (!atoms.isUniform(other) && atoms.assumeNotNegative(value));
}

// Whether the value is known to reach beyond what the type holds.
bool outgrows(Atoms& atoms, const Polynomial& value, const TypePtr& type) {
  const std::int64_t most = type->isSigned ? INT32_MAX : UINT32_MAX;
  return type->bytes == intType()->bytes && atoms.rangeOf(value, {}).high.value_or(0).constant().value_or(0) > most;
}

// An index that is made of positions and counts is taken to fit its type. A key from memory, or a hash, may be
// anything.
bool mayChange(const Atoms& atoms, const Polynomial& value, const TypePtr& from, const TypePtr& to) {
  const bool narrows = to->bytes < from->bytes;
  const bool dropsSign = to->bytes > from->bytes && mayWrap(atoms, value, from);
  if (narrows && atoms.isOnHost(value)) return !value.constant();
  return llvm::any_of(value.atoms(), [&](AtomId id) {
    const Atom& atom = atoms[id];
    if (atom.host || atom.isTrip || Atoms::isThreadPosition(id) || (atom.range.low && atom.range.high)) return false;
    return narrows ? (atom.node ? atom.node->type->bytes > to->bytes : !from->isSigned)
                   : dropsSign && atom.node && atom.node->var && atom.node->type->isSigned;
  });
}

// A wrapped value stays huge in a wider signed type, whose comparisons would take it for the negative one.
bool mayPassForNegative(Atoms& atoms, const Expr& cast, const Polynomial& value, const Facts& facts) {
  const TypePtr& from = cast->operands[0]->type;
  if (!cast->type->isSigned || cast->type->bytes <= from->bytes || !mayUnderflow(value, from)) return false;
  const auto staysAboveZero = [&](const Polynomial& factor) {
    const std::optional<Polynomial> low = atoms.rangeOf(factor, facts).low;
    return low && !mayUnderflow(*low, from);
  };
  // In `(row - 1) * pitch` it is enough to know the row.
  return !staysAboveZero(value) && llvm::none_of(value.atoms(), [&](AtomId pitch) {
    std::optional<LinearForm> form = linearIn(value, [&](AtomId id) { return id == pitch; });
    return form && form->base.isZero() && staysAboveZero(form->coefficients[pitch]);
  });
}

std::optional<Polynomial> arithmetic(Atoms& atoms, const Expr& expr, const std::vector<Polynomial>& operands,
                                     const Facts& facts) {
  if (expr->type->isFloat() || expr->type->bytes < intType()->bytes) return std::nullopt;
  if (expr->is(ExprKind::Cast) && expr->operands[0]->type->isInteger()) {
    if (mayPassForNegative(atoms, expr, operands[0], facts)) return std::nullopt;
    const bool isExact = !mayChange(atoms, operands[0], expr->operands[0]->type, expr->type) &&
                         !outgrows(atoms, operands[0], expr->type);
    return isExact ? std::optional(operands[0]) : std::nullopt;
  }
  switch (expr->op) {
    case Op::Negate: return -operands[0];
    case Op::Add: return operands[0] + operands[1];
    case Op::Subtract: return operands[0] - operands[1];
    case Op::Multiply: return operands[0] * operands[1];
    case Op::ShiftLeft:
      if (const auto shift = operands[1].constant(); shift && *shift >= 0 && *shift < 24)
        return operands[0] * (1 << *shift);
      [[fallthrough]];
    default: return std::nullopt;
  }
}

bool calls(const Expr& expr, llvm::StringRef function) {
  if (!expr->callee || expr->callee->body || !expr->type->isInteger() || expr->operands.size() != 2) return false;
  return llvm::StringRef(expr->callee->name).ltrim(":ul") == function &&
         llvm::all_of(expr->operands, [&](const Expr& operand) { return sameType(operand->type, expr->type); });
}

// `value >= 0`, and the same of each operand of a minimum that it is bounded by.
Facts atLeastZero(const Atoms& atoms, const Polynomial& value) {
  Facts facts = {value};
  for (const auto& [monomial, coefficient] : value.terms())
    if (monomial.size() == 1 && coefficient == 1)
      for (const Polynomial& operand : atoms[monomial[0]].atMost)
        facts.push_back(value - Atoms::valueOf(monomial[0]) + operand);
  return facts;
}

Facts comparisonFacts(Atoms& atoms, Op op, const Polynomial& a, const Polynomial& b, const TypePtr& type) {
  const auto ordered = [&](const Polynomial& smaller, const Polynomial& larger, int gap) {
    return canBound(atoms, larger, smaller, type) ? atLeastZero(atoms, larger - smaller - gap) : Facts{};
  };
  switch (op) {
    case Op::Less: return ordered(a, b, 1);
    case Op::LessEqual: return ordered(a, b, 0);
    case Op::Greater: return ordered(b, a, 1);
    case Op::GreaterEqual: return ordered(b, a, 0);
    case Op::Equal: return canBound(atoms, a, b, type) && canBound(atoms, b, a, type) ? Facts{a - b, b - a} : Facts{};
    default: return {};
  }
}

void describeCondition(Atoms& atoms, const Expr& expr, const std::vector<Polynomial>& operands, Atom& atom) {
  if (expr->is(Op::Not)) {
    atom.whenTrue = factsOf(atoms, operands[0], false);
    atom.whenFalse = factsOf(atoms, operands[0], true);
  } else if (expr->is(Op::And) || expr->is(Op::Or)) {
    const bool outcome = expr->is(Op::And);
    for (const Polynomial& operand : operands)
      llvm::append_range(outcome ? atom.whenTrue : atom.whenFalse, factsOf(atoms, operand, outcome));
  } else if (isComparison(expr->op) && expr->operands[0]->type->isInteger()) {
    const TypePtr& type = expr->operands[0]->type;
    atom.saysMore = mayWrap(atoms, operands[0], type) || mayWrap(atoms, operands[1], type);
    atom.whenTrue = comparisonFacts(atoms, expr->op, operands[0], operands[1], type);
    atom.whenFalse = comparisonFacts(atoms, unary(Op::Not, expr)->op, operands[0], operands[1], type);
  }
}

Range quotientRange(Atoms& atoms, const Range& dividend, const Polynomial& divisor) {
  if (!dividend.low || !dividend.high || !atoms.isOnHost(divisor)) return {};
  const auto divide = [&](const Polynomial& end) {
    const auto top = end.constant(), bottom = divisor.constant();
    if (top == 0 || (top && bottom.value_or(0) != 0)) return Polynomial(top == 0 ? 0 : *top / *bottom);
    return atoms.hostCall("quotient", {end, divisor});
  };
  const Range kept{divide(*dividend.low), divide(*dividend.high)};
  return atoms.signOf(divisor) > 0 ? kept : atoms.unite(kept, {kept.high, kept.low});
}

Range rangeOfOperation(Atoms& atoms, const Expr& expr, const std::vector<Polynomial>& operands) {
  if (expr->is(ExprKind::Cast) && expr->operands[0]->type->isBool()) return {0, 1};
  if (operands.size() < 2) return {};
  const auto range = [&](std::size_t i) {
    return mayWrap(atoms, operands[i], expr->type) ? Range{} : atoms.rangeOf(operands[i], {});
  };
  const auto constant = operands[1].constant().value_or(-1);
  if (isCheckedWrap(expr)) return {0, operands[1] - 1};
  if (expr->is(ExprKind::Select)) return atoms.unite(range(1), range(2));
  if (expr->is(Op::Divide)) return quotientRange(atoms, range(0), operands[1]);
  if (expr->is(Op::ShiftRight) && constant >= 0 && constant < 24 && range(0).low == 0)
    return quotientRange(atoms, range(0), 1 << constant);
  if (expr->is(Op::BitAnd) && constant >= 0) return {0, constant};
  if (expr->is(Op::Remainder) && atoms.isOnHost(operands[1])) {
    const Polynomial most =
        (atoms.signOf(operands[1]) > 0 ? operands[1] : atoms.greatest(operands[1], -operands[1])) - 1;
    // A parameter may be a seed that makes the dividend overflow.
    const bool isPosition =
        llvm::all_of(operands[0].atoms(), [&](AtomId id) { return !atoms[id].isUniform || atoms[id].isPositive; });
    const bool startsAtZero = range(0).low.value_or(-1).constant().value_or(-1) >= 0;
    return {!expr->type->isSigned || (startsAtZero && isPosition) ? 0 : -most, most};
  }
  if (!calls(expr, "min") && !calls(expr, "max")) return {};
  const Range first = range(0), second = range(1);
  Range result = atoms.unite(first, second);
  // Either operand bounds one side. The second is usually the limit.
  const Range& limit = atoms.isOnHost(operands[0]) ? first : second;
  const Range& other = atoms.isOnHost(operands[0]) ? second : first;
  if (calls(expr, "min")) result.high = limit.high ? limit.high : other.high;
  if (calls(expr, "max")) result.low = limit.low ? limit.low : other.low;
  return result;
}

Expr extremeOnHost(Atoms& atoms, const Expr& expr, const Polynomial& a, const Polynomial& b) {
  if (!mayWrap(atoms, a, expr->type) && !mayWrap(atoms, b, expr->type))
    return atoms.hostExpr(calls(expr, "min") ? atoms.least(a, b) : atoms.greatest(a, b));
  const Expr first = cast(atoms.hostExpr(a), expr->type), second = cast(atoms.hostExpr(b), expr->type);
  return select(binary(calls(expr, "min") ? Op::Less : Op::Greater, first, second), first, second);
}

// Null where the launcher can't repeat the operation, or could divide by zero in doing so.
Expr onHost(Atoms& atoms, const Expr& expr, const std::vector<Polynomial>& operands) {
  if (expr->type->isFloat() || !llvm::all_of(operands, [&](const Polynomial& p) { return atoms.isOnHost(p); }))
    return nullptr;
  if (calls(expr, "min") || calls(expr, "max")) return extremeOnHost(atoms, expr, operands[0], operands[1]);
  const bool mayTrap = (expr->is(Op::Divide) || expr->is(Op::Remainder)) && atoms.signOf(operands[1]) <= 0;
  if (mayTrap && expr->is(Op::Divide) && !mayUnderflow(operands[0], expr->type))
    return atoms.hostExpr(atoms.hostCall("quotient", operands));
  if (mayTrap || expr->callee) return nullptr;
  std::vector<Expr> arguments;
  for (const auto& [value, operand] : llvm::zip(operands, expr->operands))
    arguments.push_back(cast(atoms.hostExpr(value), operand->type));
  return withOperands(expr, std::move(arguments));
}

std::string operationOf(const Expr& expr) {
  return std::to_string(static_cast<int>(expr->kind)) + symbolOf(expr->op) + (expr->callee ? expr->callee->name : "") +
         " " + expr->type->name + " " + (expr->operands.empty() ? "" : expr->operands[0]->type->name) + " " +
         std::to_string(expr->integer) + " " + std::to_string(std::bit_cast<std::uint64_t>(expr->real));
}

std::optional<Polynomial> tripsAcross(Atoms& atoms, const Polynomial& span, const Polynomial& step) {
  if (step == 1 || !atoms.isOnHost(step)) return span;
  const auto length = span.constant(), stride = step.constant();
  if (length && stride.value_or(0) > 0) return (*length + *stride - 1) / *stride;
  return atoms.hostCall("trip_count", {span, step});
}

}  // namespace

bool isNarrowUnsigned(const TypePtr& type) {
  return type->isInteger() && !type->isSigned && type->bytes < offsetType()->bytes;
}

Polynomial evaluateOperation(Atoms& atoms, const Expr& expr, const std::vector<Polynomial>& operands,
                             const Facts& facts) {
  if (expr->is(ExprKind::Detach)) return operands[0];
  for (const char* function : {"least", "greatest", "quotient", "trip_count"})
    if (expr->callee && expr->callee->name == std::string("adgen::") + function && atoms.isOnHost(operands[0]) &&
        atoms.isOnHost(operands[1]))
      return atoms.hostCall(function, operands);
  if (expr->is(ExprKind::Literal) && !expr->type->isFloat() && expr->integer >= -kLargestCoefficient &&
      expr->integer <= kLargestCoefficient)
    return expr->integer;
  if (const std::optional<Polynomial> exact = arithmetic(atoms, expr, operands, facts); exact && isModest(*exact, expr))
    return *exact;
  return Atoms::valueOf(atoms.intern(operationOf(expr), operands, [&](Atom& atom) {
    atom.node = expr;
    atom.isUnsigned = isNarrowUnsigned(expr->type);
    if (!expr->is(ExprKind::Literal)) atom.host = onHost(atoms, expr, operands);
    if (expr->type->isBool()) describeCondition(atoms, expr, operands, atom);
    if (expr->type->isInteger()) atom.range = rangeOfOperation(atoms, expr, operands);
    if (calls(expr, "min"))
      llvm::copy_if(operands, std::back_inserter(atom.atMost),
                    [&](const Polynomial& p) { return !mayWrap(atoms, p, expr->type); });
  }));
}

Facts factsOf(const Atoms& atoms, const Polynomial& condition, bool outcome) {
  if (condition.constant()) return condition.isZero() == outcome ? Facts{-1} : Facts{};
  const Atom& atom = atoms[*condition.atoms().begin()];
  Facts facts = outcome ? atom.whenTrue : atom.whenFalse;
  if (facts.empty() || atom.saysMore) facts.push_back(outcome ? condition - 1 : -condition);
  return facts;
}

LoopFacts describeLoop(Atoms& atoms, const Loop& loop, const std::vector<Polynomial>& header, unsigned depth,
                       const Facts& outside) {
  LoopFacts facts;
  const auto isCommon = [&](const Polynomial& part) {
    return llvm::all_of(part.atoms(), [&](AtomId id) { return atoms[id].isCommon; });
  };
  const bool isInStep = holdsBarrier(loop.body) && llvm::all_of(header, isCommon);
  // An unsigned limit on a loop that has another way out may well be -1, meaning none.
  if (!loop.counter || (loop.condition && !loop.counter->end->type->isSigned)) {
    facts.digit = atoms.add({.isCommon = isInStep, .depth = depth, .isTrip = true, .range = {0, std::nullopt}});
    facts.trip = Atoms::valueOf(facts.digit);
    if (loop.counter) facts.counter = header[0] + facts.trip * header[2] * (loop.counter->descends() ? -1 : 1);
    return facts;
  }
  const Polynomial &begin = header[0], &step = header[2];
  const int direction = loop.counter->descends() ? -1 : 1;
  const Polynomial last = header[1] - (loop.counter->isInclusive() ? 0 : direction);

  const Facts spans = atLeastZero(atoms, (last - begin) * direction);
  const auto uniformSpan = llvm::find_if(spans, [&](const Polynomial& span) { return atoms.isOnHost(span); });
  const std::optional<Polynomial> span =
      uniformSpan == spans.end() ? atoms.rangeOf(spans[0], outside).high : *uniformSpan;
  if (span) facts.mostTrips = tripsAcross(atoms, *span + 1, step);

  // The digit is the counter itself where that has the simpler range, as in `for (j = i + 1; j < n; ++j)`.
  const bool isCounter = step == 1 && (atoms.isUniform(begin) || uniformSpan == spans.end());
  Range range{0, facts.mostTrips ? std::optional(*facts.mostTrips - 1) : std::nullopt};
  if (isCounter)
    range = {atoms.rangeOf(direction > 0 ? begin : last, outside).low,
             atoms.rangeOf(direction > 0 ? last : begin, outside).high};
  const Atom digit{.isCommon = isInStep, .depth = depth, .isTrip = true, .range = range, .step = step};
  const std::string shape = (isInStep ? "common loop " : "loop ") + std::to_string(depth) + (range.low ? " low" : "") +
                            (range.high ? " high" : "");
  facts.digit =
      loop.condition
          ? atoms.add(digit)
          : atoms.intern(shape, {begin, last, step * direction, range.low.value_or(0), range.high.value_or(0)},
                         [&](Atom& atom) { atom = digit; });
  const Polynomial value = Atoms::valueOf(facts.digit);
  facts.counter = isCounter ? value : begin + value * step * direction;
  facts.trip = isCounter ? (value - begin) * direction : value;
  facts.inside = atLeastZero(atoms, (last - facts.counter) * direction);
  return facts;
}

}  // namespace adgen
