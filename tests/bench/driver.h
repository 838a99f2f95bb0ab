// The program that benchmarks one kernel.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

#include "tree/signature.h"

namespace adgen {

// Fills in driver.cu.in, given as `pattern`, to run the kernel at the size that `size` states.
std::string renderDriver(llvm::StringRef pattern, const Signature& signature, const CheckCase& size);

}  // namespace adgen
