// Traces a value in a loop back to the element of memory that it is a copy of.
#pragma once

#include "fast/tiles.h"

namespace adgen {

// For an expression of `user`, a statement inside the loop `nest`. It looks through locals, and through tiles that
// the block fills within the nest. That may take tests of the block's shape.
std::optional<Factor> traceFactor(const Expr& value, const Stmt& user, const Stmt& nest, const Accesses& accesses);

}  // namespace adgen
