// Makes an adjoint's bits independent of the order in which its threads run. That order can show in four ways:
//
//   atomics add their terms in any order           sums.cpp adds them exactly
//   lanes sum with those that happen to be there   lanes.cpp names the lanes
//   the first of two writers gets the adjoint      writers.cpp stops the kernel if there are two
//   the source's own results may vary              refusals.cpp refuses them
#pragma once

#include "plan/arrays.h"

namespace adgen {

// Runs after every pass that makes or combines atomics, and before shared arrays are given their place. Throws Refusal.
void makeReproducible(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover,
                      KernelParameters& parameters);

// A tangent has no atomics but the source's. `tangents` are by primal.
void makeTangentReproducible(const Kernel& kernel, AdjointKernel& tangent, const Substitution& tangents,
                             Assumptions* assumptions, KernelParameters& parameters);

}  // namespace adgen
