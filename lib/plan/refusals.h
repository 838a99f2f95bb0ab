// What can be refused only once it is known what the adjoint needs.
#pragma once

#include "plan/parameters.h"

namespace adgen {

// Refuses what a __device__ function's adjoint can't do: use a workspace, or wait for threads that may not call it.
void refuseLauncherWork(const Kernel& function, const AdjointKernel& adjoint, const KernelParameters& parameters);

// Refuses a call that the adjoint turned out to need and can't make again, or that a tangent can't spell.
void refuseUnrepeatableCalls(const Block& body, Mode mode);

}  // namespace adgen
