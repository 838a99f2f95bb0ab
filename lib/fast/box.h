// Many kernels do independent work at each point of a box, whichever threads and loops they share it out to. Seen that
// way, their adjoint can have threads of its own.
#pragma once

#include "analysis/accesses.h"
#include "plan/parameters.h"

namespace adgen {

// The same kernel as the work at one point, for launches that pass the tests that are added to `assumptions`.
std::optional<Kernel> asBox(const Kernel& kernel, Assumptions& assumptions);

// Splits each coordinate that the body takes apart by division, as flat launches do.
void splitCoordinates(Kernel& kernel, Assumptions& assumptions);

// An index that moves evenly with each coordinate.
struct Affine {
  Polynomial base;
  std::vector<Polynomial> strides;
};
std::optional<Affine> affineIn(const std::vector<Coordinate>& box, const Polynomial& index, const Atoms& atoms);

// The end of a coordinate's range as device code can read it.
Expr endOnDevice(Coordinate& coordinate, AdjointKernel& adjoint, KernelParameters& parameters);

// Gives the adjoint's body a thread for each point, or for each `pack` points along the first axis.
void spreadOver(std::vector<Coordinate> box, std::int64_t pack, AdjointKernel& adjoint, KernelParameters& parameters);

}  // namespace adgen
