// What a launch touches, so that the runtime saves no more than that, and can tell slices of one buffer apart.
#pragma once

#include "tree/host.h"

namespace adgen {

// Gives the step's uses their bounds and overlaps, and the step its tests. `kernel` is its own, normalised.
void findFootprint(const Kernel& kernel, Step& step);

// Marks the uses that one of the step's launchers reads, or makes a copy of.
void findNeeds(const Kernel& kernel, const Adjoint& launcher, Step& step);

}  // namespace adgen
