// Tells a gradient that float rounding has spoilt from one that is wrong.
#pragma once

#include "check/cpu.h"
#include "check/plan.h"

namespace adgen::checking {

// Runs the trial's adjoint in double precision. If that meets every probe, the misses in `result` are rounding, and the
// tolerances grow to cover them, up to 1%.
void allowForRounding(Cpu& cpu, const CasePlan& plan, adgen_check::Trial& trial, const adgen_check::Result& result);

}  // namespace adgen::checking
