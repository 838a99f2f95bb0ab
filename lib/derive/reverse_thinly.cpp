// Two ways to tape only some of a loop's trips.
//
// If a test skips the whole of a trip's work, the trips that pass it form a list, and only they are taped and reversed.
// If a trip is cheaper to repeat than its state is to write and read back, the tape holds the start of each segment of
// trips, and a segment is run again in registers just before it is reversed.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/costs.h"
#include "analysis/loops.h"
#include "derive/reverser.h"
#include "tree/collectives.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostSegmentBytes = 16;  // of state; a segment's take eight times that in registers

// Longer segments have more loads in flight, and take a register a trip for each element and each float of state.
std::int64_t segmentTripsFor(const Block& body, std::int64_t stateBytes, const Substitution& adjoints) {
  constexpr std::int64_t kShort = 8, kLong = 16, kMostBytesForLong = 24;
  std::vector<Expr> elements;
  std::int64_t bytes = stateBytes;
  const VarSet written = writesOf(body);
  forEachNode(body, [&](const Expr& node) {
    if (!node->var || !node->var->isMemory() || llvm::any_of(elements, [&](const Expr& e) { return equal(e, node); }))
      return;
    elements.push_back(node);
    bytes += static_cast<std::int64_t>(node->type->bytes) *
             (adjoints.contains(node->var) && !written.contains(node->var) ? 2 : 1);
  });
  return !elements.empty() && bytes <= kMostBytesForLong ? kLong : kShort;
}

// The nested branches, outermost first, in whose one arm all of a trip's work is.
template <class Statement>
auto busyBranchesOf(Statement& stmt) {
  const Loop& loop = *stmt.template as<Loop>();
  const auto isWork = [&](const Stmt& inner) {
    return !inner.as<Declare>() && !(inner.as<Assign>() && strideOf(loop, targetOf(inner)->var));
  };
  std::vector<decltype(stmt.template as<If>())> branches;
  for (auto* block = &stmt.template as<Loop>()->body; llvm::count_if(*block, isWork) == 1;) {
    auto* branch = llvm::find_if(*block, isWork)->template as<If>();
    if (!branch || (!branch->then.empty() && !branch->otherwise.empty())) break;
    branches.push_back(branch);
    block = branch->then.empty() ? &branch->otherwise : &branch->then;
  }
  return branches;
}

}  // namespace

bool Reverser::recordThinly(const Stmt& stmt, const Block& records, const Expr& trip, Recording& recording,
                            Block& out) {
  std::int64_t bytes = 0;
  for (const Var& var : llvm::make_first_range(recording.tapes)) {
    if (var->isArray() || var->isMemory()) return false;
    bytes += static_cast<std::int64_t>(var->type->bytes);
  }
  if (holdsCollective(stmt) || anyStmt(stmt, isSuppliedAdjoint) ||
      llvm::any_of(stateOf(writesOf(stmt)), std::mem_fn(&Variable::isMemory)))
    return false;
  const Var witness = recording.tapes.begin()->second;
  const std::string theLoop = "The " + nameOfLoop(stmt);

  // Stores are left out of the forward sweep, so the source is asked whether the arm holds all the work.
  const std::vector<If*> branches = busyBranchesOf(out.back());
  if (!branches.empty() && branches.size() == busyBranchesOf(stmt).size()) {
    recording.lastBusy = makeLocal("last_busy", intType());
    recording.links = makeVariable({.name = "busy_tape", .type = pointerTo(intType()), .storage = Storage::Tape});
    saves_[recording.links] = &stmt;
    const Expr last = refTo(recording.lastBusy);
    Block listing = records;
    listing.push_back(
        {Assign{refTo(recording.links, {trip}), last}, stmt.origin, false, "the busy trip before this one"});
    listing.push_back({Assign{last, cast(trip, intType())}, stmt.origin});
    Block& arm = branches.back()->then.empty() ? branches.back()->otherwise : branches.back()->then;
    arm.insert(arm.begin(), listing.begin(), listing.end());
    out.insert(out.end() - 1, {Declare{recording.lastBusy, integerLiteral(-1)}, stmt.origin});
    methods_[recording.links] = theLoop + " is taped and reversed only for the trips that did any work.";
    return true;
  }

  const Block& body = stmt.as<Loop>()->body;
  if (bytes > kMostSegmentBytes || costOf(body) > 2 * bytes * kCostPerByte ||
      anyStmt(body, [](const Stmt& inner) { return inner.as<Loop>(); }))
    return false;
  recording.segmentTrips = segmentTripsFor(body, bytes, inputs_.adjoints);
  const Expr length = integerLiteral(recording.segmentTrips, trip->type);
  Block sometimes = records;
  for (Stmt& record : sometimes)
    record.as<Assign>()->target = refTo(targetOf(record)->var, {binary(Op::Divide, trip, length)});
  Block& forward = out.back().as<Loop>()->body;
  forward.insert(
      forward.begin(),
      {If{binary(Op::Equal, binary(Op::Remainder, trip, length), literal(0, trip->type)), std::move(sometimes), {}},
       stmt.origin});
  out.back().as<Loop>()->unroll = "unroll " + std::to_string(recording.segmentTrips);
  tripsPerSlot_[&stmt] = recording.segmentTrips;
  methods_[witness] = theLoop + " is taped once in " + std::to_string(recording.segmentTrips) +
                      " trips, and the rest are run again in registers.";
  return true;
}

void Reverser::reverseBusyTrips(const Stmt& stmt, const Recording& recording, Names names, const Names& after,
                                Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  const Expr pending = refTo(recording.lastBusy), trip = refTo(makeLocal("trip", intType()));
  Loop reversed{.condition = binary(Op::GreaterEqual, pending, integerLiteral(0))};
  reversed.body = {{Declare{trip->var, pending}}, {Assign{pending, refTo(recording.links, {trip})}}};
  if (loop.counter) reversed.body.push_back(counterAt(*loop.counter, trip, names));
  const llvm::SaveAndRestore outer(busyBranches_);
  for (const If* branch : busyBranchesOf(stmt)) busyBranches_.insert(branch);
  reverseTrip(stmt, recording, trip, refTo(recording.trips), trip, after, std::move(names), reversed.body);
  out.push_back(
      {std::move(reversed), stmt.origin, false, "Back through the busy trips of the " + nameOfLoop(stmt) + "."});
}

void Reverser::reverseSegments(const Stmt& stmt, const Recording& recording, const Expr& trips, Names names,
                               const Names& after, Block& out) {
  const Loop& loop = *stmt.as<Loop>();
  const auto wide = [](std::int64_t number) { return integerLiteral(number, offsetType()); };
  const Expr segment = refTo(makeLocal("segment", offsetType())), first = refTo(makeLocal("first_trip", offsetType()));
  const Expr count = refTo(makeLocal("segment_trips", intType()));
  Block body = {
      {Declare{first->var, binary(Op::Multiply, segment, wide(recording.segmentTrips))}},
      {Declare{count->var, cast(call("adgen::least", {binary(Op::Subtract, trips, first), wide(recording.segmentTrips)},
                                     offsetType()),
                                intType())}}};
  Names replayed = names;
  startTrip(stmt, recording, nullptr, segment, replayed, body);
  Recording inRegisters = recording;
  for (auto& [var, tape] : inRegisters.tapes) {
    tape = makeLocal(var->name + "_segment", arrayOf(var->type, recording.segmentTrips));
    body.push_back({Declare{tape, nullptr}});
  }
  const auto eachTrip = [&](bool isBackwards, llvm::function_ref<void(const Expr&, const Expr&, Block&)> build) {
    const Expr place = refTo(makeLocal("place", intType()));
    If exists{binary(Op::Less, place, count), {}, {}};
    build(place, binary(Op::Add, first, cast(place, offsetType())), exists.then);
    const Counter counter = isBackwards ? Counter{place->var, integerLiteral(recording.segmentTrips - 1),
                                                  Op::GreaterEqual, integerLiteral(0), integerLiteral(1)}
                                        : upTo(place->var, integerLiteral(recording.segmentTrips));
    body.push_back({Loop{counter, nullptr, {{std::move(exists)}}, "unroll"}});
  };
  eachTrip(false, [&](const Expr& place, const Expr& trip, Block& each) {
    for (const auto& [var, array] : inRegisters.tapes)
      each.push_back({Assign{refTo(array, {place}), replayed.at(var)}});
    // The loop's last trip may have left it early, and then the rest of that trip must not run.
    If isWhole{loop.condition ? binary(Op::Less, binary(Op::Add, place, integerLiteral(1)), count) : boolLiteral(true),
               {},
               {}};
    replayTrip(stmt, recording, trip, replayed, isWhole.then);
    each.push_back({std::move(isWhole)});
  });
  eachTrip(true, [&](const Expr& place, const Expr& trip, Block& each) {
    if (loop.counter) each.push_back(counterAt(*loop.counter, trip, names));
    reverseTrip(stmt, inRegisters, trip, trips, place, after, names, each);
  });
  forEachStmtIn(body, [&](Stmt& inner) { inner.origin = inner.origin ? inner.origin : stmt.origin; });
  const Expr last =
      binary(Op::Subtract, call("adgen::trip_count", {trips, wide(recording.segmentTrips)}, offsetType()), wide(1));
  out.push_back({Loop{Counter{segment->var, last, Op::GreaterEqual, wide(0), wide(1)}, nullptr, std::move(body)},
                 stmt.origin, false, "Back through the " + nameOfLoop(stmt) + ", a segment at a time."});
}

}  // namespace adgen
