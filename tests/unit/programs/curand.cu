// cuRAND's device API.
#include <curand_kernel.h>

#include "expect.cuh"

constexpr int kDraws = 2000;

template <class Draw>
__device__ bool has_moments(double mean, double variance, Draw draw) {
  double sum = 0, squares = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double deviation = draw() - mean;
    sum += deviation;
    squares += deviation * deviation;
  }
  return fabs(sum) < 4 * sqrt(variance * kDraws) && fabs(squares / kDraws / variance - 1) < 0.15;
}

template <class State>
__global__ void distributions() {
  State state, ahead;
  curand_init(1234, threadIdx.x, 0, &state);
  curand_init(1234, threadIdx.x, 5, &ahead);
  for (int i = 0; i < 5; ++i) curand(&state);
  EXPECT(curand(&state) == curand(&ahead));
  EXPECT(has_moments(0.5, 1.0 / 12, [&] { return curand_uniform(&state); }));
  EXPECT(has_moments(0.5, 1.0 / 12, [&] { return curand_uniform_double(&state); }));
  EXPECT(has_moments(0, 1, [&] { return curand_normal(&state); }));
  EXPECT(has_moments(0, 1, [&] { return curand_normal_double(&state); }));
}

__global__ void philox() {
  curandStatePhilox4_32_10_t state;
  curand_init(0, 0, 0, &state);
  const uint4 first = curand4(&state);  // Philox's known answer for a zero key and counter
  EXPECT(first.x == 0x6627e8d5 && first.y == 0xe169c58d && first.z == 0xbc57ac4c && first.w == 0x9b00dbd8);
  EXPECT(has_moments(0.5, 1.0 / 12, [&] { return curand_uniform4(&state).z; }));
  EXPECT(has_moments(0, 1, [&] { return curand_normal4(&state).w; }));
}

int main() {
  distributions<curandState><<<1, 3>>>();
  distributions<curandStatePhilox4_32_10_t><<<1, 3>>>();
  distributions<curandStateMRG32k3a><<<1, 3>>>();
  philox<<<1, 1>>>();
  return verdict();
}
