#include "analysis/exchanges.h"

#include <llvm/ADT/STLExtras.h>

namespace adgen {
namespace {

// Atomics are for elements that threads share, so another access beside them may see other threads' work half done.
void refuseReadsOfAtomicSums(const Prover& prover) {
  for (const auto& [array, accesses] : prover.accesses().byArray()) {
    const AccessList atomic = only(accesses, [](const Access& access) { return access.isAtomic(); });
    const AccessList plain = only(accesses, [&](const Access& access) {
      return !access.isAtomic() && llvm::any_of(atomic, [&](const Access* update) {
        return prover.accesses().phases().areConcurrent(update->phase, access.phase);
      });
    });
    if (!plain.empty() && !array->isShared() && array->scalarType()->isFloat())
      refuse(plain.front()->stmt->origin->location,
             quote(array->root->name) +
                 " is used here and also summed into by atomicAdd, with no barrier between, so threads may communicate "
                 "through it",
             "clear it before the launch, and read it in a later kernel");
  }
}

// `volatile` is how lanes passed values with no barrier, so with it the source can't be taken to be free of races.
void refuseVolatileExchanges(const Kernel& kernel, const Prover& prover) {
  for (const auto& [array, location] : kernel.volatileReads) {
    const AccessList& all = prover.accesses().of(array);
    for (const Access* store : only(all, [](const Access& access) { return access.writes(); }))
      for (const Access* load : only(all, [](const Access& access) { return !access.writes(); }))
        if (prover.accesses().phases().areConcurrent(store->phase, load->phase) &&
            !prover.isOwnedInPhase({store, load}))
          refuse(location,
                 quote(array->root->name) +
                     " is volatile, and one thread may read what another stores with no barrier between",
                 "load into a local, call __syncwarp(), store, and call __syncwarp() again");
  }
}

// The lowest byte that the access can touch.
std::optional<Polynomial> firstByteOf(const Access& access, const Prover& prover) {
  const std::optional<Polynomial> low = prover.extentOf({&access}).low;
  return low ? std::optional(*low * static_cast<std::int64_t>(access.ref->var->root->carvedBytes)) : std::nullopt;
}

// The adjoint gives each type of carved memory an array of its own, so a store through one never reaches another.
void refuseStoresAsOtherTypes(const Var& view, const Var& other, const Prover& prover) {
  const AccessList& own = prover.accesses().of(view);
  for (const Access* read : only(own, [](const Access& access) { return access.kind != Access::Kind::Store; })) {
    const AccessList stores = only(own, [&](const Access& access) {
      const bool mayPrecede =
          access.order < read->order || (!read->loops().empty() && access.isInside(*read->loops().front()));
      return access.kind == Access::Kind::Store && mayPrecede;
    });
    for (const Access* store : prover.accesses().of(other)) {
      if (!store->writes() || store->order > read->order || (!stores.empty() && stores.back()->order > store->order))
        continue;
      if (stores.empty() || (firstByteOf(*store, prover) && firstByteOf(*store, prover) == firstByteOf(*read, prover)))
        refuse(read->stmt->origin->location,
               quote(view->root->carvedFrom) + " is used as " + quote(view->scalarType()->name) +
                   " here, but was last stored as " + quote(other->scalarType()->name),
               "clear and store each part of it as the type that it is read as");
    }
  }
}

}  // namespace

void refuseHiddenExchanges(const Kernel& kernel, const Prover& prover) {
  refuseReadsOfAtomicSums(prover);
  refuseVolatileExchanges(kernel, prover);
  const auto arrays = llvm::make_first_range(prover.accesses().byArray());
  for (const Var& view : arrays)
    for (const Var& other : arrays)
      if (view != other && view->isShared() && other->isShared() && !view->root->carvedFrom.empty() &&
          view->root->carvedFrom == other->root->carvedFrom)
        refuseStoresAsOtherTypes(view, other, prover);
}

}  // namespace adgen
