// Follows values through assignments, with no regard for order or for the conditions that choose among them.
#pragma once

#include "tree/uses.h"

namespace adgen {

// The variables whose values are computed from `sources`, and those. Nothing passes through a node that `stops`.
VarSet dependentsOf(VarSet sources, const Block& body, llvm::function_ref<bool(const Expr&)> stops);
bool dependsOn(const Expr& expr, const VarSet& dependents, llvm::function_ref<bool(const Expr&)> stops);

}  // namespace adgen
