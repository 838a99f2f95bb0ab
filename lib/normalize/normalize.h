// Passes that bring a body into the form that reverses cleanly.
#pragma once

#include "analysis/prover.h"

namespace adgen {

// Gives a Counter to each loop that steps an integer towards a fixed limit. Runs before jumps are removed.
void recognizeCounters(Block& body);

// Turns each Jump into nesting, or into a flag that later statements and loop conditions test.
void removeJumps(Block& body);

// Keeps an element of memory that a thread uses again and again in a local, and stores it once at the end.
// `prover` describes `body`.
Block promoteElements(const Block& body, const Prover& prover);

// Loads elements of the `changing` arrays into locals, so that a later store needn't be undone for their sake.
void nameLoads(Block& body, const VarSet& changing);

}  // namespace adgen
