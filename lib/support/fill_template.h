// Text from templates in a subset of Mustache, of which older LLVMs have no implementation.
//
//   {{name}}                 a string or an integer, as it is; {{.}} is the current element
//   {{#name}}...{{/name}}    once for each element of an array, or once for any other value that is not false or empty
//   {{^name}}...{{/name}}    once if the above would give nothing
//   {{! comment }}
//
// A name is sought in the innermost section first. A line that holds only a section's tag or a comment is dropped.
#pragma once

#include <llvm/Support/JSON.h>

#include <string>
#include <string_view>

namespace adgen {

// Throws std::logic_error if the pattern is malformed, or prints a name that has no value.
std::string fillPattern(std::string_view pattern, llvm::json::Object data);

// The same for one of the templates that are built into adgen.
std::string fillTemplate(std::string_view templatePath, llvm::json::Object data);

}  // namespace adgen
