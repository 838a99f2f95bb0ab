// Traces a value in a loop back to the element of memory that it is a copy of.
#pragma once

#include "analysis/accesses.h"

namespace adgen {

// An element of an array that the kernel doesn't change, where the guards hold, and zero where they don't.
struct Factor {
  Var array;
  Polynomial index;
  Facts guards;
};

// For an expression of `user`, a statement inside the loop `nest`. It looks through locals, and through tiles that
// the block fills within the nest. That may take tests of the block's shape.
std::optional<Factor> traceFactor(const Expr& value, const Stmt& user, const Stmt& nest, const Accesses& accesses);

// `filled`, which a thread stores with `store`, as the reader `load` gets it, where `known` holds.
std::optional<Factor> throughTile(const Factor& filled, const Access& store, const Facts& whenStored,
                                  const Access& load, const Facts& known, const Accesses& accesses);

// Those of `facts` that are not among `known`.
Facts without(Facts facts, const Facts& known);

}  // namespace adgen
