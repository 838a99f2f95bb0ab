// Random numbers that are the same with every compiler and library.
#pragma once

#include <cstdint>
#include <random>

namespace adgen::checking {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(engine_() >> 11) * 0x1p-53);
  }
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  // Of either sign, and never small: whatever it multiplies still counts.
  double weight() {
    const double magnitude = between(0.5, 1);
    return below(2) == 0 ? magnitude : -magnitude;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace adgen::checking
