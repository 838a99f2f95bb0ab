// A copy of just the declarations that are reached, as the user wrote them, which compiles by itself.
#pragma once

#include "frontend/clang/parsed_file.h"

namespace adgen {

// Adds to `reach` whatever else the copied text turns out to need.
// Throws Refusal if a private copy of something can't be made.
std::string excerptOf(const ParsedFile& file, Reach& reach, Excerpt kind);

}  // namespace adgen
