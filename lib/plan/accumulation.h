// Replaces each Accumulate and Consume by the cheapest form that is proved right.
#pragma once

#include "plan/arrays.h"

namespace adgen {

// With `assumptions`, plain accesses may be chosen under tests that are added there. Without, all are atomic.
void placeAccumulations(Block& body, const ArrayPlan& arrays, const Prover& prover, Assumptions* assumptions,
                        bool isDeviceFunction);

}  // namespace adgen
