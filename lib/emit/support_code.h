// Picks the pieces of templates/runtime that generated code uses.
#pragma once

#include <string>

#include "support/platform.h"

namespace adgen {

// The definitions of every adgen:: name in `code`, each guarded so that several generated files can meet.
std::string supportCodeFor(const std::string& code, Platform platform);

}  // namespace adgen
