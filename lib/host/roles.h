// Compares the roles of a host function's arguments with what it does, or infers them from it.
#pragma once

#include "analysis/activity.h"
#include "host/flows.h"
#include "tree/host.h"

namespace adgen {

// Null for a region that is none.
const Argument* argumentOf(const Kernel& function, const Region& region);

// Refuses a store to memory that the derivative couldn't put back.
void refuseStoresOutside(const Kernel& function);

// Completes the signature's arguments. Refuses a role that the function contradicts, and a missing size.
void settleHostRoles(Kernel& function, const KernelOf& kernelOf);

ActivityQuestion hostQuestionFor(const Kernel& function);

// Refuses unless the runtime can tell where each of the regions ends, as it must to give it a derivative.
void requireSizes(const Kernel& function, const std::vector<RegionPtr>& regions, const Location& at);

}  // namespace adgen
