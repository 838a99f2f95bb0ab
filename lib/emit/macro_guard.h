// Prints the lines that stop compilation under other macros than those an adjoint was derived under.
#pragma once

#include "support/macro_guard.h"

namespace adgen {

// Each is empty if it has nothing to test.
struct GuardText {
  std::string beforeSource, afterSource;
};

// Without the source, which may define macros too, everything is tested first.
// `sourcePath` leads from the output's folder.
GuardText printGuard(const MacroGuard& guard, const std::string& sourcePath, bool includesSource);

}  // namespace adgen
