// A loop is reversed a trip at a time, last first. Each trip starts from the state that it began with in the forward
// sweep: worked out from the trip's number where possible, else read from a tape. If the tape can't have a slot for
// every trip, it holds checkpoints, and the trips since the nearest one are replayed.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/loops.h"
#include "derive/reverser.h"
#include "tree/collectives.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Expr wide(const Expr& expr) { return cast(expr, offsetType()); }
Expr wide(std::int64_t number) { return integerLiteral(number, offsetType()); }

Counter renamed(Counter counter, const Names& names) {
  for (Expr* part : {&counter.begin, &counter.end, &counter.step}) *part = substitute(*part, names);
  return counter;
}

// The number of trips before the one in which the counter has its present value.
Expr tripOf(const Counter& counter) {
  const Expr now = refTo(counter.var);
  return binary(
      Op::Divide,
      counter.descends() ? binary(Op::Subtract, counter.begin, now) : binary(Op::Subtract, now, counter.begin),
      counter.step);
}

// Zero or less if the loop doesn't run.
Expr tripCountOf(const Counter& counter) {
  const Expr begin = wide(cast(counter.begin, counter.end->type)), end = wide(counter.end);
  Expr span = counter.descends() ? binary(Op::Subtract, begin, end) : binary(Op::Subtract, end, begin);
  span = binary(Op::Add, span, wide(counter.isInclusive() ? 1 : 0));
  // The span is signed, so it would take a huge unsigned bound for a negative one.
  const TypePtr& compared = counter.end->type;
  if (!compared->isSigned && compared->bytes == offsetType()->bytes &&
      !isZero(counter.descends() ? counter.end : counter.begin))
    span = select(binary(counter.compare, cast(counter.begin, compared), counter.end), span, wide(0));
  if (isOne(counter.step)) return span;
  if (!plainValue(span) || !plainValue(counter.step)) {
    const Expr count = call("adgen::trip_count", {span, wide(counter.step)}, offsetType());
    // A loop that doesn't run never evaluates its step.
    return mayFault(counter.step) ? select(binary(Op::Greater, span, wide(0)), count, wide(0)) : count;
  }
  return wide(span->integer <= 0 ? 0 : (span->integer - 1) / counter.step->integer + 1);
}

Counter backwards(const Counter& counter) {
  const Op back = counter.descends() ? Op::Add : Op::Subtract;
  const Expr last = counter.isInclusive() ? counter.end : binary(back, counter.end, counter.step);
  return {counter.var, last, counter.descends() ? Op::LessEqual : Op::GreaterEqual, counter.begin, counter.step};
}

Expr advanced(const Expr& start, Op direction, const Expr& trip, const Expr& stride) {
  const TypePtr& type = start->type;
  return binary(direction, start, binary(Op::Multiply, cast(trip, type), cast(stride, type)));
}

// The value that a variable has at the start of a trip, if no tape is needed to tell. `names` are those before the
// loop.
Expr valueAtTrip(const Loop& loop, const Var& var, const Expr& trip, const Names& names) {
  Expr atEntry = substitute(refTo(var), names);
  if (endsLoop(loop, var)) return boolLiteral(false);
  if (const Expr stride = strideOf(loop, var)) return advanced(atEntry, Op::Add, trip, substitute(stride, names));
  if (const Expr settled = settledValueOf(loop, var))
    return select(binary(Op::Equal, trip, literal(0, trip->type)), atEntry, settled);
  return atEntry;  // a sum, whose value nothing needs, or an array whose elements each belong to one trip
}

Expr slotOf(const std::string& schedule, const Expr& trip, Block& out) {
  if (schedule.empty()) return trip;
  const Var slot = makeLocal("slot", intType(), Standing::Temporary);
  out.push_back({Declare{slot, call(schedule + "::slot", {trip}, intType())}});
  return refTo(slot);
}

void stamp(Block& block, const OriginPtr& origin) {
  for (Stmt& stmt : block)
    if (!stmt.origin) stmt.origin = origin;
}

}  // namespace

Stmt Reverser::counterAt(const Counter& original, const Expr& trip, Names& names) {
  const Counter counter = renamed(original, names);
  const Var var = makeVariable(*counter.var);
  names[original.var] = refTo(var);
  return {Declare{var, advanced(counter.begin, counter.descends() ? Op::Subtract : Op::Add, trip, counter.step)}};
}

VarSet Reverser::carriedBy(const Stmt& stmt) const {
  const Loop& loop = *stmt.as<Loop>();
  VarSet carried = stateOf(writesOf(stmt));
  std::erase_if(carried, [&](const Var& var) {
    return endsLoop(loop, var) || strideOf(loop, var) || settledValueOf(loop, var) || isOnlySummed(loop, var) ||
           (var->isArray() ? inputs_.areTripsApart(stmt, var) : !readsOnEntry(loop.body, var));
  });
  return carried;
}

// True if no adjoint passes from one trip to another, except by being added to.
bool Reverser::runsInAnyOrder(const Stmt& stmt) const {
  const Loop& loop = *stmt.as<Loop>();
  return loop.counter && !loop.condition && !holdsBarrier(stmt) && carriedBy(stmt).empty() &&
         llvm::all_of(writesOf(stmt), [&](const Var& var) {
           return !hasAdjoint(var) || isOnlySummed(loop, var) || (var->isArray() && inputs_.areTripsApart(stmt, var));
         });
}

// Whether the reverse of a long loop is sure to meet each of its statements once.
bool Reverser::mayRecount(const Stmt& stmt) const {
  return inputs_.isLong && inputs_.isLong(stmt) && recounting_.empty() && !anyStmt(stmt, [&](const Stmt& inner) {
           const auto* loop = inner.as<Loop>();
           return isSuppliedAdjoint(inner) || (loop && (loop->condition || !carriedBy(inner).empty()));
         });
}

Reverser::Recording Reverser::recordLoop(const Stmt& stmt, Names& names, Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  const VarSet carried = carriedBy(stmt);
  const bool isLong = !carried.empty() && inputs_.isLong && inputs_.isLong(stmt);
  if (std::optional<Recording> jacobian = isLong ? carryJacobian(stmt, names, out) : std::nullopt)
    return std::move(*jacobian);
  Recording recording{carried.empty() ? "" : inputs_.scheduleOf(stmt), {}, makeLocal("trips", offsetType())};
  const bool isCounted = loop.counter && (isLong || !loop.condition) && isOne(loop.counter->step) &&
                         recording.schedule.empty() && loop.counter->var->type->isSigned &&
                         sameType(loop.counter->var->type, loop.counter->end->type);
  recording.isTripByCounter = isCounted && !loop.condition;
  for (const Var& var : mayRecount(stmt) ? writesOf(stmt) : VarSet{})
    if (var->isLocal() && var->type->isFloat() && isOnlySummed(loop, var))
      recording.sums[var] = substitute(refTo(var), names);
  const Expr trips = refTo(recording.trips);
  out.push_back({Declare{recording.trips, wide(0)}, stmt.origin});
  appendForward(stmt, names, out);

  Block body;
  const Expr slot =
      slotOf(recording.schedule, isCounted ? tripOf(out.back().as<Loop>()->counter.value()) : trips, body);
  stamp(body, stmt.origin);
  for (const Var& var : carried) {
    const Var tape = makeVariable({.family = var->family,
                                   .name = var->name + "_tape",
                                   .type = pointerTo(var->type),
                                   .storage = Storage::Tape,
                                   .snapshotOf = var->isShared() && holdsBarrier(stmt) ? var : nullptr});
    recording.tapes[var] = tape;
    saves_[tape] = &stmt;
    body.push_back(
        {Assign{refTo(tape, {slot}), substitute(refTo(var), names)}, stmt.origin, false, "carried from trip to trip"});
  }
  if (isLong && recording.schedule.empty() && recordThinly(stmt, body, slot, recording, out)) body.clear();
  Loop& forward = *out.back().as<Loop>();
  append(body, std::move(forward.body));
  body.push_back({Assign{trips, binary(Op::Add, trips, wide(1))}, stmt.origin});
  forward.body = std::move(body);
  return recording;
}

// Sets up the state at the start of `trip`, with the carried variables from `slot` of their tapes if that is given.
void Reverser::startTrip(const Stmt& stmt, const Recording& recording, const Expr& trip, const Expr& slot, Names& names,
                         Block& out) const {
  const Loop& loop = *stmt.as<Loop>();
  const Names atEntry = names;
  const std::string suffix = loop.counter ? loop.counter->var->name : "now";
  for (const Var& var : stateOf(writesOf(stmt))) {
    if (const auto tape = recording.tapes.find(var); tape != recording.tapes.end()) {
      if (slot) out.push_back(restart(var, refTo(tape->second, {slot}), suffix, names));
    } else if (trip && !var->isMemory()) {
      out.push_back(restart(var, valueAtTrip(loop, var, trip, atEntry), suffix, names));
    }
  }
}

// For a trip that didn't end the loop.
void Reverser::replayTrip(const Stmt& stmt, const Recording& recording, const Expr& trip, Names& names, Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  if (loop.counter) out.push_back(counterAt(*loop.counter, trip, names));
  startTrip(stmt, recording, trip, nullptr, names, out);
  decideExits(loop.body, [&](const Var& flag) { return endsLoop(loop, flag) ? boolLiteral(false) : nullptr; });
  if (holdsBarrier(stmt)) out.push_back(rewind(stmt));
  appendForward(loop.body, names, out);
}

// Leaves the carried variables as they were at the start of `trip`, and refills the tape with the trips on the way.
void Reverser::replayUpTo(const Stmt& stmt, const Recording& recording, const Expr& trip, const Expr& trips,
                          Names& names, Block& out) {
  const Expr start = refTo(makeLocal("checkpoint", offsetType()));
  out.push_back({Declare{start->var, call(recording.schedule + "::nearest", {trip, trips}, offsetType())}});
  startTrip(stmt, recording, nullptr, slotOf(recording.schedule, start, out), names, out);

  const Expr again = refTo(makeLocal("replayed", offsetType()));
  Loop replay{Counter{again->var, start, Op::Less, trip, wide(1)}};
  Names inside = names;
  replayTrip(stmt, recording, again, inside, replay.body);
  const Expr next = slotOf(recording.schedule, binary(Op::Add, again, wide(1)), replay.body);
  for (const auto& [var, tape] : recording.tapes) replay.body.push_back({Assign{refTo(tape, {next}), inside.at(var)}});
  stamp(replay.body, stmt.origin);
  out.push_back({std::move(replay), stmt.origin, false, "Runs only when the tape no longer holds this trip."});
}

// For the branches that leave this loop itself, not one inside it.
void Reverser::decideExits(const Block& body, llvm::function_ref<Expr(const Var&)> isTaken) {
  for (const Stmt& stmt : body) {
    const auto* branch = stmt.as<If>();
    if (!branch) continue;
    if (const Expr decision = branch->exitFlag ? isTaken(branch->exitFlag) : nullptr)
      exitDecisions_[branch->exitFlag] = decision;
    else if (branch->exitFlag)
      exitDecisions_.erase(branch->exitFlag);
    decideExits(branch->then, isTaken);
    decideExits(branch->otherwise, isTaken);
  }
}

void Reverser::reverseTrip(const Stmt& stmt, const Recording& recording, const Expr& trip, const Expr& trips,
                           const Expr& slot, const Names& after, Names names, Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  startTrip(stmt, recording, trip, slot, names, out);
  decideExits(loop.body, [&](const Var& flag) -> Expr {
    if (!endsLoop(loop, flag) || !after.contains(flag)) return nullptr;
    return binary(Op::And, after.at(flag), binary(Op::Equal, wide(trip), binary(Op::Subtract, trips, wide(1))));
  });
  const llvm::SaveAndRestore inStep(isInStep_, holdsBarrier(stmt));
  const llvm::SaveAndRestore goingBack(isGoingBack_, !isInStep_);
  if (isInStep_) out.push_back(rewind(stmt));
  append(out, sweep(loop.body, std::move(names)));
  decideExits(loop.body, [](const Var&) { return Expr(); });
  stamp(out, stmt.origin);
}

void Reverser::reverseLoop(const Stmt& stmt, const Recording& recording, const Names& before, const Names& after,
                           Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  if (recording.jacobian) return applyJacobian(stmt, recording, out);
  if (recording.links) return reverseBusyTrips(stmt, recording, before, after, out);
  const llvm::SaveAndRestore outer(recounting_);
  for (const auto& [var, sum] : recording.sums) {
    const Var again = makeLocal(var->name + "_again", var->type);
    out.push_back({Declare{again, substitute(refTo(var), before)}, stmt.origin});
    recounting_[var] = recounts_[sum->var] = refTo(again);
  }
  Names names = before;
  Loop reversed{.unroll = loop.unroll};
  Expr trip, trips = refTo(recording.trips);
  if (const bool anyOrder = runsInAnyOrder(stmt);
      anyOrder || (recording.isTripByCounter && recording.segmentTrips == 0)) {
    Counter counter = renamed(loop.counter.value(), before);
    names[loop.counter->var] = refTo(counter.var = makeVariable(*counter.var));
    reversed.counter = anyOrder ? counter : backwards(counter);
    trip = tripOf(counter);
  } else {
    if (loop.counter && !loop.condition) {
      trips = refTo(makeLocal("trip_count", offsetType(), Standing::Temporary));
      out.push_back({Declare{trips->var, tripCountOf(renamed(*loop.counter, before))}, stmt.origin});
    }
    if (recording.segmentTrips > 0) return reverseSegments(stmt, recording, trips, before, after, out);
    trip = refTo(makeLocal("trip", offsetType()));
    reversed.counter = backwards({trip->var, wide(0), Op::Less, trips, wide(1)});
    if (loop.counter) reversed.body.push_back(counterAt(*loop.counter, trip, names));
  }

  const bool replays = !recording.schedule.empty();
  if (replays) replayUpTo(stmt, recording, trip, trips, names, reversed.body);
  reverseTrip(stmt, recording, trip, trips, replays ? nullptr : trip, after, std::move(names), reversed.body);
  out.push_back({std::move(reversed), stmt.origin, false,
                 recording.tapes.empty() ? "" : "Back through the " + nameOfLoop(stmt) + "."});
}

}  // namespace adgen
