// Keeps a thread's part of a row in registers.
//
// Normalisations and their kin go over a row several times, each thread taking every so many elements. If that makes
// few trips, the loops are unrolled. Then an element is loaded once for all of them, its adjoint is summed in a
// register and stored once, and that of a weight which every row uses is summed over all the rows that a block takes.
#pragma once

#include "plan/arrays.h"

namespace adgen {

// A quick look for a loop that threads share out.
bool mayHoldRows(const Kernel& kernel);

// Runs before the accumulations are placed, and gives the kernel a Capacity. False if it would save no adds.
bool holdRows(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, KernelParameters& parameters);

}  // namespace adgen
