// Reads a sum of products of two elements as part of a product of matrices.
#pragma once

#include <array>

#include "fast/factors.h"

namespace adgen {

struct ProductAxis {
  Polynomial form;                    // a thread's place along it
  std::array<Polynomial, 2> strides;  // in the two factors
  std::optional<Polynomial> extent;
  bool isGuardedInside = false;  // a thread may be beyond it, and then sums nothing
};

struct ContractionShape {
  std::array<Polynomial, 2> offsets;
  ProductAxis depth;
  std::vector<ProductAxis> axes;  // the row, the column, and up to two of batches
  bool isAllRead = false;         // the kernel reads the corners of both matrices, so they lie within its arrays
};

// The argument, if the launcher has a pointer to the array's scalars as they are.
const Argument* plainArrayOf(const Kernel& kernel, const Var& array);

// `loops` are those that the sum runs over, outermost first, and `sum` the statement that adds to it.
std::optional<ContractionShape> shapeOf(const std::array<Factor, 2>& factors, const std::vector<const Stmt*>& loops,
                                        const Stmt& sum, const Accesses& accesses);

}  // namespace adgen
