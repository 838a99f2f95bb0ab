// Proves that equal addresses mean equal "owners": the same thread, or the same trip of a loop.
//
// An index is a sum of digits, each a stride times something with a known range. As in any positional number system,
// it determines its digits if each stride is beyond the reach of the smaller digits together. Where that isn't plain
// from the polynomials, it becomes a test for the launcher.
#pragma once

#include "analysis/accesses.h"

namespace adgen {

// The launcher's tests under which it holds, often none; nothing if it can't be shown. The accesses are judged
// together. `varies` must be true of the owners, and of every atom that may differ between two accesses.
std::optional<std::vector<Expr>> proveOwners(Atoms& atoms, const AccessList& accesses, const std::set<AtomId>& owners,
                                             AtomTest varies);

}  // namespace adgen
