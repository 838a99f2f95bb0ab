// Tells whether a function that adgen can't import may still be called again, unread.
#pragma once

#include <clang/AST/Decl.h>

#include "frontend/clang/source_errors.h"

namespace adgen {

// Whether the result depends on the arguments and constants alone, and the call changes nothing outside it.
bool isPure(const clang::FunctionDecl& function, const SourceErrors& errors);

}  // namespace adgen
