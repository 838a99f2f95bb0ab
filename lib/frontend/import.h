// Parses a CUDA file with Clang and copies what its annotated kernels reach into the tree.
#pragma once

#include <string>
#include <vector>

#include "rules/rules.h"
#include "support/compiler_options.h"
#include "tree/kernel.h"

namespace adgen {

struct SourceRequest {
  std::string path;
  CompilerOptions compiler;
  std::vector<std::string> reverseFlags, checkFlags;
  std::string ownHeader;  // the file name of adgen's header for this source, which is never read
};

// The bodies still hold jumps, and their loops have no counters yet. Throws Refusal or UsageError.
Module importModule(const SourceRequest& request, const RuleSet& rules);

}  // namespace adgen
