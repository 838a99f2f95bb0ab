#include "plan/unrolling.h"

#include <algorithm>

#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostUnrolledTrips = 32, kMostUnrolledStatements = 1000;

std::optional<std::int64_t> shortTripsOf(const Loop& loop) {
  if (!loop.counter) return std::nullopt;
  const auto begin = constantOf(loop.counter->begin), end = constantOf(loop.counter->end),
             step = constantOf(loop.counter->step);
  if (!begin || !end || step.value_or(0) <= 0) return std::nullopt;
  const std::int64_t trips = (std::abs(*end - *begin) + (loop.counter->isInclusive() ? 1 : 0) + *step - 1) / *step;
  return trips <= kMostUnrolledTrips ? std::optional(trips) : std::nullopt;
}

// Returns the number of statements after unrolling.
std::int64_t unroll(Block& block) {
  std::int64_t size = 0;
  for (Stmt& stmt : block) {
    std::int64_t inner = 1;
    for (Block* nested : blocksOf(stmt)) inner += unroll(*nested);
    auto* loop = stmt.as<Loop>();
    const auto trips = loop && loop->unroll.empty() ? shortTripsOf(*loop) : std::nullopt;
    const auto isLocalArray = [](const Var& var) { return var->isLocal() && var->isArray(); };
    if (trips && *trips * inner <= kMostUnrolledStatements && std::ranges::any_of(mentionsOf(stmt), isLocalArray)) {
      loop->unroll = "unroll";
      inner *= *trips;
    }
    size += inner;
  }
  return size;
}

}  // namespace

void unrollOverLocalArrays(Block& body) { unroll(body); }

}  // namespace adgen
