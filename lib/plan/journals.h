// Makes stores to working copies undoable, where the adjoint needs what they overwrote.
#pragma once

#include "plan/arrays.h"
#include "plan/tapes.h"

namespace adgen {

// Reversal copies and restores a working copy as a whole, like any variable. Here each such copy becomes a mark in the
// thread's journal of stores, and each restore undoes the stores since the mark. Tapes of marks are renamed in `saves`.
// Where nothing bounds the stores, a mark saves the thread's footprint instead: the elements that it has stored to.
// Throws Refusal if nothing bounds that either.
void keepJournals(AdjointKernel& adjoint, const Kernel& kernel, const ArrayPlan& arrays, const Prover& prover,
                  const TapePlanner& tapes, VarMap<const Stmt*>& saves, KernelParameters& parameters);

}  // namespace adgen
