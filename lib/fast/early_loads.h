// Gives unrolled loops their loads ahead of time, all at once.
//
// The compiler keeps a load behind the branches and the stores before it, so a thread would wait for memory on every
// trip. An element that several such loops use is also loaded only once.
#pragma once

#include "plan/arrays.h"

namespace adgen {

// Runs once the accumulations are placed.
void loadEarly(AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover);

}  // namespace adgen
