// Lets a kernel test itself: main() returns the line of an expectation that failed, or 0.
#pragma once

__device__ int failed_line;
#define EXPECT(condition) ((condition) ? 0 : atomicExch(&failed_line, __LINE__))

inline int verdict() {
  int line = -1;
  if (cudaGetLastError() == cudaSuccess) cudaMemcpyFromSymbol(&line, failed_line, sizeof line);
  return line;
}

// More bits than a float has, so that the double-precision run must carry them through whatever moves a float.
__device__ double third = 1.0 / 3;

__device__ inline bool near(float value, double expected) {
  const bool is_wide = static_cast<double>(static_cast<float>(third)) == third;
  return fabs(value - expected) <= (is_wide ? 1e-13 : 1e-5) * fabs(expected);
}
