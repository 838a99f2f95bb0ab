// Takes a normalised kernel to one adjoint kernel.
#pragma once

#include "derive/helpers.h"

namespace adgen {

enum class Strategy : std::uint8_t {
  Plain,    // no transformation for speed
  Usual,    // those that keep the user's threads
  Product,  // see fast/contraction.h
  Box,      // see fast/box.h
  Rows,     // see fast/rows.h
};

// With `assumptions`, the kernel for launches that pass the tests that are added there. Without, one for any launch.
// Nothing if one of the last three strategies finds nothing to gain. Throws Refusal.
std::optional<AdjointKernel> deriveKernel(Kernel kernel, Strategy strategy, const Module& module,
                                          HelperAdjoints& helpers, Assumptions* assumptions);

}  // namespace adgen
