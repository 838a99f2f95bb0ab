// Where the lanes of a warp add to the same elements, has them combine their terms first.
//
// Which lanes those are is found at run time, by comparing what the addresses are made of. The analysis here only
// decides where that is worth trying.
#pragma once

#include "plan/arrays.h"

namespace adgen {

// Runs once the accumulations are placed.
void sumOverWarps(AdjointKernel& adjoint, const ArrayPlan& arrays);

}  // namespace adgen
