// Gives each thread of a box several neighbouring points, whose elements it moves 16 bytes at a time.
#pragma once

#include "fast/box.h"
#include "plan/arrays.h"

namespace adgen {

// Runs once the accumulations are placed. Returns the number of points a thread; 1 if the kernel doesn't suit it.
std::int64_t packAccesses(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays,
                          const Accesses& forward, Assumptions& assumptions);

}  // namespace adgen
