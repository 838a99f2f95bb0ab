#include "analysis/atoms.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <utility>

namespace adgen {
namespace {

// The factor that turns `part`'s form into its share of the sum that `coefficients` describe.
std::optional<Polynomial> strideWithin(const Digit& part, const std::map<AtomId, Polynomial>& coefficients) {
  Polynomial share;
  std::optional<Polynomial> stride;
  for (const AtomId atom : part.atoms) {
    if (!coefficients.contains(atom)) return std::nullopt;
    share = share + coefficients.at(atom) * Atoms::valueOf(atom);
    const auto alone = part.form.terms().find({atom});
    if (alone != part.form.terms().end() && std::abs(alone->second) == 1)
      stride = coefficients.at(atom) * alone->second;
  }
  return stride && *stride * part.form == share ? stride : std::nullopt;
}

// Keeps the newer bound unless the older is known to be tighter. A guard says more than the size of the launch.
void tighten(std::optional<Polynomial>& bound, const Polynomial& other, int direction) {
  if (!bound || ((other - *bound) * direction).constant().value_or(-1) < 0) bound = other;
}

}  // namespace

Facts without(Facts facts, const Facts& known) {
  std::erase_if(facts, [&](const Polynomial& fact) { return llvm::is_contained(known, fact); });
  return facts;
}

std::optional<LinearForm> linearIn(const Polynomial& value, AtomTest varies) {
  LinearForm form;
  for (const auto& [monomial, coefficient] : value.terms()) {
    Polynomial::Monomial rest = monomial;
    const auto varying = llvm::find_if(monomial, varies);
    if (std::erase_if(rest, varies) > 1) return std::nullopt;
    Polynomial& sum = varying == monomial.end() ? form.base : form.coefficients[*varying];
    sum = sum + Polynomial::term(rest, coefficient);
  }
  return form;
}

Range operator+(const Range& a, const Range& b) {
  return {a.low && b.low ? std::optional(*a.low + *b.low) : std::nullopt,
          a.high && b.high ? std::optional(*a.high + *b.high) : std::nullopt};
}

Atoms::Atoms(Assumptions* assumptions) : assumptions_(assumptions) {
  for (const Builtin extent : {Builtin::BlockDim, Builtin::GridDim})
    for (unsigned axis = 0; axis < kAxes; ++axis)
      add({.isCommon = extent == Builtin::GridDim, .range = {0, valueOf(idOf(extent, axis)) - 1}});
  for (const Builtin extent : {Builtin::BlockDim, Builtin::GridDim})
    for (unsigned axis = 0; axis < kAxes; ++axis)
      add({.isUniform = true, .isCommon = true, .isPositive = true, .host = refTo(builtin(extent, axis))});
}

AtomId Atoms::add(Atom atom) {
  atoms_.push_back(std::move(atom));
  return static_cast<AtomId>(atoms_.size() - 1);
}

AtomId Atoms::intern(const std::string& operation, const std::vector<Polynomial>& operands,
                     llvm::function_ref<void(Atom&)> describe) {
  if (const auto known = interned_.find({operation, operands}); known != interned_.end()) return known->second;
  Atom atom{.isUniform = true, .isCommon = true, .followsTrips = true, .operands = operands};
  for (const Polynomial& operand : operands) {
    atom.isUniform = atom.isUniform && isUniform(operand);
    atom.isCommon = atom.isCommon && llvm::all_of(operand.atoms(), [&](AtomId id) { return atoms_[id].isCommon; });
    atom.followsTrips = atom.followsTrips && followsTrips(operand);
    atom.depth = std::max(atom.depth, depthOf(operand));
  }
  describe(atom);
  return interned_[{operation, operands}] = add(std::move(atom));
}

bool Atoms::isUniform(const Polynomial& value) const {
  return llvm::all_of(value.atoms(), [&](AtomId id) { return atoms_[id].isUniform; });
}

bool Atoms::followsTrips(const Polynomial& value) const {
  return llvm::all_of(value.atoms(), [&](AtomId id) { return atoms_[id].isTrip || atoms_[id].followsTrips; });
}

bool Atoms::isOnHost(const Polynomial& value) const {
  return llvm::all_of(value.atoms(), [&](AtomId id) { return atoms_[id].host != nullptr; });
}

unsigned Atoms::depthOf(const Polynomial& value) const {
  unsigned depth = 0;
  for (const AtomId id : value.atoms()) depth = std::max(depth, atoms_[id].depth);
  return depth;
}

int Atoms::signOf(const Polynomial& value) const {
  if (value.isZero() || llvm::any_of(value.atoms(), [&](AtomId id) { return !atoms_[id].isPositive; })) return 0;
  const auto positive = llvm::count_if(value.terms(), [](const auto& term) { return term.second > 0; });
  return positive == 0 ? -1 : static_cast<int>(std::cmp_equal(positive, value.terms().size()));
}

bool Atoms::isNeverNegative(const Polynomial& value) const {
  return llvm::all_of(value.terms(), [](const auto& term) { return term.second > 0; }) &&
         llvm::all_of(value.atoms(), [&](AtomId id) {
           const Atom& atom = atoms_[id];
           return atom.isPositive || atom.isUnsigned || (atom.range.low && isNeverNegative(*atom.range.low));
         });
}

bool Atoms::assumeNotNegative(const Polynomial& value) {
  if (!assumptions_ || !isOnHost(value) || value.constant()) return false;
  const Expr host = hostExpr(value), number = host->type->isSigned ? host : cast(host, offsetType());
  assumptions_->require(binary(Op::GreaterEqual, number, literal(0, number->type)));
  return true;
}

bool Atoms::require(Op comparison, const Polynomial& a, const Polynomial& b) {
  if (const auto gap = (b - a).constant()) return comparison == Op::Equal ? *gap == 0 : *gap >= 0;
  if (!assumptions_ || !isOnHost(a) || !isOnHost(b)) return false;
  const Expr left = hostExpr(a), right = hostExpr(b);
  // A dimension of the launch is compared with a count as it is; anything else might be negative or narrow.
  const bool isPlain = (isVariable(left) && signOf(a) > 0 && b.constant() > 0) ||
                       (isVariable(right) && signOf(b) > 0 && a.constant() > 0);
  const TypePtr& type = isPlain ? unsignedType() : offsetType();
  assumptions_->require(binary(comparison, cast(left, type), cast(right, type)));
  return true;
}

Expr Atoms::hostExpr(const Polynomial& value) const {
  if (value.atoms().size() == 1 && value == valueOf(*value.atoms().begin())) return atoms_[*value.atoms().begin()].host;
  Expr sum = integerLiteral(0, offsetType());
  for (const Op op : {Op::Add, Op::Subtract})
    for (const auto& [monomial, coefficient] : llvm::reverse(value.terms())) {
      if ((coefficient > 0) != (op == Op::Add)) continue;
      Expr product = integerLiteral(std::abs(coefficient), offsetType());
      for (const AtomId id : monomial) product = binary(Op::Multiply, product, cast(atoms_[id].host, offsetType()));
      sum = op == Op::Subtract && isZero(sum) ? unary(Op::Negate, product) : binary(op, sum, product);
    }
  return value.constant() && std::abs(sum->integer) < INT32_MAX ? cast(sum, intType()) : sum;
}

Polynomial Atoms::hostCall(const std::string& function, const std::vector<Polynomial>& operands) {
  return valueOf(intern(function, operands, [&](Atom& atom) {
    std::vector<Expr> arguments;
    for (const Polynomial& operand : operands) arguments.push_back(hostExpr(operand));
    atom.host = call("adgen::" + function, std::move(arguments), offsetType());
  }));
}

Polynomial Atoms::least(const Polynomial& a, const Polynomial& b) {
  if (const auto difference = (a - b).constant()) return *difference < 0 ? a : b;
  return hostCall("least", {std::min(a, b), std::max(a, b)});
}

Polynomial Atoms::greatest(const Polynomial& a, const Polynomial& b) {
  if (const auto difference = (a - b).constant()) return *difference < 0 ? b : a;
  return hostCall("greatest", {std::min(a, b), std::max(a, b)});
}

Range Atoms::unite(const Range& a, const Range& b) {
  return {a.low && b.low ? std::optional(least(*a.low, *b.low)) : std::nullopt,
          a.high && b.high ? std::optional(greatest(*a.high, *b.high)) : std::nullopt};
}

Range Atoms::scale(const Range& range, const Polynomial& factor) {
  if (factor.isZero()) return {0, 0};
  if (!isOnHost(factor)) return {};
  const auto times = [&](const std::optional<Polynomial>& end) {
    return end ? std::optional(*end * factor) : std::nullopt;
  };
  const Range kept{times(range.low), times(range.high)}, flipped{kept.high, kept.low};
  const int sign = signOf(factor);
  return sign > 0 ? kept : sign < 0 ? flipped : unite(kept, flipped);
}

Range Atoms::rangeOfSum(const std::vector<Digit>& digits) {
  Range sum{0, 0};
  for (const Digit& digit : digits) sum = sum + scale(digit.range, digit.stride);
  return sum;
}

// The digit whose form is the sum that `coefficients` describe, made from several if need be. Null if the index holds
// those atoms in another proportion.
Digit* Atoms::group(std::vector<Digit>& digits, const std::map<AtomId, Polynomial>& coefficients) {
  Digit whole;
  for (const auto& [atom, coefficient] : coefficients) whole.form = whole.form + coefficient * valueOf(atom);
  if (const auto known = std::ranges::find(digits, whole.form, &Digit::form); known != digits.end()) return &*known;

  const auto isPart = [&](const Digit& digit) { return coefficients.contains(*digit.atoms.begin()); };
  Polynomial share;
  std::optional<Polynomial> stride;
  for (const Digit& digit : llvm::make_filter_range(digits, isPart)) {
    const std::optional<Polynomial> within = strideWithin(digit, coefficients);
    if (!within) return nullptr;
    if (*within == 1 || *within == -1) stride = digit.stride * *within;
    share = share + digit.stride * digit.form;
    whole.atoms.insert(digit.atoms.begin(), digit.atoms.end());
    whole.parts.push_back(digit);
    whole.parts.back().stride = *within;
  }
  if (whole.atoms.size() != coefficients.size() || !stride || *stride * whole.form != share) return nullptr;
  whole.stride = *stride;
  whole.range = rangeOfSum(whole.parts);
  std::erase_if(digits, isPart);
  return &digits.emplace_back(std::move(whole));
}

void Atoms::applyFact(std::vector<Digit>& digits, const Polynomial& fact, AtomTest varies) {
  std::optional<LinearForm> linear = linearIn(fact, varies);
  if (!linear || linear->coefficients.empty() || !isOnHost(linear->base)) return;
  const bool boundsAbove = linear->coefficients.begin()->second.terms().begin()->second < 0;
  if (boundsAbove)
    for (auto& [atom, coefficient] : linear->coefficients) coefficient = -coefficient;
  Digit* digit = group(digits, linear->coefficients);
  if (digit && boundsAbove) tighten(digit->range.high, linear->base, 1);
  if (digit && !boundsAbove) tighten(digit->range.low, -linear->base, -1);
}

std::optional<Decomposition> Atoms::decompose(const Polynomial& value, Facts facts, AtomTest varies,
                                              const std::set<AtomId>& always) {
  std::optional<LinearForm> linear = linearIn(value, varies);
  if (!linear) return std::nullopt;
  for (const AtomId atom : always) linear->coefficients.try_emplace(atom);
  Decomposition result{linear->base, {}};
  for (const auto& [atom, coefficient] : linear->coefficients)
    result.digits.push_back({valueOf(atom), coefficient, atoms_[atom].range, {atom}});

  // Narrow facts first, since a digit can't be split once it is made.
  const auto width = [&](const Polynomial& fact) { return llvm::count_if(fact.atoms(), varies); };
  std::ranges::sort(facts, {}, [&](const Polynomial& fact) { return std::pair(width(fact), fact); });
  const auto wide = std::ranges::find_if(facts, [&](const Polynomial& fact) { return width(fact) > 1; });
  for (const Polynomial& fact : llvm::make_range(facts.begin(), wide)) applyFact(result.digits, fact, varies);
  for (unsigned axis = 0; axis < kAxes; ++axis) {
    const std::map<AtomId, Polynomial> position = {
        {idOf(Builtin::ThreadIdx, axis), 1}, {idOf(Builtin::BlockIdx, axis), valueOf(idOf(Builtin::BlockDim, axis))}};
    if (Digit* digit = group(result.digits, position)) digit->partsAreDistinct = true;
  }
  for (const Polynomial& fact : llvm::make_range(wide, facts.end())) applyFact(result.digits, fact, varies);
  return result;
}

Range Atoms::rangeOf(const Polynomial& value, const Facts& facts) {
  const std::optional<Decomposition> parts = decompose(value, facts, [&](AtomId id) { return !atoms_[id].host; });
  return parts ? rangeOfSum(parts->digits) + Range{parts->base, parts->base} : Range{};
}

}  // namespace adgen
