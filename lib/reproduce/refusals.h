// What --reproducible can't vouch for. Each throws Refusal.
#pragma once

#include <functional>

#include "tree/host.h"

namespace adgen {

// For a derivative's body, where all that is left of the source is needed.
void refuseVaryingValues(const Block& body);
// A __device__ function has no workspace in which to add up what its callers share.
void refuseAtomicsForCaller(const Block& body);
// A sum by atomics may vary, as long as it only goes to the caller: no derivative depends on it then.
void refuseVaryingHostWork(const Block& body, const std::function<const Kernel&(const Operation&)>& kernelOf);

}  // namespace adgen
