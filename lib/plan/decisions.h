// Notes what became of each of the source's variables.
#pragma once

#include "analysis/activity.h"
#include "tree/kernel.h"
#include "tree/walk.h"

namespace adgen {

// `derivative` still has its tapes unplaced. `workingCopies` are by primal.
std::vector<VariableDecision> decisionsOn(const Kernel& kernel, const Activity& activity, const Block& derivative,
                                          const Substitution& workingCopies = {});

}  // namespace adgen
