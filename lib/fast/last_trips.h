// A loop that runs only to fill its tapes has done that as its last trip begins.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Skips the inner loop that such a trip ends with.
void shortenLastTrips(Block& body);

}  // namespace adgen
