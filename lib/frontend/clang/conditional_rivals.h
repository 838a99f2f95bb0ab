// Finds the text outside reached code whose presence or absence could change what that code's names mean.
#pragma once

#include "frontend/clang/parsed_file.h"

namespace adgen {

// Skipped overloads and specialisations, using-directives, and skipped #include lines that may bring in one of these
// or a macro named like one of `words`.
std::vector<Span> conditionalRivals(const ParsedFile& file, const Reach& reach, const llvm::StringSet<>& words);

}  // namespace adgen
