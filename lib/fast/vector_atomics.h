// Atomic adds to all the members of one float2 or float4 become one, which newer GPUs make in one instruction.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Runs once the accumulations are placed.
void joinAtomics(Block& body);

}  // namespace adgen
