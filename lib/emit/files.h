// Puts together the generated files.
#pragma once

#include "support/macro_guard.h"
#include "support/platform.h"
#include "tree/kernel.h"

namespace adgen {

struct OutputNames {
  std::string source;  // the user's file, from the output's folder
  std::string header;  // empty: put the header's text in the source
  std::vector<std::string> headerIncludes;
};

struct OutputStyle {
  MacroGuard macros;
  std::string warning;                 // for the banner to repeat
  std::optional<std::string> copy;     // of what is needed of the source; with none, the source is included
  Platform platform = Platform::Cuda;  // any other needs a copy
  bool hasCInterface = false;
};

struct Files {
  std::string source, header, cHeader;
};

// Throws Refusal if two launchers would have one name.
Files emitFiles(const AdjointModule& module, const OutputNames& names, const OutputStyle& style);

}  // namespace adgen
