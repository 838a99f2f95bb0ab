// What it takes for a copy of a declaration to link beside its original.
#pragma once

#include "frontend/clang/excerpt_text.h"

namespace adgen {

// Refuses a variable whose value the program can change, since the copy would not follow.
void refuseSharedState(const ParsedFile& file, const Reach& reach);

// The `static` or `inline` that keeps the item's definitions from clashing. `provided` are as for TextCopier.
std::vector<Edit> privatize(const ParsedFile& file, const Item& item, const FileSet& provided);

}  // namespace adgen
