// The pretend GPU: runs a grid one block at a time, with a fiber for each of the block's threads.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "executor/device_code.h"
#include "executor/fiber.h"
#include "executor/memory.h"
#include "executor/races.h"
#include "executor/warp.h"
#include "executor/wide_floats.h"
#include "executor/wide_halves.h"

namespace adgen::executor {

using Extent = std::array<std::uint32_t, 3>;

struct LaunchShape {
  Extent grid{1, 1, 1}, block{1, 1, 1};
  std::uint64_t sharedBytes = 0;
};

struct Settings {
  bool wide = false;       // run kernels promoted to double; see WideFloats
  bool watch = true;       // look for races and reads of unwritten shared memory; bounds are always checked
  bool backwards = false;  // run blocks and threads from the last to the first
  std::uint64_t maxTripsPerBlock = 100'000'000;  // of all loops of all its threads
};

// Thrown where device code does wrong. It ends the launch.
struct Fault {
  Diagnostic diagnostic;
};

class Machine {
 public:
  explicit Machine(const DeviceCode& code) : code_(code) {}

  Settings settings;
  Memory memory;
  WideFloats wideFloats;
  WideHalves wideHalves;
  std::uint64_t steps = 0;   // threads, accesses and loop trips so far: a repeatable measure of time
  std::uint64_t prints = 0;  // calls of printf
  std::string reasonToStop;

  // Returns the fault that ended the launch, if one did.
  std::optional<Diagnostic> run(KernelEntry entry, void* const* arguments, const LaunchShape& shape);

  // The rest serves the thread that is running; see hooks.cpp.
  static Machine& running() { return *running_; }
  const Site& site(std::uint32_t number) const { return code_.sites[number]; }
  std::uint32_t readRegister(std::uint32_t which) const;
  std::uint32_t barrier(BarrierOp op, bool predicate, bool aligned, std::uint32_t site);
  std::uint64_t meetWarp(const WarpRequest& request, std::uint32_t site);
  // A ballot or a shuffle of AMD's, among those of 64 lanes that run in step.
  std::uint64_t meetWave(bool isBallot, std::uint32_t value, std::uint32_t source);
  void countTrip(std::uint32_t site);
  std::uint32_t box(double value, std::uint32_t site);
  std::uint16_t roundToHalf(double value, HalfFormat format, llvm::RoundingMode mode, std::uint32_t site);

  std::uint32_t enterFunction(std::uint32_t site);
  void leaveFunction(std::uint32_t locals) { worker_->liveLocals = locals; }
  Address addLocal(std::uint64_t bytes, std::uint32_t site);
  Space spaceOf(Address address);

  // Where the bytes really are, once the access has been found sound. `value` is what a write will put there, if known.
  std::byte* access(Address address, std::uint64_t bytes, std::uint32_t alignment, AccessKind kind, std::uint32_t site,
                    const void* value = nullptr) {
    ++steps;
    const Place place = find(address);
    if (!place.object || !place.object->contains(place.offset, bytes) || (address & (alignment - 1)) != 0)
      failAccess(address, bytes, alignment, kind, site);
    if (settings.watch && place.object->space != Space::Local) watch(place, bytes, kind, site, value);
    if (!place.object->halves.values.empty() && kind != AccessKind::Write) unparkHalves(place, bytes, site);
    return place.object->bytes.data() + place.offset;
  }

  // Throws Fault, naming the thread ahead of `action`.
  [[noreturn]] void fail(std::uint32_t site, const std::string& action, std::string remedy) const;
  void recordFault(Diagnostic diagnostic) { fault_ = std::move(diagnostic); }
  [[noreturn]] void endThread();

 private:
  // What a thread holds from its first instruction to its last. Threads that never wait share one.
  struct Worker {
    Fiber fiber;
    std::vector<Object> locals;
    std::vector<std::uint32_t> localSites;
    std::uint32_t liveLocals = 0;
  };

  enum class State : std::uint8_t { Ready, AtBarrier, AtWarp, AtWave, Done };

  struct Thread {
    Extent index{};
    State state = State::Ready;
    std::unique_ptr<Worker> worker;
    std::uint32_t site = 0;  // where it waits
    BarrierOp barrierOp = BarrierOp::Sync;
    bool predicate = false, aligned = false;
    std::uint64_t result = 0;
  };

  // scheduler.cpp
  void runBlock();
  bool runWarp(unsigned warp);
  void runThread(unsigned number);
  bool releaseLanes(unsigned warp, bool othersCanRun);
  std::uint32_t lanesIn(unsigned warp, State state) const;
  bool releaseWaves();
  void releaseBarrier();
  void unparkHalves(Place place, std::uint64_t bytes, std::uint32_t site);
  template <class Attempt>
  auto withRoomFor(const char* what, std::uint32_t site, Attempt attempt);
  template <class Table>
  void collect(Table& table);
  Extent blockAt(std::uint64_t turn) const;
  std::string nameThread(unsigned thread, const Extent& block) const;
  [[noreturn]] void failAt(unsigned thread, std::uint32_t where, const std::string& action, std::string remedy) const;

  // access.cpp
  Place find(Address address) {
    if ((address & kLocalBit) == 0) return memory.find(address);
    const std::uint64_t number = objectNumber(address);
    return {number < worker_->liveLocals ? &worker_->locals[number] : nullptr, offsetOf(address)};
  }
  void watch(Place place, std::uint64_t bytes, AccessKind kind, std::uint32_t site, const void* value);
  [[noreturn]] void failAccess(Address address, std::uint64_t bytes, std::uint32_t alignment, AccessKind kind,
                               std::uint32_t where);
  [[noreturn]] void failRace(Place place, AccessKind kind, std::uint32_t where, const Conflict& conflict) const;

  static inline thread_local Machine* running_ = nullptr;

  const DeviceCode& code_;
  Timeline timeline_;
  std::vector<std::unique_ptr<Worker>> idleWorkers_;

  // Of the launch under way.
  KernelEntry entry_ = nullptr;
  void* const* arguments_ = nullptr;
  LaunchShape shape_;
  std::optional<Diagnostic> fault_;

  // Of the block under way.
  std::uint64_t turn_ = 0;
  Extent block_{};
  std::vector<Thread> threads_;
  std::vector<WarpRequests> requests_;  // for each warp
  std::uint64_t trips_ = 0;
  bool wantsCollection_ = false, isWaveWaiting_ = false;

  unsigned thread_ = 0;
  Worker* worker_ = nullptr;
};

}  // namespace adgen::executor
