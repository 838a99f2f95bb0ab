// The program that benchmarks one kernel.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "tree/signature.h"

namespace adgen {

struct NamedSize {
  std::string name;
  CheckCase clauses;
};

// Fills in driver.cu.in, given as `pattern`. A kernel without a baseline is checked against its general adjoint.
std::string renderDriver(llvm::StringRef pattern, const Signature& signature, const std::vector<NamedSize>& sizes,
                         bool hasBaseline);

}  // namespace adgen
