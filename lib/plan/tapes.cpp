#include "plan/tapes.h"

#include <algorithm>
#include <bit>

#include "plan/shared_memory.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostLocalTrips = 32;
constexpr std::uint64_t kMostLocalBytes = 1024;
// Trips between checkpoints. Loops no longer than this are never replayed.
constexpr std::uint64_t kUsualSpacing = 32, kWidestSpacing = 4096;

void declareBeforeFirstUse(Block& body, const VarSet& arrays) {
  expandEach(body, [&](Stmt stmt, Block& out) {
    if (const auto* loop = stmt.as<Loop>())
      for (const Stmt& inner : loop->body)
        if (inner.as<Assign>() && arrays.contains(targetOf(inner)->var))
          out.push_back({Declare{targetOf(inner)->var, nullptr}, stmt.origin});
    out.push_back(std::move(stmt));
  });
}

}  // namespace

std::optional<std::int64_t> TapePlanner::fixedTripsOf(const Stmt& loop) const {
  const std::optional<Polynomial>& trips = accesses_.factsOf(loop).mostTrips;
  const auto count = trips ? trips->constant() : std::nullopt;
  return count && *count <= kMostLocalTrips ? std::optional(std::max<std::int64_t>(*count, 1)) : std::nullopt;
}

std::string TapePlanner::scheduleOf(const Stmt& loop) const {
  const Loop& source = *loop.as<Loop>();
  // The limit of a loop with another way out may be far beyond what it ever runs.
  const bool isCounted =
      accesses_.factsOf(loop).mostTrips && assumptions_ && !(source.condition && source.expectedTrips);
  if (isCounted || fixedTripsOf(loop)) return "";
  const std::uint64_t spacing =
      std::bit_ceil(std::clamp<std::uint64_t>(source.expectedTrips.value_or(kUsualSpacing), 2, kWidestSpacing));
  return "adgen::Checkpoints<" + std::to_string(spacing) + ">";
}

void TapePlanner::place(AdjointKernel& adjoint, const VarMap<const Stmt*>& tapes, KernelParameters& parameters) const {
  Substitution placed;
  VarSet locals;
  for (const Var& tape : mentionsOf(adjoint.body)) {
    if (tape->storage != Storage::Tape) continue;
    const Stmt& loop = *tapes.at(tape);
    const TypePtr& entry = tape->type->element;
    if (const auto trips = fixedTripsOf(loop); trips && entry->bytes * *trips <= kMostLocalBytes && !tape->snapshotOf) {
      placed[tape] = refTo(*locals.insert(makeLocal(tape->name, arrayOf(entry, *trips))).first);
      continue;
    }
    const std::string schedule = scheduleOf(loop);
    const Expr slots = schedule.empty() ? accesses_.atoms().hostExpr(accesses_.factsOf(loop).mostTrips.value())
                                        : verbatim(schedule + "::kSlots", intType());
    if (schedule.empty() && !fixedTripsOf(loop)) assumptions_->memoryFits = true;
    const std::string of = "<" + spell(tape->snapshotOf ? tape->scalarType() : entry) + ">";
    const RootPtr root =
        tape->snapshotOf ? parameters.addWorkspace(tape->name, opaqueType("adgen::BlockTape" + of), "block_tape" + of,
                                                   {slots, scalarsIn(tape->snapshotOf)})
                         : parameters.addWorkspace(tape->name, opaqueType("adgen::Tape" + of), "tape" + of, {slots});
    placed[tape] = refTo(makeVariable({.name = tape->name,
                                       .type = tape->type,
                                       .storage = Storage::Tape,
                                       .snapshotOf = tape->snapshotOf,
                                       .root = root,
                                       .path = "[]"}));
    adjoint.walksGrid = true;
  }
  substitute(adjoint.body, placed);
  declareBeforeFirstUse(adjoint.body, locals);
}

}  // namespace adgen
