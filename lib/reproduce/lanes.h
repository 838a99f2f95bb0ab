// Lanes that combine their terms find each other by asking who is there, which depends on how they are scheduled. This
// has them follow the warp through its branches and loops instead, so that the data alone decides.
#pragma once

#include "tree/stmt.h"

namespace adgen {

void nameLanes(Block& body);

}  // namespace adgen
