// Reads a value back from a `saved` output, where that spares the loop that computes it.
//
// Anywhere else the load would cost more than the arithmetic.
#pragma once

#include "analysis/prover.h"

namespace adgen {

// The `saved` arrays that are only stored to, at places on which the adjoint and the forward kernel are sure to agree.
VarSet readableOutputs(const Kernel& kernel, const Accesses& table);

// The body is as reversal left it, with the stores to `outputs` marked. An array of `costly` counts as a loop.
void readSavedOutputs(AdjointKernel& adjoint, const VarSet& outputs, const VarSet& costly, const Prover& prover);

}  // namespace adgen
