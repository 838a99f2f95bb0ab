// Takes a normalised kernel or __device__ function to its tangent.
#pragma once

#include "derive/helpers.h"
#include "tree/kernel.h"

namespace adgen {

// There is a second path only if the first needs more shared memory than a launch may find, or a proof that carved
// memory lies apart. Throws Refusal.
std::vector<Path> deriveTangent(Kernel kernel, const Module& module, HelperAdjoints& helpers);

}  // namespace adgen
