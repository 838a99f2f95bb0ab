// Spells a function's statements, and gives its locals their final names. Layout is left to clang-format.
#pragma once

#include <set>
#include <string>

#include <llvm/ADT/StringRef.h>
#include "tree/kernel.h"

namespace adgen {

// `parameters` are names that locals must avoid, as are the macros.
std::string printBody(const AdjointKernel& kernel, const std::set<std::string>& parameters,
                      const std::set<std::string>& macroNames, bool endsFunction = true);

// Whether printed code uses this name, other than as a member or in a string.
bool mentionsWord(llvm::StringRef text, llvm::StringRef word);

// Text from the user, made safe to stand in a // comment.
std::string inComment(const std::string& text);

}  // namespace adgen
