#include "plan/tapes.h"

#include <llvm/ADT/STLExtras.h>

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

constexpr std::uint64_t kSparseSlots = 118;  // beyond the spacing: see checkpoints.cuh

std::uint64_t spacingOf(const Loop& loop) {
  return std::bit_ceil(std::clamp<std::uint64_t>(loop.expectedTrips.value_or(kUsualSpacing), 2, kWidestSpacing));
}

// One loop fills a tape and another reads it, so it belongs to the innermost block that holds both.
void declareBeforeFirstUse(Block& block, const Var& array) {
  const auto uses = [&](const Stmt& stmt) { return mentionsOf(stmt).contains(array); };
  const auto first = llvm::find_if(block, uses);
  if (first == block.end()) return;
  if (isCompound(*first) && llvm::count_if(block, uses) == 1)
    for (Block* inner : blocksOf(*first)) declareBeforeFirstUse(*inner, array);
  else
    block.insert(first, {Declare{array, nullptr}, first->origin});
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
  return "adgen::Checkpoints<" + std::to_string(spacingOf(source)) + ">";
}

Expr TapePlanner::slotsOf(const Stmt& loop) const {
  const std::string schedule = scheduleOf(loop);
  if (!schedule.empty()) return verbatim(schedule + "::kSlots", intType());
  Atoms& atoms = accesses_.atoms();
  const Polynomial& trips = accesses_.factsOf(loop).mostTrips.value();
  return atoms.hostExpr(tripsPerSlot_.contains(&loop) ? atoms.hostCall("trip_count", {trips, tripsPerSlot_.at(&loop)})
                                                      : trips);
}

Var TapePlanner::arrayFor(const Var& tape, const Stmt& loop) const {
  const std::optional<std::int64_t> trips = fixedTripsOf(loop);
  const std::uint64_t slots = trips ? *trips : spacingOf(*loop.as<Loop>()) + kSparseSlots;
  if (tape->snapshotOf)
    return hasWorkspace_ || !tape->snapshotOf->root->type->isArray()
               ? nullptr
               : makeShared(tape->name, arrayOf(tape->snapshotOf->root->type, slots));
  const TypePtr type = arrayOf(tape->type->element, slots);
  return !hasWorkspace_ || (trips && type->bytes <= kMostLocalBytes) ? makeLocal(tape->name, type) : nullptr;
}

void TapePlanner::place(AdjointKernel& adjoint, const VarMap<const Stmt*>& tapes, KernelParameters& parameters) const {
  Substitution placed;
  VarSet locals;
  for (const Var& tape : mentionsOf(adjoint.body)) {
    if (tape->storage != Storage::Tape) continue;
    const Stmt& loop = *tapes.at(tape);
    const TypePtr& entry = tape->type->element;
    const Var array = arrayFor(tape, loop);
    using Place = TapeDecision::Place;
    const bool replays = !scheduleOf(loop).empty();
    adjoint.decisions.tapes.push_back(
        {tape, loop.origin->location,
         !array             ? Place::Workspace
         : array->isLocal() ? Place::Local
                            : Place::Shared,
         replays ? integerLiteral(static_cast<std::int64_t>(spacingOf(*loop.as<Loop>()) + kSparseSlots))
                 : slotsOf(loop),
         replays ? spacingOf(*loop.as<Loop>()) : 0, loop.as<Loop>()->expectedTrips.has_value()});
    if (array) {
      placed[tape] = refTo(array);
      if (array->isLocal()) locals.insert(array);
      continue;
    }
    const Expr slots = slotsOf(loop);
    if (!replays && !fixedTripsOf(loop)) assumptions_->memoryFits = true;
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
  forEachStmtIn(adjoint.body, [](Stmt& stmt) {
    const auto fillsTape = [](const Stmt& inner) {
      return llvm::any_of(ownWrites(inner), [](const Var& var) { return var->storage == Storage::Tape; });
    };
    if (stmt.as<Loop>() && stmt.note.empty() && llvm::any_of(stmt.as<Loop>()->body, fillsTape))
      stmt.note = "The " + nameOfLoop(stmt) + ", recording what each trip starts with.";
  });
  substitute(adjoint.body, placed);
  for (const Var& array : locals) declareBeforeFirstUse(adjoint.body, array);
}

}  // namespace adgen
