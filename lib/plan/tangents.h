// Decides where the tangent of each array and active parameter lives.
#pragma once

#include "analysis/activity.h"
#include "analysis/prover.h"
#include "plan/parameters.h"
#include "tree/walk.h"

namespace adgen {

struct TangentPlan {
  Substitution tangents, isPassed;  // as in ForwardInputs
};

// Throws Refusal if an array needs room for its tangent, and has no size.
TangentPlan planTangents(const Kernel& kernel, const Prover& prover, const Activity& activity,
                         KernelParameters& parameters);

// A tangent needs up to twice the registers of its kernel, yet must launch with any block. So a large one gets a second
// instance, for small blocks, which may use all the registers that it likes.
void spareRegisters(AdjointKernel& tangent, KernelParameters& parameters);

}  // namespace adgen
