// Stores at periodic neighbours, as in a lattice's streaming step, meet each element once if no coordinate ends up
// outside its period. The offsets often come from a table on the device, so that is where this is tested.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// Adds the tests where they let adgen prove that an output's elements are stored once.
void checkWraps(Kernel& kernel);

// Gives the tests that are left in the finished adjoint a place for their outcome.
void collectWrapTests(AdjointKernel& adjoint);

}  // namespace adgen
