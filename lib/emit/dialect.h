// Respells CUDA C++ for another platform's compiler, a token at a time. Comments and literals stay as they are.
#pragma once

#include <string>

#include "support/platform.h"

namespace adgen {

std::string inDialect(const std::string& cuda, Platform platform);

std::string withWordRenamed(const std::string& code, const std::string& word, const std::string& replacement);

// Whether it has an `asm` statement, which is PTX.
bool holdsAssembly(const std::string& cuda);

// Macros that turn the names of HIP's runtime in `hip` back into CUDA's.
std::string cudaNamesFor(const std::string& hip);

}  // namespace adgen
