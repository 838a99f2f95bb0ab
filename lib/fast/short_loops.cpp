#include "fast/short_loops.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostUnrolledTrips = 5, kMostUnrolledStatements = 120;

bool isWorthExpanding(const Stmt& stmt) {
  const auto* loop = stmt.as<Loop>();
  const std::int64_t trips = loop && !loop->condition ? constantTripsOf(*loop).value_or(0) : 0;
  if (trips == 0 || trips > kMostUnrolledTrips || holdsCollective(stmt)) return false;
  std::int64_t statements = 0;
  forEachStmt(stmt, [&](const Stmt&) { ++statements; });
  return trips * statements <= kMostUnrolledStatements &&
         anyStmt(stmt, [](const Stmt& inner) { return inner.as<Accumulate>(); }) &&
         llvm::none_of(mentionsOf(stmt),
                       [](const Var& var) { return var->storage == Storage::Tape || var->snapshotOf; }) &&
         llvm::none_of(changedBy(stmt), [](const Var& var) { return var->type->isPointer() && !var->isAdjoint; });
}

}  // namespace

void expandShortLoops(Block& body) {
  expandEach(body, [](Stmt stmt, Block& out) {
    if (!isWorthExpanding(stmt)) return out.push_back(std::move(stmt));
    const Loop& loop = *stmt.as<Loop>();
    const Counter& counter = loop.counter.value();
    const std::int64_t step = constantOf(counter.step).value() * (counter.descends() ? -1 : 1);
    for (std::int64_t trip = 0; trip < constantTripsOf(loop); ++trip)
      append(out, cloned(loop.body, {{counter.var, integerLiteral(constantOf(counter.begin).value() + trip * step,
                                                                  counter.var->type)}}));
  });
}

}  // namespace adgen
