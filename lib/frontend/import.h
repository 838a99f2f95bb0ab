// Parses a CUDA file with Clang and copies what its annotated kernels reach into the tree.
#pragma once

#include <string>
#include <vector>

#include "rules/rules.h"
#include "support/compiler_options.h"
#include "support/macro_guard.h"
#include "tree/kernel.h"

namespace adgen {

// A copy of the declarations that the kernels reach.
enum class Excerpt : std::uint8_t {
  None,
  Private,      // links beside the source
  WithKernels,  // takes the source's place
};

struct SourceRequest {
  std::string path;
  CompilerOptions compiler;
  std::vector<std::string> directives;  // from flags, each as "reverse KERNEL clauses"
  std::string ownHeader;                // the file name of adgen's header for this source, which is never read
  Excerpt excerpt = Excerpt::None;
  std::vector<std::string> includedAhead;  // of the excerpt, which leaves out what these files declare
  bool isForHostCompiler = false;          // which then compiles the device code too
};

struct Imported {
  Module module;
  MacroGuard guard;
  std::string excerpt;
  std::vector<std::string> missingHeaders;
  std::vector<std::string> headers;  // that were read, standard ones aside
};

// The bodies still hold jumps, and their loops have no counters yet. Throws Refusal or UsageError.
Imported importModule(const SourceRequest& request, const RuleSet& rules);

}  // namespace adgen
