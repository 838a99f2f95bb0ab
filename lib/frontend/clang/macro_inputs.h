// Finds the macros from outside the source that decide what reached code means.
#pragma once

#include "frontend/clang/parsed_file.h"
#include "support/macro_guard.h"

namespace adgen {

MacroGuard macroInputsOf(const ParsedFile& file, const Reach& reach);

}  // namespace adgen
