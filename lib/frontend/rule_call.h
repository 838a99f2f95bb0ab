// Gives a rule's formulas the types of one call.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "rules/rules.h"
#include "tree/expr.h"

namespace adgen {

// A function that takes and returns scalars.
struct ScalarFunction {
  std::string name;
  std::vector<TypePtr> parameters;
  TypePtr result;
};

// The overloads of a possibly qualified name.
using OverloadFinder = llvm::function_ref<std::vector<ScalarFunction>(const std::string& name)>;

// Throws Refusal, at the rule, if a formula calls a function that the source doesn't declare.
CalleePtr applyRule(const Rule& rule, const ScalarFunction& function, OverloadFinder findOverloads);

}  // namespace adgen
