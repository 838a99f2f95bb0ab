// Applies the clauses of a `reverse` line to a kernel's parameters.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "frontend/directive.h"
#include "tree/mirrors.h"

namespace adgen {

// Gives the signature its arguments: every pointer among the parameters, and each value with a role. With no role
// clause, every floating-point value is listed, for analysis to settle. `isDeclared` tells whether a name in a `size`
// expression means something outside the kernel. Throws Refusal.
void applyClauses(const FunctionClauses& clauses, Signature& signature, const Pointees& pointees,
                  llvm::function_ref<bool(const std::string&)> isDeclared);

}  // namespace adgen
