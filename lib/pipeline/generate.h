// The library's entry point: an annotated file in, its adjoints out.
#pragma once

#include <string>
#include <vector>

#include "support/compiler_options.h"
#include "support/platform.h"
#include "tree/signature.h"

namespace adgen {

struct AdjointModule;

struct Request {
  std::string sourcePath;
  std::string outputPath;  // where the caller will put Generated::source; empty: one self-sufficient text
  CompilerOptions compiler;
  std::vector<std::string> ruleFiles;
  std::vector<std::string> reverseFlags;  // each "KERNEL clauses"
  std::vector<std::string> forwardFlags, checkFlags;
  std::vector<std::string> headerIncludes;
  Platform platform = Platform::Cuda;
  bool hasCInterface = false;
  bool isForBinding =
      false;          // the Python package's: it has a C interface, needs no other file, and any gradient is optional
  std::string bound;  // for a binding, the one function or launcher that it wants
  bool fastPaths = true;      // else each thread reverses its own work, as the source has it
  bool reproducible = false;  // two runs must give the same bits
  bool standalone = false;    // the output holds a copy of what it needs, and doesn't include the source
  bool wantsExcerpt = false;  // see Generated::excerpt; not with `standalone`
};

struct Generated {
  std::string source;                 // includes the user's file by its path from the output's folder, or else as given
  std::string header;                 // empty without an outputPath: `source` then holds it
  std::string cHeader;                // with a C interface
  std::string description;            // for a binding
  std::string headerName;             // the file name by which the user's source may include the header
  std::vector<Signature> signatures;  // one for each `reverse` line and `instantiate` entry
  std::string excerpt;  // can stand in for the user's file: the kernels and what they reach, with no other file
  std::string warning;  // empty: there is none
  std::vector<std::string> inputs;  // the source, and the headers and rule files that were read
};

// Reads the source and the rules, and writes nothing. Throws Refusal or UsageError.
Generated generate(const Request& request);

// Only the planned derivatives. Throws likewise.
AdjointModule derive(const Request& request);

}  // namespace adgen
