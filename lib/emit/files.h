// Puts together the two generated files.
#pragma once

#include "tree/kernel.h"

namespace adgen {

struct OutputNames {
  std::string source;  // the user's file, from the output's folder
  std::string header;  // empty: put the header's text in the source
  std::vector<std::string> headerIncludes;
};

// The .cu file and its header. Throws Refusal if two launchers would have one name.
std::pair<std::string, std::string> emitFiles(const AdjointModule& module, const OutputNames& names);

}  // namespace adgen
