// A kernel that only stores a product needs no adjoint kernel, since its output's seeds are the product's.
#pragma once

#include "analysis/prover.h"
#include "fast/contraction_shape.h"

namespace adgen {

// Where the seed of each sum lies.
struct SeedLayout {
  const Argument* output;
  Polynomial offset;
  std::vector<Polynomial> strides;  // along the shape's axes
};

// For the statement `sum` in the loop `nest`. It may add tests of the launch, even if the kernel turns out to do more.
std::optional<SeedLayout> seedsOfBareProduct(const Kernel& kernel, const Stmt& nest, const Stmt& sum,
                                             const ContractionShape& shape, const Prover& prover);

}  // namespace adgen
