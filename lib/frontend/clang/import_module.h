// Imports each annotated kernel of a parsed file, with its signature.
#pragma once

#include "frontend/clang/annotations.h"
#include "frontend/clang/source_errors.h"
#include "rules/rules.h"
#include "tree/kernel.h"

namespace adgen {

Module importTargets(const clang::ASTContext& ast, const clang::Preprocessor& preprocessor, SourceMap& sources,
                     SourceErrors& errors, const Annotations& annotations, const RuleSet& rules,
                     bool isForHostCompiler);

}  // namespace adgen
