#include "plan/unrolling.h"

#include <algorithm>

#include "analysis/costs.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostUnrolledTrips = 32, kMostUnrolledStatements = 1000;

// Returns the number of statements after unrolling.
std::int64_t unroll(Block& block) {
  std::int64_t size = 0;
  for (Stmt& stmt : block) {
    std::int64_t inner = 1;
    for (Block* nested : blocksOf(stmt)) inner += unroll(*nested);
    auto* loop = stmt.as<Loop>();
    const auto trips = loop && loop->unroll.empty() ? constantTripsOf(*loop) : std::nullopt;
    const auto isLocalArray = [](const Var& var) { return var->isLocal() && var->isArray(); };
    if (trips && *trips <= kMostUnrolledTrips && *trips * inner <= kMostUnrolledStatements &&
        std::ranges::any_of(mentionsOf(stmt), isLocalArray)) {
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
