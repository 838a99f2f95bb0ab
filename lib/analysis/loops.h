// What a loop does to the variables that it carries from trip to trip.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// For an integer that every trip changes by the same amount, in one statement or inner loop: that amount. Else null.
Expr strideOf(const Loop& loop, const Var& var);

// For a scalar that every trip sets to the same value, once: that value. Else null.
Expr settledValueOf(const Loop& loop, const Var& var);

// Whether the loop only adds to the variable, or to its elements, and never looks at the running total.
bool isOnlySummed(const Loop& loop, const Var& var);

// Whether the variable is a flag that ends the loop, and so is false at the start of each trip.
bool endsLoop(const Loop& loop, const Var& var);

}  // namespace adgen
