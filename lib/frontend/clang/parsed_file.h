// All that is known of the user's file once Clang has parsed it.
#pragma once

#include "frontend/clang/macro_log.h"
#include "frontend/clang/outline.h"
#include "frontend/clang/source_errors.h"

namespace adgen {

struct ParsedFile {
  const clang::ASTContext& ast;
  clang::Preprocessor& preprocessor;
  SourceMap& sources;
  SourceErrors& errors;
  const SourceText& text;
  const IncludeGraph& includes;
  const MacroLog& macros;
  Outline outline{ast, text, includes};

  // The names that reached code may look up outside itself, through its macros too. Taken from its text, since Clang
  // drops an expression that uses an invalid declaration.
  llvm::StringSet<> namesUsedBy(const Reach& reach) const;
  // With the main file. What some other file lacks, far from the kernel, is unlikely to be meant for the kernel.
  std::set<clang::FileID> filesHolding(const Reach& reach) const;
};

}  // namespace adgen
