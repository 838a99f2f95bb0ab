// Lays out a kernel's static shared arrays for fewer and cheaper accesses.
#pragma once

#include "plan/parameters.h"

namespace adgen {

// Runs once shared memory is placed. Arrays that are read together become an array of records, which wide loads fetch.
// The rest, if they are many, become members of one struct, which takes one address register.
void layOutSharedArrays(AdjointKernel& adjoint, KernelParameters& parameters);

}  // namespace adgen
