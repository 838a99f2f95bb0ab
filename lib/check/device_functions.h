// A __device__ function is checked through a kernel in which every thread calls it.
#pragma once

#include "pipeline/generate.h"

namespace adgen::checking {

// Adds such a kernel and its launcher for each __device__ function, and puts their signature in place of its own.
// Each thread has its own result, references and active values, which `let` and `fill` set like arrays.
Generated withCallingKernels(Generated generated);

}  // namespace adgen::checking
