// The code that is compiled together with the generated text, to call it and to evaluate check clauses.
#pragma once

#include "check/plan.h"
#include "compile/compile.h"
#include "pipeline/generate.h"

namespace adgen::checking {

constexpr const char* kCallFunction = "adgen_check_call";
std::string caseFunction(std::size_t plan);

// Defines kCallFunction, after including the generated text by the name `generatedPath`.
std::string callsText(const std::string& generatedPath, const std::vector<Signature>& signatures);

// The same, and a caseFunction for each plan, with all that they include from memory.
Unit harnessUnit(const Request& request, const Generated& generated, const std::vector<CasePlan>& plans);

// The errors, moved from the harness to the clauses that caused them.
std::vector<Diagnostic> explainErrors(const std::vector<CompileError>& errors, const std::vector<CasePlan>& plans);

}  // namespace adgen::checking
