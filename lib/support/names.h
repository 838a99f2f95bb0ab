// Names that clash with no other.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <string>

namespace adgen {

// `wish` if that is free, or else it with a number.
std::string freeName(const std::string& wish, llvm::function_ref<bool(const std::string&)> isTaken);

}  // namespace adgen
