// Evaluates a case's clauses.
#pragma once

#include "check/cpu.h"
#include "check/plan.h"
#include "check/random.h"

namespace adgen::checking {

// The forward kernel's launch. Its buffers are the plan's arrays, in order, and then the device variables.
// Throws Refusal for a clause whose value can't be used.
adgen_check::Trial drawInputs(Cpu& cpu, const CasePlan& plan, std::size_t planNumber, Random& random);

}  // namespace adgen::checking
