// Picks the pieces of templates/runtime that generated code uses.
#pragma once

#include <string>

namespace adgen {

// The definitions of every adgen:: name in `code`, each guarded so that several generated files can meet.
std::string supportCodeFor(const std::string& code);

}  // namespace adgen
