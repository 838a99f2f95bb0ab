// Atomic adds to two or four neighbouring floats become one, which newer GPUs make in one instruction.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Runs once the accumulations are placed.
void joinAtomics(Block& body);

}  // namespace adgen
