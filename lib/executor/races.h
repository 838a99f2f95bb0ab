// Finds pairs of accesses that nothing orders, whichever order the threads happened to run in.
//
// A clock ticks at each launch, block, barrier and __syncwarp, and every piece of memory remembers who last touched it
// and when. Blocks run one at a time, so the time alone tells which launch and block an access belongs to.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "executor/device_code.h"

namespace adgen::executor {

enum class AccessKind : std::uint8_t { Read, Write, Atomic };

struct Access {
  std::uint32_t time = 0;  // 0: there was none
  std::uint32_t thread : 10 = 0;
  std::uint32_t site : 22 = 0;
};

class Timeline {
 public:
  void startLaunch();
  void startBlock();
  void passBarrier() { lastBarrier_ = ++now_; }
  void syncWarp(unsigned warp, std::uint32_t lanes);

  Access stamp(unsigned thread, std::uint32_t site) const { return {now_, thread, site}; }
  bool inThisBlock(Access access) const { return access.time >= blockStart_; }
  // The position, in the order they ran, of the block of an access of this launch.
  std::uint64_t blockOf(Access access) const;

  // Whether `earlier` is sure to come before whatever `thread` does now.
  bool orders(Access earlier, unsigned thread, Space space) const {
    if (!inThisBlock(earlier)) return earlier.time < launchStart_ || space == Space::Shared;
    if (earlier.time < lastBarrier_ || earlier.thread == thread) return true;
    return earlier.thread / kWarpSize == thread / kWarpSize &&
           earlier.time < synced_[thread][earlier.thread % kWarpSize];
  }

 private:
  using LaneTimes = std::array<std::uint32_t, kWarpSize>;

  std::uint32_t now_ = 0, launchStart_ = 0, blockStart_ = 0, lastBarrier_ = 0;
  std::vector<std::uint32_t> blockStarts_;
  // [thread][lane]: the thread has seen what that lane of its warp did before this time.
  std::vector<LaneTimes> synced_ = std::vector<LaneTimes>(1024);
};

struct Conflict {
  Access earlier;
  AccessKind kind;
};

// The accesses to one object.
class History {
 public:
  struct Visit {
    Access access;
    AccessKind kind;
    Space space;
    bool changesNothing = false;  // a write of the value that is there already: threads may agree on a result
  };

  // Records the visit, unless it conflicts with an earlier one.
  std::optional<Conflict> visit(const Timeline& timeline, const Visit& visit, std::uint64_t offset, std::uint64_t bytes,
                                std::uint64_t objectBytes);
  // Whether the running block has written any of these bytes, which have been visited.
  bool isWritten(const Timeline& timeline, std::uint64_t offset, std::uint64_t bytes) const;

 private:
  // Two of each are enough to keep one that a later write conflicts with, as long as they are of different warps.
  using Witnesses = std::array<Access, 2>;
  struct Cell {
    Access write;
    Witnesses reads, atomics;
  };
  static constexpr std::uint64_t kPageBytes = 1024;
  // A cell for each word, until something smaller is accessed; then one for each byte.
  struct Page {
    unsigned shift = 2;
    std::vector<Cell> cells;
  };

  Page& pageFor(std::uint64_t offset, bool wholeWords);
  static std::optional<Conflict> visitCell(const Timeline& timeline, const Visit& visit, Cell& cell);

  std::vector<Page> pages_;
};

}  // namespace adgen::executor
