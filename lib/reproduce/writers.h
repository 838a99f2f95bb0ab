// Where adgen can't prove that one thread stores an element, the first to come gets its adjoint. This has the kernel
// stop if a second one does come, with no barrier between them.
#pragma once

#include "reproduce/tables.h"

namespace adgen {

void expectOneWriter(Block& body, const ArrayPlan& arrays, Tables& tables);

}  // namespace adgen
