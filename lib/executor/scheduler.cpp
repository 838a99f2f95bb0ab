// Which thread runs when. A thread runs until it ends, waits for others, or has had a long turn.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <bit>

#include "executor/machine.h"

namespace adgen::executor {
namespace {

constexpr unsigned kWaveSize = 64;
constexpr std::uint64_t kTripsPerTurn = 1 << 14;  // so that a thread that spins on a flag lets the others set it

std::uint64_t volume(const Extent& extent) { return std::uint64_t{extent[0]} * extent[1] * extent[2]; }

Extent unflatten(std::uint64_t position, const Extent& extent) {
  return {static_cast<std::uint32_t>(position % extent[0]),
          static_cast<std::uint32_t>(position / extent[0] % extent[1]),
          static_cast<std::uint32_t>(position / extent[0] / extent[1])};
}

std::string spell(const Extent& index, const Extent& extent) {
  if (extent[1] == 1 && extent[2] == 1) return std::to_string(index[0]);
  return "(" + std::to_string(index[0]) + ", " + std::to_string(index[1]) + ", " + std::to_string(index[2]) + ")";
}

}  // namespace

std::optional<Diagnostic> Machine::run(KernelEntry entry, void* const* arguments, const LaunchShape& shape) {
  const llvm::SaveAndRestore<Machine*> inForce(running_, this);
  entry_ = entry;
  arguments_ = arguments;
  shape_ = shape;
  threads_.resize(volume(shape.block));
  for (auto [position, thread] : llvm::enumerate(threads_)) thread.index = unflatten(position, shape.block);
  requests_.resize(llvm::divideCeil(threads_.size(), kWarpSize));
  memory.find(addressOf(kDynamicShared)).object->resize(shape.sharedBytes);
  timeline_.startLaunch();
  try {
    for (turn_ = 0; turn_ < volume(shape.grid); ++turn_) {
      block_ = blockAt(turn_);
      runBlock();
    }
  } catch (Fault& fault) {
    threads_.clear();
    return std::move(fault.diagnostic);
  }
  return std::nullopt;
}

Extent Machine::blockAt(std::uint64_t turn) const {
  return unflatten(settings.backwards ? volume(shape_.grid) - 1 - turn : turn, shape_.grid);
}

void Machine::runBlock() {
  timeline_.startBlock();
  trips_ = 0;
  steps += threads_.size();
  for (Thread& thread : threads_) thread.state = State::Ready;
  const auto warps = static_cast<unsigned>(requests_.size());
  while (true) {
    bool unfinishedTurns = false;
    for (unsigned turn = 0; turn < warps; ++turn)
      unfinishedTurns |= runWarp(settings.backwards ? warps - 1 - turn : turn);
    if (releaseWaves() || unfinishedTurns) continue;
    if (llvm::all_of(threads_, [](const Thread& thread) { return thread.state == State::Done; })) return;
    releaseBarrier();
  }
}

// Returns whether some lane could go on.
bool Machine::runWarp(unsigned warp) {
  for (std::uint32_t ready = lanesIn(warp, State::Ready); ready != 0;) {
    const unsigned lane = settings.backwards ? std::bit_width(ready) - 1 : std::countr_zero(ready);
    ready ^= 1U << lane;
    runThread(warp * kWarpSize + lane);
  }
  const bool interrupted = lanesIn(warp, State::Ready) != 0;
  return releaseLanes(warp, interrupted) || interrupted;
}

void Machine::runThread(unsigned number) {
  Thread& thread = threads_[number];
  if (!thread.worker) {
    if (idleWorkers_.empty()) idleWorkers_.push_back(std::make_unique<Worker>());
    thread.worker = std::move(idleWorkers_.back());
    idleWorkers_.pop_back();
    thread.worker->liveLocals = 0;
    const auto body = [](void* self) {
      Machine& machine = *static_cast<Machine*>(self);
      machine.entry_(machine.arguments_);
      machine.endThread();
    };
    thread.worker->fiber.start(body, this);
  }
  thread_ = number;
  worker_ = thread.worker.get();
  worker_->fiber.resume();
  while (std::exchange(wantsCollection_, false)) {
    if (wideFloats.isFull()) collect(wideFloats);
    for (const std::unique_ptr<Object>& object : memory.objects()) wideHalves.park(object->bytes, object->halves);
    collect(wideHalves);
    worker_->fiber.resume();
  }
  if (fault_) throw Fault{*std::exchange(fault_, std::nullopt)};
  if (thread.state == State::Done) idleWorkers_.push_back(std::move(thread.worker));
}

void Machine::endThread() {
  threads_[thread_].state = State::Done;
  worker_->fiber.suspend();
  llvm_unreachable("a thread that has ended was resumed");
}

std::uint32_t Machine::lanesIn(unsigned warp, State state) const {
  std::uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize && warp * kWarpSize + lane < threads_.size(); ++lane)
    lanes |= std::uint32_t{threads_[warp * kWarpSize + lane].state == state} << lane;
  return lanes;
}

// Completes each collective operation that all its lanes have reached. Lanes that have ended are not waited for.
bool Machine::releaseLanes(unsigned warp, bool othersCanRun) {
  const std::uint32_t waiting = lanesIn(warp, State::AtWarp);
  if (waiting == 0) return false;
  const std::uint32_t live =
      waiting | lanesIn(warp, State::Ready) | lanesIn(warp, State::AtBarrier) | lanesIn(warp, State::AtWave);
  const WarpRequests& requests = requests_[warp];
  Thread* const lanes = &threads_[std::size_t{warp} * kWarpSize];
  bool released = false;
  for (std::uint32_t left = waiting; left != 0;) {
    const unsigned first = std::countr_zero(left);
    const WarpRequest& request = requests[first];
    const bool asksWhoIsHere = request.op == WarpOp::ActiveMask;
    std::uint32_t members = 0;
    for (unsigned lane = first; lane < kWarpSize; ++lane)
      if (left >> lane & 1 && requests[lane].op == request.op && requests[lane].mask == request.mask &&
          (!asksWhoIsHere || lanes[lane].site == lanes[first].site))
        members |= 1U << lane;
    left &= ~members;
    if (asksWhoIsHere ? othersCanRun : members != (request.mask & live)) continue;

    if (request.op == WarpOp::Sync) timeline_.syncWarp(warp, members);
    for (unsigned lane = first; lane < kWarpSize; ++lane) {
      if (!(members >> lane & 1)) continue;
      lanes[lane].result = warpResult(requests, members, lane);
      lanes[lane].state = State::Ready;
    }
    released = true;
  }
  return released;
}

// Whichever lanes have come to the same kind of call in this round make it together. An absent one gives poison.
bool Machine::releaseWaves() {
  if (!std::exchange(isWaveWaiting_, false)) return false;
  const auto requestOf = [&](std::size_t thread) -> const WarpRequest& {
    return requests_[thread / kWarpSize][thread % kWarpSize];
  };
  for (std::size_t first = 0; first < threads_.size(); first += kWaveSize) {
    const std::size_t count = std::min<std::size_t>(kWaveSize, threads_.size() - first);
    std::uint64_t waiting = 0, shuffling = 0, votes = 0;
    for (std::size_t lane = 0; lane < count; ++lane) {
      if (threads_[first + lane].state != State::AtWave) continue;
      const WarpRequest& request = requestOf(first + lane);
      waiting |= 1ULL << lane;
      if (request.op == WarpOp::Ballot)
        votes |= request.value << lane;
      else
        shuffling |= 1ULL << lane;
    }
    for (; waiting != 0; waiting &= waiting - 1) {
      const std::size_t thread = first + std::countr_zero(waiting), source = requestOf(thread).source % kWaveSize;
      threads_[thread].state = State::Ready;
      threads_[thread].result = requestOf(thread).op == WarpOp::Ballot ? votes
                                : shuffling >> source & 1              ? requestOf(first + source).value
                                                                       : ~0U;
    }
  }
  return true;
}

// No thread can run, and some have not ended.
void Machine::releaseBarrier() {
  const auto waitsFor = [](State state) { return [state](const Thread& thread) { return thread.state == state; }; };
  if (const auto stuck = llvm::find_if(threads_, waitsFor(State::AtWarp)); stuck != threads_.end())
    failAt(stuck - threads_.begin(), stuck->site,
           "is in a deadlock: it waits for lanes of its mask that wait elsewhere",
           "every live lane that the mask names must make the same call with the same mask");

  const Thread& first = *llvm::find_if(threads_, waitsFor(State::AtBarrier));
  unsigned arrived = 0, votes = 0;
  for (const auto [number, thread] : llvm::enumerate(threads_)) {
    if (thread.state == State::Done) continue;
    if (thread.site != first.site && (thread.aligned || first.aligned))
      failAt(
          number, thread.site,
          "is in a deadlock: it waits at this barrier, and others at the one at " + citation(site(first.site).location),
          "all live threads of a block must reach the same barrier");
    ++arrived;
    votes += thread.predicate;
  }
  timeline_.passBarrier();
  for (Thread& thread : threads_) {
    if (thread.state == State::Done) continue;
    thread.result = thread.barrierOp == BarrierOp::Count ? votes
                    : thread.barrierOp == BarrierOp::All ? votes == arrived
                                                         : votes > 0;
    thread.state = State::Ready;
  }
}

std::uint32_t Machine::barrier(BarrierOp op, bool predicate, bool aligned, std::uint32_t site) {
  Thread& thread = threads_[thread_];
  thread.state = State::AtBarrier;
  thread.site = site;
  thread.barrierOp = op;
  thread.predicate = predicate;
  thread.aligned = aligned;
  steps += 2;
  worker_->fiber.suspend();
  return thread.result;
}

std::uint64_t Machine::meetWarp(const WarpRequest& request, std::uint32_t site) {
  if (!(request.mask >> thread_ % kWarpSize & 1))
    fail(site, "is not in the mask that it passes", "the mask must name every lane that makes the call");
  Thread& thread = threads_[thread_];
  thread.state = State::AtWarp;
  thread.site = site;
  requests_[thread_ / kWarpSize][thread_ % kWarpSize] = request;
  steps += 4;
  worker_->fiber.suspend();
  return thread.result;
}

std::uint64_t Machine::meetWave(bool isBallot, std::uint32_t value, std::uint32_t source) {
  Thread& thread = threads_[thread_];
  thread.state = State::AtWave;
  requests_[thread_ / kWarpSize][thread_ % kWarpSize] = {isBallot ? WarpOp::Ballot : WarpOp::ShuffleIndex, 0, value,
                                                         source};
  isWaveWaiting_ = true;
  worker_->fiber.suspend();
  return thread.result;
}

void Machine::countTrip(std::uint32_t site) {
  ++steps;
  if (++trips_ > settings.maxTripsPerBlock)
    fail(site, "seems never to leave this loop: its block has made " + std::to_string(trips_ - 1) + " trips",
         "blocks run one at a time, so none can wait for another; if the loop does end, use a smaller case");
  if (trips_ % kTripsPerTurn == 0) worker_->fiber.suspend();
}

// Collects garbage if `attempt` finds a table full.
template <class Attempt>
auto Machine::withRoomFor(const char* what, std::uint32_t site, Attempt attempt) {
  if (const auto result = attempt()) return result;
  wantsCollection_ = true;
  worker_->fiber.suspend();  // which puts this thread's registers on its stack
  if (const auto result = attempt()) return result;
  fail(site, std::string("stores more ") + what + " than can be held in double precision", "use a smaller case");
}

std::uint32_t Machine::box(double value, std::uint32_t site) {
  return *withRoomFor("floats", site, [&] { return wideFloats.box(value); });
}

std::uint16_t Machine::roundToHalf(double value, HalfFormat format, llvm::RoundingMode mode, std::uint32_t site) {
  steps += 4;
  value = wideHalves.round(value, format, mode, turn_ * threads_.size() + thread_, site);
  return *withRoomFor("16-bit floats", site, [&] { return wideHalves.box(value, format); });
}

void Machine::unparkHalves(Place place, std::uint64_t bytes, std::uint32_t site) {
  withRoomFor("16-bit floats", site, [&] {
    return wideHalves.unpark(place.object->bytes, place.object->halves, place.offset, place.offset + bytes);
  });
}

template <class Table>
void Machine::collect(Table& table) {
  for (const std::unique_ptr<Object>& object : memory.objects()) table.mark(object->bytes);
  for (const Thread& thread : threads_) {
    table.mark(std::as_bytes(std::span(&thread.result, 1)));
    if (!thread.worker) continue;
    table.mark(thread.worker->fiber.liveStack());
    for (const Object& local : thread.worker->locals) table.mark(local.bytes);
  }
  table.mark(std::as_bytes(std::span(requests_)));
  table.sweep();
}

std::uint32_t Machine::readRegister(std::uint32_t which) const {
  switch (static_cast<Register>(which)) {
    case Register::Lane: return thread_ % kWarpSize;
    case Register::Warp: return thread_ / kWarpSize;
    case Register::DynamicSharedBytes: return shape_.sharedBytes;
  }
  const std::array extents = {&threads_[thread_].index, &block_, &shape_.block, &shape_.grid};
  return (*extents[which / 3])[which % 3];
}

std::string Machine::nameThread(unsigned thread, const Extent& block) const {
  return "thread " + spell(threads_[thread].index, shape_.block) + " of block " + spell(block, shape_.grid);
}

void Machine::failAt(unsigned thread, std::uint32_t where, const std::string& action, std::string remedy) const {
  throw Fault{{site(where).location, nameThread(thread, block_) + " " + action, std::move(remedy)}};
}

void Machine::fail(std::uint32_t site, const std::string& action, std::string remedy) const {
  failAt(thread_, site, action, std::move(remedy));
}

}  // namespace adgen::executor
