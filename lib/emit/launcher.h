// The kernels of one `reverse` line, and the launcher that chooses between them.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// How host code spells a parameter, or a part of the configuration that is called `launch`.
std::string launchName(const Var& var, const std::string& launch);

struct PrintedLauncher {
  std::string text;
  std::string dispatchName;  // of the function that chooses a kernel, which is all that an internal launcher has
};

// `takenNames` are those of the file's functions so far, which this adds to.
PrintedLauncher printLauncher(const Adjoint& adjoint, const std::set<std::string>& macroNames,
                              std::set<std::string>& takenNames);

}  // namespace adgen
