// Decides which loops nvcc should unroll.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Unrolls short loops that index local arrays, which can then stay in registers.
void unrollOverLocalArrays(Block& body);

}  // namespace adgen
