// The most that adgen takes on, as docs/limits.md states it.
#pragma once

#include <cstddef>

namespace adgen::limits {

constexpr std::size_t kSteps = 1'000'000;     // statements and expressions read for a function, with its calls in place
constexpr std::size_t kSyntaxDepth = 10'000;  // of those, within one another
constexpr std::size_t kCallDepth = 256;
constexpr std::size_t kBlockDepth = 512;  // branches and loops, once jumps have become branches
constexpr std::size_t kLoopDepth = 32;
constexpr std::size_t kExpressionHeight = 512;  // once long expressions have been split

// Enough for the passes to recurse as deeply as these allow.
constexpr unsigned kStackBytes = 512U << 20;

}  // namespace adgen::limits
