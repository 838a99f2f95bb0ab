// Rows often fill their capacity exactly. A second instance of the kernel then does without the guards of their trips,
// which cost a register or an instruction each.
#pragma once

#include "plan/parameters.h"

namespace adgen {

// For an adjoint with a Capacity. Runs once its loops have their final shape.
void spareGuardsOfFullRows(const Kernel& kernel, AdjointKernel& adjoint, KernelParameters& parameters);

}  // namespace adgen
