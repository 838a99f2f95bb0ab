// For a loop whose trips may run in any order, and in which all lanes add to the same elements: see
// templates/runtime/ring.cuh.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "fast/warp_loops.h"

namespace adgen {

constexpr std::int64_t kRingTrips = 32;

// `loop` has its adds redirected. `asItWas` makes the trips that a ring can't take, which `finish` may rewrite.
Block runInRing(Stmt loop, const SharedAdds& adds, Stmt asItWas, llvm::function_ref<Block(Stmt)> finish);

}  // namespace adgen
