#include "analysis/store_counts.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"

namespace adgen {
namespace {

bool isLoop(const Nesting& nesting) { return nesting.owner && nesting.owner->as<Loop>(); }

}  // namespace

StoreCounts::StoreCounts(const AccessList& stores, const std::vector<const Stmt*>& marked, const Accesses& accesses)
    : accesses_(accesses) {
  const AccessList undone = only(stores, [&](const Access& store) {
    return llvm::any_of(marked, [&](const Stmt* stmt) { return store.stmt == stmt || store.isInside(*stmt); });
  });
  outside_ = undone.front()->around;
  for (const Access* store : undone) outside_.erase(std::ranges::mismatch(outside_, store->around).in1, outside_.end());
  outside_.erase(
      llvm::find_if(outside_, [&](const Nesting& nesting) { return llvm::is_contained(marked, nesting.owner); }),
      outside_.end());
  // A snapshot takes care of what the block does to a shared array after a thread's own loop.
  const bool isAlone =
      stores.front()->ref->var->isShared() && (!outside_.back().owner || holdsBarrier(*outside_.back().owner));
  stores_ = only(isAlone ? undone : stores, [&](const Access& store) {
    return store.order >= undone.front()->order && llvm::is_contained(store.around, outside_.back());
  });
}

std::optional<Polynomial> StoreCounts::mostStores() const {
  Polynomial total;
  for (const Access* store : stores_) {
    Polynomial count = 1;
    for (const Nesting& nesting : llvm::make_filter_range(llvm::drop_begin(store->around, outside_.size()), isLoop)) {
      const std::optional<Polynomial>& trips = accesses_.factsOf(*nesting.owner).mostTrips;
      if (!trips) return std::nullopt;
      count = count * accesses_.atoms().greatest(*trips, 0);
    }
    total = total + count;
  }
  return total;
}

std::optional<Polynomial> StoreCounts::mostElements() const {
  Atoms& atoms = accesses_.atoms();
  const auto depth = static_cast<unsigned>(llvm::count_if(outside_, isLoop));
  Polynomial total;
  for (const Access* store : stores_) {
    const std::optional<Decomposition> index =
        atoms.decompose(store->index, store->facts, [&](AtomId id) { return atoms[id].depth > depth; });
    if (!index) return std::nullopt;
    Polynomial count = 1;
    for (const Digit& digit : index->digits) {
      if (!digit.range.count()) return std::nullopt;
      count = count * atoms.greatest(*digit.range.count(), 0);
    }
    total = total + count;
  }
  return total;
}

}  // namespace adgen
