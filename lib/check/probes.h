// What a gradient must be, and how nearly.
#pragma once

#include "check/differences.h"

namespace adgen::checking {

using adgen_check::Probe;

// Differences that step every member of an input once: one at a time if there is time, else in random groups.
std::vector<Difference> takeDifferences(Differences& differences, std::size_t active, Random& random);

// A probe for each difference of one input, given a seed for each output.
std::vector<Probe> makeProbes(const Differences& differences, const std::vector<Difference>& taken,
                              const std::vector<double>& seeds);

}  // namespace adgen::checking
