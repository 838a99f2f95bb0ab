// Refuses the ways in which threads pass values that an adjoint can't follow.
#pragma once

#include "analysis/prover.h"

namespace adgen {

void refuseHiddenExchanges(const Kernel& kernel, const Prover& prover);

}  // namespace adgen
