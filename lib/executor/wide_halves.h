// Rounds to __half and __nv_bfloat16, and lets a step far below their precision pass through them.
//
// An adjoint sees values as the kernel rounds them, and takes rounding to have derivative 1. To difference that
// function, a first run records what each rounding adds, and later runs add the same amount in place of rounding.
//
// The result has to fit in 16 bits, which have no NaNs to spare for it. But the first run also shows which patterns the
// kernel uses as numbers. Any other can be a handle to a double, and whatever moves the bits moves the double.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/FloatingPointMode.h>

#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "executor/device_code.h"

namespace adgen::executor {

// Handles are few, so an array whose 16-bit floats are known gives its own up at each collection. It keeps the doubles
// beside it, and gets new handles for those that are read.
struct ParkedHalves {
  static constexpr std::uint16_t kMarker = 0x7ffe;  // in the place of a parked value; a NaN that no GPU makes

  std::vector<std::uint32_t> offsets;  // of all its 16-bit floats, sorted
  std::vector<double> values;          // one for each of them; empty until any is parked
};

class WideHalves {
 public:
  enum class Mode : std::uint8_t { Round, Record, Replay };

  // Frees all handles. Recording forgets the last record.
  void begin(Mode mode);
  // Of the recorded run.
  bool hasRoundedTo(HalfFormat format) const { return formats_[static_cast<unsigned>(format)]; }

  double widen(std::uint16_t bits, HalfFormat format);
  // What a conversion gives. `thread` counts through the grid.
  double round(double value, HalfFormat format, llvm::RoundingMode mode, std::uint64_t thread, std::uint32_t site);
  // The value's own bits if it has some, else a handle. None if there is no handle left.
  std::optional<std::uint16_t> box(double value, HalfFormat format);

  void park(std::span<std::byte> array, ParkedHalves& parked) const;
  // Those from `begin` to `end`. False if the handles run out.
  bool unpark(std::span<std::byte> array, const ParkedHalves& parked, std::uint64_t begin, std::uint64_t end);
  double read(std::span<const std::byte> array, const ParkedHalves& parked, std::uint32_t offset, HalfFormat format);

  // As in WideFloats.
  void keep();
  void mark(std::span<const std::byte> bytes);
  void sweep();

 private:
  static constexpr std::uint16_t kHandles = 0x7c00;  // below both formats' infinities, which code tests by their bits

  // The roundings of one thread at one site, so that a branch elsewhere doesn't put them out of step.
  struct Trail {
    std::vector<double> additions;
    std::size_t replayed = 0;
  };

  bool mayBeHandle(std::uint16_t magnitude) const;
  std::optional<double> valueOfHandle(std::uint16_t bits) const;
  std::optional<std::uint16_t> newHandle(double value);
  void noteNumber(std::uint16_t bits);

  Mode mode_ = Mode::Round;
  std::bitset<2> formats_;
  llvm::DenseMap<std::pair<std::uint64_t, std::uint32_t>, Trail> trails_;
  std::bitset<kHandles> numbers_, inUse_, kept_, marked_;
  std::vector<double> values_ = std::vector<double>(kHandles);  // magnitudes: the sign stays in the sign bit
  std::uint16_t next_ = 0;                                      // no handle below it is free
};

}  // namespace adgen::executor
