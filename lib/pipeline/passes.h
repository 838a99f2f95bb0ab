// The passes, in order.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// Throws Refusal.
AdjointModule differentiate(Module module, bool fastPaths);

}  // namespace adgen
