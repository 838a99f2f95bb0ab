// Adds up contributions to one element in registers, so that memory sees few of them.
#pragma once

#include "plan/arrays.h"

namespace adgen {

// For an input's element that is the same in every thread, or a small table that all threads go through alike: each
// thread keeps a running sum over all its work, and each block adds one total at the end.
void sumOverGrid(AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover);

// For an element that a thread adds to several times, or on every trip of a loop: one add, after the last.
void sumWithinThread(Block& body, const ArrayPlan& arrays);

}  // namespace adgen
