// Lets a warp whose seeds are all zero, as under a masked loss, skip its loops: forwards and back.
#pragma once

#include "plan/arrays.h"

namespace adgen {

// Runs before the accumulations are placed. It applies if a thread has a few seeds, all read in one block, and that
// block does nothing but add to gradients.
void skipZeroSeeds(AdjointKernel& adjoint, const ArrayPlan& arrays);

}  // namespace adgen
