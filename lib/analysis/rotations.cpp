#include "analysis/rotations.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "analysis/injectivity.h"

namespace adgen {
namespace {

Polynomial replaced(const Polynomial& value, AtomId id, const Polynomial& by) {
  std::optional<LinearForm> form = linearIn(value, [&](AtomId other) { return other == id; });
  return form ? form->base + form->coefficients[id] * by : value;
}

// The value without its whole periods, and with each wrap by that period undone.
Polynomial residueOf(Polynomial value, const Polynomial& period, const Atoms& atoms) {
  for (const AtomId id : value.atoms())
    if (const std::optional<Wrap> inner = wrapOf(id, atoms); inner && inner->period == period)
      value = replaced(value, id, inner->residue);
  const auto& [leading, size] = *period.terms().rbegin();
  const auto held = value.terms().find(leading);
  return held == value.terms().end() ? value : value - period * (held->second / size);
}

// As `x < 0` and `x >= n` do. Any other condition picks one of two planes.
bool testsEdgeOf(const Polynomial& condition, const Wrap& wrap, const Atoms& atoms) {
  if (condition.constant()) return false;
  const Atom& test = atoms[*condition.atoms().begin()];
  if (test.node && llvm::is_contained({Op::And, Op::Or, Op::Not}, test.node->op))
    return llvm::any_of(test.operands, [&](const Polynomial& part) { return testsEdgeOf(part, wrap, atoms); });
  if (!test.node || !isComparison(test.node->op)) return false;
  const Polynomial gap = test.operands[0] - test.operands[1];
  for (const int sign : {1, -1})
    for (const int slack : {0, 1, -1})
      if ((residueOf(gap * sign + slack, wrap.period, atoms) - wrap.residue).multipleOf(wrap.period)) return true;
  return false;
}

// Of two values a period apart, a wrap takes the larger just where the smaller is negative.
bool picksTheWrongOne(const Polynomial& condition, const Polynomial& a, const Polynomial& b, const Polynomial& period,
                      const Atoms& atoms) {
  const Atom& test = atoms[*condition.atoms().begin()];
  if (!isComparison(test.node->op) || (a - b != period && b - a != period)) return false;
  const bool isLargerFirst = a - b == period;
  const Polynomial gap = test.operands[0] - test.operands[1], &smaller = isLargerFirst ? b : a;
  switch (isLargerFirst ? test.node->op : unary(Op::Not, test.node)->op) {
    case Op::Less: return smaller != gap;
    case Op::LessEqual: return smaller != gap - 1;
    case Op::Greater: return smaller != -gap;
    case Op::GreaterEqual: return smaller != -gap - 1;
    case Op::Equal: return smaller + 1 != gap && smaller + 1 != -gap;
    default: return smaller != gap && smaller != -gap;
  }
}

std::optional<Wrap> wrapOfChoice(const Polynomial& condition, const Polynomial& a, const Polynomial& b,
                                 const Atoms& atoms) {
  std::vector<Polynomial> periods = {a - b, b - a};
  for (const AtomId id : (a + b).atoms())
    if (const std::optional<Wrap> inner = wrapOf(id, atoms)) periods.insert(periods.begin(), inner->period);
  for (const Polynomial& period : periods) {
    if (period.isZero() || !atoms.isOnHost(period) || period.terms().rbegin()->second < 0) continue;
    const Polynomial residue = residueOf(a, period, atoms);
    if ((residue - residueOf(b, period, atoms)).multipleOf(period) &&
        testsEdgeOf(condition, {residue, period}, atoms) && !picksTheWrongOne(condition, a, b, period, atoms))
      return Wrap{residue, period};
  }
  return std::nullopt;
}

// A helper that wraps one of its two parameters by the other.
std::optional<Wrap> wrapOfCall(const Atom& call, const Atoms& atoms) {
  const Function& helper = *call.node->callee->body;
  if (helper.parameters.size() != 2 || !helper.result->type->isInteger()) return std::nullopt;
  Kernel alone{.body = helper.body};
  const std::array values = {refTo(helper.parameters[0]), refTo(helper.parameters[1]), refTo(helper.result)};
  for (const Expr& value : values) alone.body.push_back({Declare{makeLocal("value", value->type), value}});
  const Accesses inside(alone, nullptr);
  const Polynomial result = inside.valueOf(values[2]).value_or(0);
  const std::set<AtomId> held = result.atoms();
  const std::optional<Wrap> wrap = held.size() == 1 && result == Atoms::valueOf(*held.begin())
                                       ? wrapOf(*held.begin(), inside.atoms())
                                       : std::nullopt;
  for (const std::size_t first : {0, 1})
    if (const Polynomial& period = call.operands[1 - first];
        wrap && wrap->residue == inside.valueOf(values.at(first)) &&
        wrap->period == inside.valueOf(values.at(1 - first)) && atoms.isOnHost(period) && !period.isZero())
      return Wrap{residueOf(call.operands[first], period, atoms), period};
  return std::nullopt;
}

// Adds the trips that the atom is computed from. False if it depends on the thread in any other way.
bool findTrips(AtomId id, const Atoms& atoms, std::set<AtomId>& trips) {
  const Atom& atom = atoms[id];
  if (atom.isTrip) trips.insert(id);
  return atom.isUniform || atom.isTrip ||
         (atom.node && llvm::all_of(atom.operands, [&](const Polynomial& operand) {
            return llvm::all_of(operand.atoms(), [&](AtomId inner) { return findTrips(inner, atoms, trips); });
          }));
}

// Puts each wrapped coordinate back as it was. The index then tells the owners apart just if the real one does,
// provided that it also tells the trips apart that chose the offsets, which become owners too.
bool unrotate(Access& access, Atoms& atoms, std::set<AtomId>& owners) {
  bool isRotated = false;
  for (const AtomId id : access.index.atoms()) {
    const std::optional<Wrap> wrap = atoms[id].node && isCheckedWrap(atoms[id].node) ? wrapOf(id, atoms) : std::nullopt;
    if (!wrap) continue;
    Polynomial coordinate;
    for (const auto& [monomial, coefficient] : wrap->residue.terms())
      if (!llvm::all_of(monomial, [&](AtomId factor) { return findTrips(factor, atoms, owners); }))
        coordinate = coordinate + Polynomial::term(monomial, coefficient);
    const Range range = atoms.rangeOf(coordinate, access.facts);
    const auto isElsewhere = [&](AtomId part) {
      return !atoms[part].host && (access.index.atoms().contains(part) || !Atoms::isThreadPosition(part));
    };
    if (range.low != 0 || range.high != wrap->period - 1 || llvm::any_of(coordinate.atoms(), isElsewhere)) return false;
    access.index = replaced(access.index, id, coordinate);
    isRotated = true;
  }
  return isRotated;
}

}  // namespace

std::optional<Wrap> wrapOf(AtomId id, const Atoms& atoms) {
  const Atom& atom = atoms[id];
  const std::vector<Polynomial>& operands = atom.operands;
  if (operands.size() < 2 || atom.isTrip) return std::nullopt;
  if (!atom.node || atom.node->is(ExprKind::Select))
    return atom.host && !atom.node ? std::nullopt
                                   : wrapOfChoice(atom.node ? operands[0] : atom.chooser, operands.rbegin()[1],
                                                  operands.rbegin()[0], atoms);
  if (!atom.node->type->isInteger()) return std::nullopt;
  if (atom.node->callee && atom.node->callee->body) return wrapOfCall(atom, atoms);
  const bool isMask = atom.node->is(Op::BitAnd) &&
                      std::has_single_bit(static_cast<std::uint64_t>(operands[1].constant().value_or(-1) + 1));
  const Polynomial period = isMask ? operands[1] + 1 : operands[1];
  if (!(isMask || atom.node->is(Op::Remainder) || isCheckedWrap(atom.node)) || !atoms.isOnHost(period) ||
      period.isZero())
    return std::nullopt;
  const Polynomial residue = residueOf(operands[0], period, atoms);
  // An unsigned value that has gone below zero has lost its residue, unless the author added a period to prevent that.
  const bool losesResidue = atom.node->is(Op::Remainder) && !atom.node->type->isSigned && residue == operands[0] &&
                            !atoms.isNeverNegative(residue);
  return losesResidue ? std::nullopt : std::optional(Wrap{residue, period});
}

std::optional<std::vector<Expr>> proveOwnersOfRotated(Atoms& atoms, const AccessList& accesses,
                                                      const std::set<AtomId>& owners, AtomTest varies) {
  std::vector<Expr> tests;
  bool isRotated = false;
  for (const Access* access : accesses) {
    for (const Access* other : accesses)
      if (other != access && !lieApart(atoms, *access, *other)) return std::nullopt;
    Access plain = *access;
    std::set<AtomId> all = owners;
    const bool isUndone = unrotate(plain, atoms, all);
    const std::optional<std::vector<Expr>> own =
        proveOwners(atoms, {isUndone ? &plain : access}, isUndone ? all : owners, varies);
    if (!own) return std::nullopt;
    llvm::append_range(tests, *own);
    isRotated = isRotated || isUndone;
  }
  return isRotated ? std::optional(tests) : std::nullopt;
}

bool lieApart(Atoms& atoms, const Access& a, const Access& b) {
  const Range first = atoms.rangeOf(a.index, a.facts), second = atoms.rangeOf(b.index, b.facts);
  // A range that holds any index has a count of at least one, so a gap of whole such ranges is never negative.
  const auto isBelow = [](const Range& lower, const Range& upper) {
    if (!lower.high || !upper.low) return false;
    const Polynomial gap = *upper.low - *lower.high - 1;
    return gap.constant().value_or(-1) >= 0 || gap.multipleOf(lower.count().value_or(0)).value_or(-1) >= 0;
  };
  return isBelow(first, second) || isBelow(second, first);
}

}  // namespace adgen
