// The last decisions about a kernel: how it covers the user's grid, and what else its launcher must test.
#pragma once

#include "plan/parameters.h"

namespace adgen {

// A kernel with a tape in the workspace or a sum over the grid runs only as many blocks as the GPU holds, each walking
// over many of the user's. That bounds the workspace and the number of atomics.
//
// With `mayStandStill`, a kernel whose work dwarfs its sums keeps the user's grid: in a walk, the compiler would hold
// all that the blocks have in common in registers.
void planWalk(AdjointKernel& adjoint, KernelParameters& parameters, bool mayStandStill);

// The proofs take integers at face value, so an unsigned parameter that the launcher reasons with must not be a
// negative number in disguise.
void requireSmallUnsigned(const AdjointKernel& usual, Assumptions& assumptions);

}  // namespace adgen
