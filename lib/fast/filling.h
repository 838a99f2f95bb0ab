// An `overwrite` adjoint needn't be cleared first if the kernel assigns every element.
#pragma once

#include "fast/box.h"
#include "plan/arrays.h"

namespace adgen {

// Whether the index meets each element of an `overwrite` adjoint once as its digits go through their ranges, for
// launches that pass the tests that are added. If so the launcher won't clear it, and the caller must assign them all.
bool claimFilling(const Var& adjoint, const AdjointArray& array, const Affine& index, const std::vector<Range>& ranges,
                  const Atoms& atoms, AdjointKernel& kernel, Assumptions& assumptions);

// Does so for each plain add that is sure to meet every element once. Runs once the accumulations are placed.
void assignOverwritten(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, Assumptions& assumptions);

}  // namespace adgen
