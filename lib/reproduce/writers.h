// Threads may store one value to one element with different derivatives behind it, and which of them counts depends on
// their order. Where adgen can't rule that out, these have the kernel stop if a second thread does come with no barrier
// between the two.
#pragma once

#include "reproduce/tables.h"

namespace adgen {

void expectOneWriterInAdjoint(Block& body, const ArrayPlan& arrays, Tables& tables);
// `tangents` are by primal.
void expectOneWriterInTangent(const Kernel& kernel, Block& body, const Substitution& tangents, const Prover& prover,
                              Tables& tables);

}  // namespace adgen
