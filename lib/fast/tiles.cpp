// Finds the thread that filled the element of a tile that another reads.
//
// The store's index is a number whose digits differ from thread to thread. The load's index is cut into digits with
// the same strides, and those values are put in. Some thread must have them, and if several do they store the same
// value, since the source is free of races.
#include "fast/tiles.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"

namespace adgen {
namespace {

class TileMatcher {
 public:
  TileMatcher(const Access& store, const Facts& known, const Accesses& accesses)
      : store_(store), known_(known), accesses_(accesses), atoms_(accesses.atoms()) {}

  // `used` holds all that will be translated.
  bool match(const Access& load, const Facts& used) {
    findDigits(used);
    return matchDigits(load);
  }

  // With the whole index as one digit, as when a block of two dimensions fills a list.
  bool matchWhole(const Access& load) {
    const std::optional<LinearForm> form = linearIn(store_.index, [&](AtomId id) { return !atoms_[id].isCommon; });
    if (!form) return false;
    digits_ = {{store_.index - form->base}};
    return matchDigits(load);
  }

  // The value that the filling thread had, as the reader can tell it.
  std::optional<Polynomial> translate(Polynomial value) const {
    Polynomial put;
    for (const Digit& digit : digits_)
      if (digit.value) put = put + takeOut(value, digit.form) * *digit.value;
    return isCommon(value) ? std::optional(value + put) : std::nullopt;
  }

  bool allHold(const Facts& whenStored) const {
    return llvm::all_of(whenStored, [&](const Polynomial& fact) {
      const std::optional<Polynomial> translated = translate(fact);
      return translated && holds(*translated);
    });
  }

 private:
  bool holds(const Polynomial& fact) const {
    if (llvm::is_contained(known_, fact)) return true;
    const std::optional<Polynomial> least = atoms_.rangeOf(fact, {}).low;
    return least && atoms_.requireAtMost(0, *least);
  }

  struct Digit {
    Polynomial form;
    std::int64_t divisor = 0;  // if the index holds it as its quotient and remainder, which are digits too
    Polynomial quotient, remainder;
    std::optional<Polynomial> value;
  };

  bool matchDigits(const Access& load) {
    Polynomial rest = store_.index;
    std::map<std::int64_t, Digit*, std::greater<>> byStride;
    for (Digit& digit : digits_) {
      const Polynomial stride = takeOut(rest, digit.form);
      if (digit.divisor != 0) rest = rest + stride * (digit.quotient * digit.divisor + digit.remainder);
      if (digit.divisor != 0 || stride.isZero()) continue;
      if (stride.constant().value_or(0) <= 0 || !byStride.emplace(stride.constant().value(), &digit).second)
        return false;
    }
    if (!isCommon(rest)) return false;
    const Polynomial offset = load.index - rest;
    for (const auto& [monomial, coefficient] : offset.terms()) {
      const auto place = llvm::find_if(byStride, [&](const auto& entry) { return coefficient % entry.first == 0; });
      if (place == byStride.end()) return false;
      place->second->value = place->second->value.value_or(0) + Polynomial::term(monomial, coefficient / place->first);
    }
    for (const auto& [stride, digit] : byStride) digit->value = digit->value.value_or(0);
    for (Digit& digit : digits_)
      if (digit.divisor != 0 && !join(digit)) return false;
    return areAllTaken();
  }

  bool isCommon(const Polynomial& value) const {
    return llvm::all_of(value.atoms(), [&](AtomId id) { return atoms_[id].isCommon; });
  }

  // Subtracts the multiple of `form` that removes its first atom, and returns the factor.
  Polynomial takeOut(Polynomial& value, const Polynomial& form) const {
    const auto unit =
        llvm::find_if(form.terms(), [](const auto& term) { return term.first.size() == 1 && term.second == 1; });
    if (unit == form.terms().end()) return 0;
    std::optional<LinearForm> linear = linearIn(value, [&](AtomId id) { return id == unit->first.front(); });
    Polynomial factor = linear ? linear->coefficients[unit->first.front()] : 0;
    if (!isCommon(factor)) return 0;
    value = value - factor * form;
    return factor;
  }

  // Dividends first, then their parts, the counters of loops that fill the tile, and the thread's position.
  void findDigits(const Facts& used) {
    std::set<AtomId> mentioned;
    for (const Polynomial& value : used) mentioned.merge(value.atoms());
    std::vector<Digit> parts;
    for (const AtomId quotient : mentioned)
      for (const AtomId remainder : mentioned) {
        const Atom &q = atoms_[quotient], &r = atoms_[remainder];
        if (q.isCommon || !q.node || !r.node || !q.node->is(Op::Divide) || !r.node->is(Op::Remainder) ||
            q.operands != r.operands || q.operands[1].constant().value_or(0) <= 0)
          continue;
        digits_.push_back(
            {q.operands[0], q.operands[1].constant().value(), Atoms::valueOf(quotient), Atoms::valueOf(remainder)});
        parts.insert(parts.end(), {{Atoms::valueOf(quotient)}, {Atoms::valueOf(remainder)}});
      }
    llvm::append_range(digits_, parts);
    for (const Stmt* loop : store_.loops())
      if (!holdsBarrier(*loop)) digits_.push_back({accesses_.factsOf(*loop).counter});
    for (unsigned axis = 0; axis < kAxes; ++axis)
      digits_.push_back({Atoms::valueOf(Atoms::idOf(Builtin::ThreadIdx, axis))});
  }

  bool isBelow(const Polynomial& value, const std::optional<Polynomial>& count) const {
    const Range range = atoms_.rangeOf(value, {});
    const Range guarded = atoms_.rangeOf(value, known_);
    const std::optional<Polynomial> high = range.high && range.high->constant() ? range.high : guarded.high;
    return range.low && atoms_.isNeverNegative(*range.low) &&
           (!count || (high && atoms_.requireAtMost(*high + 1, *count)));
  }

  bool join(Digit& whole) {
    const auto quotient = std::ranges::find(digits_, whole.quotient, &Digit::form)->value,
               remainder = std::ranges::find(digits_, whole.remainder, &Digit::form)->value;
    if (!quotient || !remainder || !isBelow(*remainder, whole.divisor)) return false;
    whole.value = *quotient * whole.divisor + *remainder;
    return true;
  }

  // Whether some thread, on some trip, has all the values at once. The guards of a trip are tested apart.
  bool areAllTaken() const {
    std::set<AtomId> taken;
    for (const Digit& digit : digits_) {
      const bool isPart = llvm::any_of(digits_, [&](const Digit& whole) {
        return whole.divisor != 0 && (whole.quotient == digit.form || whole.remainder == digit.form);
      });
      if (!digit.value || isPart) continue;
      std::optional<LinearForm> form = linearIn(digit.form, [&](AtomId id) { return !atoms_[id].host; });
      if (!form || !form->base.isZero()) return false;
      std::optional<Polynomial> count = 1;  // the form takes every value below it
      for (const auto& [id, stride] : form->coefficients) {
        if (!count || !taken.insert(id).second || !atoms_.requireEqual(*count, stride)) return false;
        if (id < kAxes)
          count = stride * Atoms::valueOf(Atoms::idOf(Builtin::BlockDim, id));
        else if (isFillTrip(id))
          count.reset();
        else
          return false;
      }
      if (*digit.value != digit.form && !isBelow(*digit.value, count)) return false;
    }
    return true;
  }

  bool isFillTrip(AtomId id) const {
    return llvm::any_of(store_.loops(), [&](const Stmt* loop) {
      return !holdsBarrier(*loop) && !loop->as<Loop>()->condition &&
             accesses_.factsOf(*loop).trip == Atoms::valueOf(id);
    });
  }

  const Access& store_;
  const Facts& known_;
  const Accesses& accesses_;
  Atoms& atoms_;
  std::vector<Digit> digits_;
};

// One store, or one in each arm of a branch.
bool areAlternatives(const AccessList& stores) {
  if (llvm::any_of(stores, [&](const Access* store) {
        return store->kind != Access::Kind::Store || store->index != stores.front()->index;
      }))
    return false;
  return stores.size() == 1 ||
         (stores.size() == 2 && stores[0]->around.back().owner == stores[1]->around.back().owner &&
          stores[0]->around.back().block != stores[1]->around.back().block);
}

bool comeBefore(const AccessList& stores, const Access& load, const Accesses& accesses) {
  return llvm::all_of(stores, [&](const Access* store) {
    const auto isElsewhere = [&](const Nesting& nesting) {
      return nesting.owner && holdsBarrier(*nesting.owner) && !llvm::is_contained(load.around, nesting);
    };
    return store->order < load.order && llvm::none_of(store->around, isElsewhere) &&
           !accesses.phases().areConcurrent(store->phase, load.phase);
  });
}

Facts factsAtBoth(const AccessList& stores) {
  return without(stores.front()->facts, without(stores.front()->facts, stores.back()->facts));
}

// What holds at both stores, and not throughout the block that all threads run together.
Facts whenAnyIsMade(const AccessList& stores, const Accesses& accesses) {
  const Access& first = *stores.front();
  const auto own = llvm::find_if(first.around,
                                 [](const Nesting& nesting) { return nesting.owner && !holdsBarrier(*nesting.owner); });
  if (own == first.around.end()) return {};
  return without(factsAtBoth(stores), accesses.factsAt(*own->owner));
}

}  // namespace

bool isRefilled(const Var& tile, const Accesses& accesses) {
  const AccessList& all = accesses.of(tile);
  const AccessList stores = only(all, std::mem_fn(&Access::writes));
  if (stores.empty()) return false;
  const auto waits = [](const Stmt* loop) { return holdsBarrier(*loop); };
  if (llvm::none_of(stores.front()->loops(), waits) || !areAlternatives(stores)) return false;
  const Facts whenStored = whenAnyIsMade(stores, accesses);
  return llvm::all_of(all, [&](const Access* load) {
    if (load->writes()) return true;
    if (!comeBefore(stores, *load, accesses)) return false;
    TileMatcher whole(*stores.front(), load->facts, accesses), parts = whole;
    Facts used = whenStored;
    used.push_back(stores.front()->index);
    return (whole.matchWhole(*load) && whole.allHold(whenStored)) ||
           (parts.match(*load, used) && parts.allHold(whenStored));
  });
}

std::optional<Factor> throughTile(const Factor& filled, const AccessList& stores, const Access& load,
                                  const Facts& known, const Accesses& accesses) {
  const Access& store = *stores.front();
  if (!areAlternatives(stores) || !comeBefore(stores, load, accesses)) return std::nullopt;
  Facts used = filled.guards;
  used.insert(used.end(), {filled.index, store.index});
  TileMatcher matcher(store, known, accesses);
  if (!matcher.match(load, used) || !matcher.allHold(whenAnyIsMade(stores, accesses))) return std::nullopt;

  const std::optional<Polynomial> index = matcher.translate(filled.index);
  if (!index) return std::nullopt;
  Factor read{filled.array, *index, {}};
  for (const Polynomial& guard : without(filled.guards, factsAtBoth(stores))) {
    const std::optional<Polynomial> translated = matcher.translate(guard);
    if (!translated) return std::nullopt;
    read.guards.push_back(*translated);
  }
  return read;
}

}  // namespace adgen
