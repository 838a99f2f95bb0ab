// Respells a kernel's integers so that the analyses can follow them. It runs ahead of every path but the general one.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// The result is the same kernel, for launches that pass the tests that are added to `assumptions`.
Kernel withPlainIndices(Kernel kernel, Assumptions& assumptions);

}  // namespace adgen
