// Reversal puts a barrier wherever one could be needed. This keeps those that are.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Removes each barrier that separates no two accesses to one of the `exchanged` arrays, unless both only read.
void removeIdleBarriers(Block& body, const VarSet& exchanged);

}  // namespace adgen
