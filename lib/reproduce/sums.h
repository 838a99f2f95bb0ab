// Sends the atomic adds to an adjoint to a table of adgen::Sum, whose totals don't depend on the order of their terms.
//
// A shared adjoint is replaced by its table. Any other element is then worth its own value plus its total, until the
// launcher adds the totals back.
#pragma once

#include "reproduce/tables.h"

namespace adgen {

void addExactly(AdjointKernel& adjoint, const ArrayPlan& arrays, Tables& tables);

}  // namespace adgen
