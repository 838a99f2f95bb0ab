// What a warp's shuffles, votes, matches and reductions return.
#pragma once

#include <array>
#include <cstdint>

#include "executor/device_code.h"

namespace adgen::executor {

// One lane's operands, as PTX has them.
struct WarpRequest {
  WarpOp op = WarpOp::Sync;
  std::uint32_t mask = 0;
  std::uint64_t value = 0;
  std::uint32_t source = 0, clamp = 0;  // of a shuffle
};

using WarpRequests = std::array<WarpRequest, kWarpSize>;

// The result for `lane`, when the lanes in `members` take part. A shuffle from any other lane gives poison.
std::uint64_t warpResult(const WarpRequests& requests, std::uint32_t members, unsigned lane);

// PTX's fns: the position of the |offset|-th set bit from `base`, upwards or downwards. All ones if there is none.
std::uint32_t findNthSet(std::uint32_t mask, std::uint32_t base, std::int32_t offset);

}  // namespace adgen::executor
