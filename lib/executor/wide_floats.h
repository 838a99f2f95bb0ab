// Lets a float's four bytes stand for a double.
//
// A kernel that is promoted to double must keep its layouts, casts, copies and shuffles. So where a double has to go
// into a float's place, the place gets a signalling NaN whose payload is a position in this table. Arithmetic never
// produces such a NaN, and whatever moves the bits moves the double.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace adgen::executor {

class WideFloats {
 public:
  static constexpr std::uint32_t kCapacity = (1U << 22) - 1;

  // The float's own bits if it is one exactly. None if the table is full.
  std::optional<std::uint32_t> box(double value);
  double unbox(std::uint32_t bits) const;
  bool isFull() const { return values_.size() == kCapacity && free_.empty(); }

  // Entries from before the last call of keep() outlive sweep().
  void keep() { kept_ = values_.size(); }
  void clear();

  // Garbage collection: mark() every range that may hold a box, then sweep() to free the other entries.
  void mark(std::span<const std::byte> bytes);
  void sweep();

 private:
  std::optional<std::uint32_t> entryOf(std::uint32_t bits) const;

  std::vector<double> values_;  // magnitudes: the sign stays in the float's sign bit, where code may look for it
  std::size_t kept_ = 0;
  std::vector<bool> marked_;
  std::vector<std::uint32_t> free_;
};

}  // namespace adgen::executor
