// Puts together the two generated files.
#pragma once

#include "support/macro_guard.h"
#include "tree/kernel.h"

namespace adgen {

struct OutputNames {
  std::string source;  // the user's file, from the output's folder
  std::string header;  // empty: put the header's text in the source
  std::vector<std::string> headerIncludes;
};

// The .cu file, which holds `privateCopy` or else includes the source, and its header. Its banner repeats `warning`.
// Throws Refusal if two launchers would have one name.
std::pair<std::string, std::string> emitFiles(const AdjointModule& module, const OutputNames& names,
                                              const MacroGuard& macros, const std::string& warning,
                                              const std::optional<std::string>& privateCopy);

}  // namespace adgen
