// Finds the adds to an adjoint that land a fixed number of points away from the point that makes them.
#pragma once

#include "fast/box.h"
#include "plan/arrays.h"

namespace adgen {

using Shift = std::vector<std::int64_t>;  // along each axis of the box

struct StencilTerm {
  const Stmt* add;
  Shift shift;
  bool isExact;  // else the index is clamped or wraps around, and has that shift only away from the edges
};

// The terms of one field, in which a point's own element is `centre`.
struct Stencil {
  Var adjoint;
  Affine centre;
  std::vector<StencilTerm> terms;
};

// Those of inputs' adjoints, with a single term too. `accesses` describes the adjoint's body.
std::vector<Stencil> findStencils(const std::vector<Coordinate>& box, const Accesses& accesses,
                                  const ArrayPlan& arrays);

}  // namespace adgen
