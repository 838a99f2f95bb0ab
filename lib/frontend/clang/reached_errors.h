// Decides which of Clang's errors matter to the kernels.
#pragma once

#include "frontend/clang/parsed_file.h"

namespace adgen {

// Refuses an error in what is reached, and a broken declaration that reached code might otherwise have used.
void refuseReachedErrors(const ParsedFile& file, const Reach& reach);

// For an annotation that finds nothing to annotate: refuses the errors, if any, that may have cost Clang its subject.
void refuseLostDeclaration(const ParsedFile& file, const Location& annotation);

}  // namespace adgen
