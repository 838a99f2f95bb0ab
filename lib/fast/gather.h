// Turns a stencil's scatter into a gather.
//
// A point adds to the adjoints of its neighbours. Instead, it works out what each neighbour would add to it, from a
// copy of the body that is cut down to that one term, and changes its own element once.
#pragma once

#include "fast/box.h"
#include "plan/arrays.h"

namespace adgen {

// Runs before the accumulations are placed. The box may grow by the stencil's reach. False if there is no stencil.
bool gatherStencils(Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, KernelParameters& parameters,
                    Assumptions& assumptions);

}  // namespace adgen
