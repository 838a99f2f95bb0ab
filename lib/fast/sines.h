// A sine's adjoint needs the cosine of the same angle, and CUDA computes both for little more than one.
#pragma once

#include "tree/stmt.h"

namespace adgen {

void pairSinesAndCosines(Block& body);

}  // namespace adgen
