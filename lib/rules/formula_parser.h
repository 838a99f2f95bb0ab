// Parses the CUDA expression that a rule gives as a partial derivative.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "rules/rules.h"

namespace adgen {

// `locate` turns an offset in `text` into a place in the rule file. Throws Refusal for a malformed formula.
Formula parseFormula(llvm::StringRef text, const std::vector<std::string>& arguments,
                     llvm::function_ref<Location(std::size_t)> locate);

bool isIdentifier(llvm::StringRef text);

// Identifiers joined by "::".
bool isQualifiedName(llvm::StringRef text);

// Whether formulas give the word a meaning of their own, so that it can't name an argument.
bool isReservedInFormulas(llvm::StringRef word);

}  // namespace adgen
