// Spares a forward loop whose sums the reverse loop doesn't need, though other adjoints do.
//
// The reverse loop goes through the same terms, so it forms the sums on its way, and what needs them waits until then.
#pragma once

#include "plan/arrays.h"
#include "tree/walk.h"

namespace adgen {

// `recounts` gives, for sums of the forward sweep, the variables in which the reverse sweep forms them again. `tiles`
// are the shared arrays that every trip refills. False if no loop could be spared.
bool useRecounts(Block& body, const Substitution& recounts, const VarSet& tiles, const ArrayPlan& arrays);

}  // namespace adgen
