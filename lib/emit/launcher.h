// The kernels of one `reverse` line, and the launcher that chooses between them.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// `takenNames` are those of the file's functions so far, which this adds to.
std::string printLauncher(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                          std::set<std::string>& takenNames);

}  // namespace adgen
