// What the passes that prepare device code tell the machine that runs it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace adgen::executor {

constexpr unsigned kWarpSize = 32;

// Device pointers are not host addresses. Each holds the number of the object that it was derived from and an offset
// into it, so an overrun is known as one however far it reaches.
using Address = std::uint64_t;
constexpr unsigned kOffsetBits = 38;
constexpr Address kDeviceBit = Address{1} << 62;
constexpr Address kLocalBit = Address{1} << 61;  // the number is then that of one of the thread's own variables
constexpr Address kOffsetOrigin = Address{1} << (kOffsetBits - 1);

constexpr Address addressOf(std::uint64_t object) { return kDeviceBit | object << kOffsetBits | kOffsetOrigin; }
constexpr std::uint64_t objectNumber(Address address) { return (address & (kLocalBit - 1)) >> kOffsetBits; }
constexpr std::int64_t offsetOf(Address address) {
  return static_cast<std::int64_t>(address % (2 * kOffsetOrigin) - kOffsetOrigin);
}

enum class Space : std::uint8_t { Global, Constant, Shared, Local };

// How reports speak of a piece of memory.
struct Label {
  std::string name;
  std::uint64_t elementBytes = 1;
};

// An instruction that calls the machine, which is told its position in DeviceCode::sites.
struct Site {
  Location location;
  std::uint32_t bytes = 0;  // of a load or store
  std::uint32_t alignment = 1, sourceAlignment = 1;
  bool atomic = false;
  bool mayRace = false;
  Label local;                 // of a variable that the instruction creates
  std::string action, remedy;  // of an instruction that can only fail
};

// Its position in DeviceCode::variables is its object number.
struct Variable {
  std::string symbol;  // mangled
  Label label;
  Space space = Space::Global;
  std::uint64_t bytes = 0;
};
constexpr std::uint64_t kDynamicShared = 0;  // the variable that all `extern __shared__` arrays name

struct Kernel {
  std::string symbol;  // mangled
  std::string name;
  std::vector<std::uint64_t> structBytes;  // for each parameter; 0 unless it is a struct, which is passed by address
  std::uint64_t staticSharedBytes = 0, localBytes = 0;
  unsigned maxThreads = 1024;
};

struct DeviceCode {
  std::vector<Site> sites;
  std::vector<Variable> variables;
  std::vector<Kernel> kernels;
};

// Runs one thread of a kernel. Its argument is cudaLaunchKernel's, but for structs.
using KernelEntry = void (*)(void* const* arguments);

// The first twelve are x, y and z of threadIdx, blockIdx, blockDim and gridDim.
enum class Register : std::uint8_t { Lane = 12, Warp, DynamicSharedBytes };

enum class HalfFormat : std::uint8_t { Half, BFloat };

enum class BarrierOp : std::uint8_t { Sync, Count, All, Any };

enum class WarpOp : std::uint8_t {
  Sync,
  ActiveMask,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleXor,
  All,
  Any,
  Uniform,
  Ballot,
  MatchAny,
  MatchAll,
  Add,
  Min,
  Max,
  UnsignedMin,
  UnsignedMax,
  And,
  Or,
  Xor,
};
constexpr std::uint64_t kSourceInRange = std::uint64_t{1} << 32;  // set in a shuffle's result if so

}  // namespace adgen::executor
