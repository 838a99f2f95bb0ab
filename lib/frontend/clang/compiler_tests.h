// Conditions that ask which compiler reads the source. adgen takes the branch that Clang does, and nvcc may take
// another.
#pragma once

#include "frontend/clang/parsed_file.h"

namespace adgen {

// Whether the compiler or its options set the macro, whatever the user defines.
bool belongsToCompiler(llvm::StringRef name);

// Whether every definition of the macro, skipped or not, holds only specifiers, attributes and pragmas.
bool isDecoration(const ParsedFile& file, llvm::StringRef macro);
// The same, of the text in all its branches.
bool isDecoration(const ParsedFile& file, const Conditional& conditional);
// Whether several branches define the macro, all with the same text.
bool isDefinedAlike(const ParsedFile& file, llvm::StringRef macro);

// Conditions on the compiler's macros, under any of which the conditional may take another branch than it did here.
// There are none for a library, whose job it is to compute the same under every compiler.
// `queries` gets those that they ask, such as __has_feature.
std::vector<std::string> compilerTestsOf(const ParsedFile& file, const Conditional& conditional,
                                         std::set<std::string>& queries);

}  // namespace adgen
