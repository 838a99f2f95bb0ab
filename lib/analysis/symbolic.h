// Evaluates expressions to polynomials, so that equal values are recognised however they were spelled.
#pragma once

#include "analysis/atoms.h"
#include "tree/stmt.h"

namespace adgen {

// Polynomials are 64-bit and signed, so only a narrower unsigned type rules out their negative values.
bool isNarrowUnsigned(const TypePtr& type);

// The value of an expression that is no Ref, given those of its operands.
Polynomial evaluateOperation(Atoms& atoms, const Expr& expr, const std::vector<Polynomial>& operands,
                             const Facts& facts);

// Facts that hold exactly when a condition has this outcome.
Facts factsOf(const Atoms& atoms, const Polynomial& condition, bool outcome);

struct LoopFacts {
  AtomId digit = 0;                     // differs from trip to trip
  Polynomial counter, trip;             // the counter's value, and the number of trips before this one
  std::optional<Polynomial> mostTrips;  // on the host
  Facts inside;
};

// `header` holds the values of the counter's begin, end and step, if there is a counter. Loops of one shape at one
// depth share their digit, so that what one stores can be matched with what the next loads.
LoopFacts describeLoop(Atoms& atoms, const Loop& loop, const std::vector<Polynomial>& header, unsigned depth,
                       const Facts& outside);

}  // namespace adgen
