// Adjoints that device code calls.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// Of a __device__ function with a `reverse` line.
std::string printDeviceFunction(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                                std::set<std::string>& takenNames);

// Of a helper that such a function or a kernel calls.
std::string printHelper(const AdjointHelper& helper, const std::set<std::string>& macroNames);

}  // namespace adgen
