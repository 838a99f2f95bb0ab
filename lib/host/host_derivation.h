// Takes a host function to its derivative.
//
// Both modes get the function's own code, with the tangent of each number beside it and each piece of work handed to
// the runtime together with its derivative. In forward mode the runtime does that work at once. In reverse mode the
// tangents are linear forms, and the runtime lists the work and then goes back over it: only then is it known which
// buffers the pointers name, and how many steps there are to checkpoint.
#pragma once

#include "derive/helpers.h"
#include "host/steps.h"

namespace adgen {

// `function` is normalised. Throws Refusal.
Adjoint deriveHostFunction(Kernel function, HelperAdjoints& helpers, Steps& steps);

}  // namespace adgen
