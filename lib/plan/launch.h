// The last decisions about a kernel: how it covers the user's grid, and which loops nvcc should unroll.
#pragma once

#include "plan/parameters.h"

namespace adgen {

// A kernel with a tape in the workspace or a sum over the grid runs only as many blocks as the GPU holds, each walking
// over many of the user's. That bounds the workspace and the number of atomics.
void planWalk(AdjointKernel& adjoint, KernelParameters& parameters);

// Refuses what a __device__ function's adjoint can't do: use a workspace, or wait for threads that may not call it.
void refuseLauncherWork(const Kernel& function, const AdjointKernel& adjoint, const KernelParameters& parameters);

// The proofs take integers at face value, so an unsigned parameter that the launcher reasons with must not be a
// negative number in disguise.
void requireSmallUnsigned(const AdjointKernel& usual, Assumptions& assumptions);

// Unrolls short loops that index local arrays, which can then stay in registers.
void unrollOverLocalArrays(Block& body);

// Refuses a call that the adjoint turned out to need and can't make again.
void refuseUnrepeatableCalls(const Block& body);

}  // namespace adgen
