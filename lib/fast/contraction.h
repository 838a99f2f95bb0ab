// A loop in which each thread sums products of two arrays' elements is one element of a product of matrices.
//
// The loop is replaced by a read of that element, as if the product were an input. The kernel's adjoint then only
// collects the product's seeds, and tiled multiplications pass them on to the factors.
#pragma once

#include "plan/arrays.h"

namespace adgen {

struct Product {
  Var sums, seeds;    // arrays in the workspace
  std::string count;  // of their elements, in the launcher
};

// A quick look for a loop that might be one.
bool mayHoldContraction(const Block& body);

// Replaces every such loop, for launches that pass the tests that are added to `assumptions`.
std::vector<Product> extractContractions(Kernel& kernel, AdjointKernel& adjoint, KernelParameters& parameters,
                                         Assumptions& assumptions);

void planProducts(const std::vector<Product>& products, const Accesses& accesses, ArrayPlan& arrays);

}  // namespace adgen
