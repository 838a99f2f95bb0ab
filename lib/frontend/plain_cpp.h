// Asks Clang whether a text is sound C++, with no CUDA.
#pragma once

#include <optional>
#include <string>

#include "support/compiler_options.h"

namespace adgen {

struct CppError {
  std::string message;
  std::string line, word;  // where it stands
};

std::optional<CppError> firstErrorIn(const std::string& code, const CompilerOptions& options);

}  // namespace adgen
