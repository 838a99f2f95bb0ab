// Spells what the analyses saw as variables and operators as the calls of the runtime that it is.
#pragma once

#include "tree/host.h"

namespace adgen {

// Elements become reads and writes, and addresses sums. In reverse mode the tangents of numbers become adgen::Slope.
void lowerHostBody(Block& body, const Signature& signature);

}  // namespace adgen
