#include "analysis/injectivity.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace adgen {
namespace {

using Tests = std::vector<Expr>;

// Which of an access's facts to use. A guard on a mix of owners and other atoms binds them into one digit, which helps
// some proofs and spoils others.
enum class FactUse : std::uint8_t { Unmixed, All, None };

// Whether each of its atoms has only one value. `row == column` fixes a difference, and neither of its parts.
bool isFixed(const Digit& digit) {
  return digit.parts.empty() ? digit.range.count() == 1 : llvm::all_of(digit.parts, isFixed);
}

// The quotients and remainders in a value that come from one division.
std::vector<std::pair<AtomId, AtomId>> divisionsIn(const Atoms& atoms, const Polynomial& value) {
  std::vector<std::pair<AtomId, AtomId>> pairs;
  const std::set<AtomId> held = value.atoms();
  for (const AtomId quotient : held)
    for (const AtomId remainder : held) {
      const Atom &q = atoms[quotient], &r = atoms[remainder];
      if (q.node && r.node && q.node->is(Op::Divide) && r.node->is(Op::Remainder) && q.operands == r.operands &&
          sameType(q.node->type, r.node->type) && atoms.isUniform(q.operands[1]))
        pairs.emplace_back(quotient, remainder);
    }
  return pairs;
}

// An owner that an index holds only as its quotient and remainder is known once both of those are.
std::set<AtomId> withDividedOwners(const Atoms& atoms, const Access& access, std::set<AtomId> owners) {
  for (const auto& [quotient, remainder] : divisionsIn(atoms, access.index)) {
    const auto whole =
        llvm::find_if(owners, [&](AtomId id) { return atoms[quotient].operands[0] == Atoms::valueOf(id); });
    if (whole == owners.end() || access.index.atoms().contains(*whole)) continue;
    owners.erase(whole);
    owners.insert({quotient, remainder});
  }
  return owners;
}

// Puts back together what the code took apart: i / n * n + i % n is i.
Polynomial rejoined(const Atoms& atoms, const Polynomial& index) {
  for (const auto& [quotient, remainder] : divisionsIn(atoms, index)) {
    std::optional<LinearForm> form = linearIn(index, [&](AtomId id) { return id == quotient || id == remainder; });
    const Atom& division = atoms[quotient];
    if (form && form->coefficients[quotient] == form->coefficients[remainder] * division.operands[1] &&
        (division.node->type->isSigned || atoms.isNeverNegative(division.operands[0])))
      return rejoined(atoms, form->base + form->coefficients[remainder] * division.operands[0]);
  }
  return index;
}

class Proof {
 public:
  Proof(Atoms& atoms, const std::set<AtomId>& owners, AtomTest varies)
      : atoms_(atoms), owners_(owners), varies_(varies) {}

  std::optional<Tests> attempt(const AccessList& accesses, FactUse use) {
    std::vector<Decomposition> indices;
    for (const Access* access : accesses) {
      std::optional<Decomposition> index =
          atoms_.decompose(access->index, usable(access->facts, use), varies_, owners_);
      if (!index) return std::nullopt;
      indices.push_back(std::move(*index));
    }
    std::optional<std::vector<Digit>> digits = uniteOwned(indices);
    if (!digits) return std::nullopt;
    llvm::append_range(*digits, uniteOthers(indices));
    Tests tests;
    return areDistinct(*digits, tests) ? std::optional(tests) : std::nullopt;
  }

 private:
  bool isOwner(AtomId atom) const { return owners_.contains(atom); }
  bool holdsOwner(const Digit& digit) const {
    return llvm::any_of(digit.atoms, [&](AtomId atom) { return isOwner(atom); });
  }

  Facts usable(Facts facts, FactUse use) const {
    std::erase_if(facts, [&](const Polynomial& fact) {
      const std::set<AtomId> atoms = fact.atoms();
      const bool isMixed = llvm::any_of(atoms, [&](AtomId atom) { return isOwner(atom); }) &&
                           llvm::any_of(atoms, [&](AtomId atom) { return varies_(atom) && !isOwner(atom); });
      return use == FactUse::None || (use == FactUse::Unmixed && isMixed);
    });
    return facts;
  }

  // Widens the ranges in `into` to cover `other` as well. False unless both are the same digits.
  bool unite(std::vector<Digit>& into, const std::vector<Digit>& other) {
    return into.size() == other.size() && llvm::all_of(into, [&](Digit& digit) {
             const auto match = std::ranges::find(other, digit.form, &Digit::form);
             if (match == other.end() || match->stride != digit.stride) return false;
             digit.range = atoms_.unite(digit.range, match->range);
             return unite(digit.parts, match->parts);
           });
  }

  // The digits that hold an owner must be the same in every access.
  std::optional<std::vector<Digit>> uniteOwned(const std::vector<Decomposition>& indices) {
    std::optional<std::vector<Digit>> united;
    for (const Decomposition& index : indices) {
      std::vector<Digit> owned;
      llvm::copy_if(index.digits, std::back_inserter(owned), [&](const Digit& digit) { return holdsOwner(digit); });
      if (!united) united = owned;
      if (!unite(*united, owned)) return std::nullopt;
    }
    return united;
  }

  // The rest, and the offsets between the accesses, become one digit for each stride.
  std::vector<Digit> uniteOthers(const std::vector<Decomposition>& indices) {
    std::vector<std::map<Polynomial, Range>> reach(indices.size());
    const auto extend = [&](std::size_t access, const Polynomial& stride, const Range& range) {
      Range& sum = reach[access].try_emplace(stride, Range{0, 0}).first->second;
      sum = sum + range;
    };
    std::set<Polynomial> strides;
    std::map<Polynomial::Monomial, std::int64_t> spacing;
    for (std::size_t i = 0; i < indices.size(); ++i) {
      for (const Digit& digit : indices[i].digits) {
        if (holdsOwner(digit)) continue;
        const int sign = digit.stride.terms().begin()->second < 0 ? -1 : 1;
        extend(i, *strides.insert(digit.stride * sign).first, atoms_.scale(digit.range, sign));
      }
      const Polynomial offset = indices[i].base - indices[0].base;
      for (const auto& [monomial, coefficient] : offset.terms())
        spacing[monomial] = std::gcd(spacing[monomial], coefficient);
    }
    for (const auto& [monomial, gap] : spacing) {
      Polynomial stride = Polynomial::term(monomial, gap);
      // An offset of whole steps of a digit extends it, unless it lies beyond that digit's reach.
      for (const auto& [known, range] : reach[0])
        if (const auto steps = Polynomial::term(monomial, gap).multipleOf(known))
          if (range.count().value_or(0).constant().value_or(*steps + 1) > *steps || *steps == 1) stride = known;
      strides.insert(stride);
      for (std::size_t i = 0; i < indices.size(); ++i) {
        const Polynomial offset = indices[i].base - indices[0].base;
        const auto term = offset.terms().find(monomial);
        const Polynomial steps = term == offset.terms().end() ? 0 : term->second / stride.content();
        extend(i, stride, {steps, steps});
      }
    }
    std::vector<Digit> digits;
    for (const Polynomial& stride : strides) {
      for (std::size_t i = 0; i < indices.size(); ++i) extend(i, stride, {0, 0});
      Digit& digit = digits.emplace_back(Digit{.stride = stride, .range = reach[0][stride]});
      for (auto& other : reach) digit.range = atoms_.unite(digit.range, other[stride]);
    }
    return digits;
  }

  bool areDistinct(std::vector<Digit> digits, Tests& tests) {
    std::erase_if(digits, isFixed);
    for (const Digit& digit : digits)
      if (!digit.partsAreDistinct && !areDistinct(digit.parts, tests)) return false;
    std::erase_if(digits, [](const Digit& digit) { return digit.range.count() == 1; });
    if (llvm::any_of(digits, [](const Digit& digit) { return digit.stride.isZero(); })) return false;
    if (digits.empty() ||
        llvm::any_of(digits, [&](const Digit& first) { return isNonZero(first) && isChain(first, digits); }))
      return true;
    if (isHopeless(digits)) return false;
    std::vector<Expr> axes;
    for (const Digit& digit : digits) {
      if (!atoms_.isOnHost(digit.stride)) return false;
      std::vector<Expr> arguments = {atoms_.hostExpr(digit.stride)};
      if (const auto count = digit.range.count()) arguments.push_back(atoms_.hostExpr(*count));
      axes.push_back(call("adgen::steps", std::move(arguments), opaqueType("adgen::Steps")));
    }
    tests.push_back(call("adgen::never_collide", std::move(axes), boolType()));
    return true;
  }

  bool isNonZero(const Digit& digit) const {
    return atoms_.signOf(digit.stride) != 0 ||
           (digit.atoms.size() == 1 && digit.stride.multipleOf(atoms_[*digit.atoms.begin()].step).has_value());
  }

  // Whether the digits can be ordered from `first` so that each stride is the last one times at least its count.
  // No count is below 1 if any access happens at all.
  static bool isChain(const Digit& first, const std::vector<Digit>& digits) {
    std::vector<Digit> rest;
    llvm::copy_if(digits, std::back_inserter(rest), [&](const Digit& digit) { return &digit != &first; });
    const std::optional<Polynomial> count = first.range.count();
    if (rest.empty() || !count) return rest.empty();
    const auto follows = [&](const Digit& next) {
      return llvm::any_of(std::initializer_list<int>{1, -1}, [&](int sign) {
        const auto stride = (next.stride * sign).constant(), reach = (first.stride * *count).constant();
        if (stride && reach) return std::abs(*stride) >= std::abs(*reach);
        return (next.stride * sign - first.stride * *count).multipleOf(first.stride).value_or(-1) >= 0;
      });
    };
    return llvm::any_of(rest, [&](const Digit& next) { return follows(next) && isChain(next, rest); });
  }

  // A test that ordinary launches would fail is worse than none: it sends the whole kernel down the general path.
  static bool isHopeless(const std::vector<Digit>& digits) {
    // A remainder's range allows for negative values that the code never has.
    if (llvm::any_of(digits, [](const Digit& digit) {
          return digit.atoms.empty() && digit.range.low && !digit.range.low->constant();
        }))
      return true;
    for (const Digit& digit : digits)
      for (const Digit& other : digits) {
        if (&digit == &other) continue;
        const std::int64_t ratio = std::abs(other.stride.multipleOf(digit.stride).value_or(0));
        const std::optional<Polynomial> count = digit.range.count();
        const bool spansGrid = llvm::any_of(digit.atoms, [](AtomId atom) {
          return Atoms::isThreadPosition(atom) && atom >= Atoms::idOf(Builtin::BlockIdx, 0);
        });
        if (!count && !other.range.count()) return true;
        if (ratio == 1 || (ratio > 1 && (!count || spansGrid || count->constant().value_or(0) > ratio))) return true;
      }
    return false;
  }

  Atoms& atoms_;
  const std::set<AtomId>& owners_;
  AtomTest varies_;
};

}  // namespace

std::optional<Tests> proveOwners(Atoms& atoms, const AccessList& accesses, const std::set<AtomId>& owners,
                                 AtomTest varies) {
  if (accesses.empty()) return Tests{};
  if (rejoined(atoms, accesses.front()->index) != accesses.front()->index) {
    std::deque<Access> copies;
    AccessList whole;
    for (const Access* access : accesses) {
      copies.emplace_back(*access).index = rejoined(atoms, access->index);
      whole.push_back(&copies.back());
    }
    if (std::optional<Tests> tests = proveOwners(atoms, whole, owners, varies); tests && tests->empty()) return tests;
  }
  const std::set<AtomId> parts = withDividedOwners(atoms, *accesses.front(), owners);
  std::optional<Tests> best;
  for (const FactUse use : {FactUse::Unmixed, FactUse::All, FactUse::None}) {
    const std::optional<Tests> tests = Proof(atoms, parts, varies).attempt(accesses, use);
    if (tests && tests->empty()) return tests;
    if (tests && (use != FactUse::None || !best)) best = tests;
  }
  return best;
}

}  // namespace adgen
