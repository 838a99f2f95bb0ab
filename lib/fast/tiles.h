// Tiles: shared arrays that a block fills on each trip of a loop, and reads after a barrier.
//
// These proofs may add tests of the block's shape to the assumptions that `accesses` was made with.
#pragma once

#include "analysis/accesses.h"

namespace adgen {

// An element of an array that the kernel doesn't change, where the guards hold, and zero where they don't.
struct Factor {
  Var array;
  Polynomial index;
  Facts guards;
};

// Whether every load sees a store of its own trip, so that what the tile held before that is never needed.
bool isRefilled(const Var& tile, const Accesses& accesses);

// `filled`, which a thread puts in a tile with one of its `stores`, as `load` gets it where `known` holds.
std::optional<Factor> throughTile(const Factor& filled, const AccessList& stores, const Access& load,
                                  const Facts& known, const Accesses& accesses);

}  // namespace adgen
