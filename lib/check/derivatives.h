// Adds the adjoints or tangents to the arguments of a forward run.
#pragma once

#include <map>

#include "check/differences.h"

namespace adgen::checking {

// What an adjoint or a tangent starts as, where nothing may change it.
constexpr unsigned char kIntegerPattern = 0x5a;

// A buffer of zeros for the derivative of an active, with kIntegerPattern in its other members.
adgen_check::Buffer derivativeBuffer(const Active& active, const Trial& forward);

// Makes a trial of a forward run, for a signature with the parameters and roles of the plan's. Each derivative is keyed
// by an argument of the plan's signature; those that are missing are null.
Trial withDerivatives(Trial forward, const CasePlan& plan, Mode mode,
                      std::vector<std::pair<const Argument*, adgen_check::Buffer>> derivatives);

// Whether a trial may pass null for its derivative.
bool isOptional(const Active& active, const CasePlan& plan);

// A number that the type holds exactly.
double drawSeed(Real real, Random& random);

}  // namespace adgen::checking
