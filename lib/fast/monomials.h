// Reverse mode hands an adjoint down one factor at a time. Multiplied out, the chains often share most of their work.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// Regroups the products of adjoints in a straight run of code, if that leaves fewer multiplications. It may form zero
// times infinity where the original didn't, so it is for code whose NaNs are caught.
void regroupProducts(Block& block);

}  // namespace adgen
