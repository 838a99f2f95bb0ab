// The trials of a tangent: one along a random direction in each input.
#pragma once

#include "check/differences.h"

namespace adgen::checking {

// `taken` has, for each active that is an input, one difference in all its members.
std::vector<Trial> tangentTrials(const CasePlan& plan, const Trial& forward, Differences& differences,
                                 const std::vector<std::vector<Difference>>& taken);

}  // namespace adgen::checking
