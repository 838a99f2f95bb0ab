// Rough costs on a GPU, in the time that a thread takes to issue one simple instruction.
#pragma once

#include "tree/stmt.h"

namespace adgen {

// A GPU does about ten instructions in the time that it moves a byte to or from its memory.
constexpr std::int64_t kCostPerByte = 10;
constexpr std::int64_t kAtomicCost = 50;  // on an element that is in the cache

// Of running the code once, with its loads in the cache.
std::int64_t costOf(const Block& block);

// The number of trips, if the counter's range is a constant.
std::optional<std::int64_t> constantTripsOf(const Loop& loop);
// Whether it is a loop that may make more than a few trips.
bool isLongLoop(const Stmt& stmt);

}  // namespace adgen
