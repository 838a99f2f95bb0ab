// What the output is compiled for: --target.
#pragma once

#include <cstdint>

namespace adgen {

enum class Platform : std::uint8_t { Cuda, Cpu, Hip };

inline const char* nameOf(Platform platform) {
  return platform == Platform::Cuda ? "cuda" : platform == Platform::Cpu ? "cpu" : "hip";
}

}  // namespace adgen
