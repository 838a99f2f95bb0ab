#include "executor/warp.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace adgen::executor {
namespace {

// PTX's definition of shfl.sync. None if the source is out of range.
std::optional<unsigned> sourceLane(const WarpRequest& request, unsigned lane) {
  const int self = static_cast<int>(lane), operand = static_cast<int>(request.source % kWarpSize);
  const int segment = static_cast<int>(request.clamp >> 8 & 31);
  const int limit = (self & segment) | (static_cast<int>(request.clamp & 31) & ~segment);
  if (request.op == WarpOp::ShuffleUp) return self - operand >= limit ? std::optional(self - operand) : std::nullopt;
  int source = (self & segment) | (operand & ~segment);
  if (request.op == WarpOp::ShuffleDown) source = self + operand;
  if (request.op == WarpOp::ShuffleXor) source = self ^ operand;
  return source <= limit ? std::optional(source) : std::nullopt;
}

std::uint32_t lanesHolding(const WarpRequests& requests, std::uint32_t members, std::uint64_t value) {
  std::uint32_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= std::uint32_t{requests[lane].value == value} << lane;
  return lanes & members;
}

std::uint32_t combine(WarpOp op, std::uint32_t a, std::uint32_t b) {
  switch (op) {
    case WarpOp::Min: return std::min<std::int32_t>(a, b);
    case WarpOp::Max: return std::max<std::int32_t>(a, b);
    case WarpOp::UnsignedMin: return std::min(a, b);
    case WarpOp::UnsignedMax: return std::max(a, b);
    case WarpOp::And: return a & b;
    case WarpOp::Or: return a | b;
    case WarpOp::Xor: return a ^ b;
    default: return a + b;
  }
}

std::uint32_t reduce(const WarpRequests& requests, std::uint32_t members, WarpOp op) {
  auto total = static_cast<std::uint32_t>(requests[std::countr_zero(members)].value);
  while ((members &= members - 1) != 0) total = combine(op, total, requests[std::countr_zero(members)].value);
  return total;
}

}  // namespace

std::uint64_t warpResult(const WarpRequests& requests, std::uint32_t members, unsigned lane) {
  const WarpRequest& own = requests[lane];
  switch (own.op) {
    case WarpOp::Sync:
    case WarpOp::ActiveMask: return members;
    case WarpOp::ShuffleIndex:
    case WarpOp::ShuffleUp:
    case WarpOp::ShuffleDown:
    case WarpOp::ShuffleXor: {
      const std::optional<unsigned> source = sourceLane(own, lane);
      if (!source) return own.value;
      return kSourceInRange | (members >> *source & 1 ? requests[*source].value : ~0U);
    }
    case WarpOp::All: return lanesHolding(requests, members, 1) == members;
    case WarpOp::Any: return lanesHolding(requests, members, 1) != 0;
    case WarpOp::Ballot: return lanesHolding(requests, members, 1);
    case WarpOp::Uniform: return lanesHolding(requests, members, own.value) == members;
    case WarpOp::MatchAny: return lanesHolding(requests, members, own.value);
    case WarpOp::MatchAll: return lanesHolding(requests, members, own.value) == members ? own.mask : 0;
    default: return reduce(requests, members, own.op);
  }
}

std::uint32_t findNthSet(std::uint32_t mask, std::uint32_t base, std::int32_t offset) {
  const int step = offset > 0 ? 1 : -1;
  for (std::uint32_t at = base; at < kWarpSize; at += step) {
    const bool isSet = mask >> at & 1;
    if (offset == 0) return isSet ? at : ~0U;
    if (isSet) offset -= step;
    if (offset == 0) return at;
  }
  return ~0U;
}

}  // namespace adgen::executor
