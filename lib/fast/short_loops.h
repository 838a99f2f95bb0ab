// Writes out the trips of a very short loop, so that later passes see each of its adds by itself.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Only loops that add to adjoints in memory, and keep no tape. Runs before the accumulations are placed.
void expandShortLoops(Block& body);

}  // namespace adgen
