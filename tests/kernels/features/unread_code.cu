// Code that carries no derivative is run again as it stands: generators, hashes and integer asm.
#include <curand_kernel.h>

#include <cassert>
#include <cstdio>

#pragma adgen reverse in(drift, noise) out(ends) size(states: 16, ends: 16)
#pragma adgen check grid(1) block(16) let(drift = 0.1f, noise = 0.3f, steps = 40) \
    fill(states.d: random(0, 1e9), states.v: random(1, 1e9))
__global__ void walk(curandState* states, float drift, float noise, float* ends, int steps) {
  curandState state = states[threadIdx.x];
  float at = curand_uniform(&states[threadIdx.x]);
  for (int step = 0; step < steps; ++step) at += drift * sinf(at) + noise * at * 0.2f * curand_normal(&state);
  ends[threadIdx.x] = at * curand_uniform(&states[threadIdx.x]);
  states[threadIdx.x] = state;
}

__device__ void scramble(unsigned& word, int rounds) {
again:
  word = word * 1664525u + 1013904223u;
  if (--rounds > 0) goto again;
}

__device__ void complain(const char* what, int where) { printf("%s at %d\n", what, where); }

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32) let(seed = 5)
__global__ void dropout(const float* x, float* y, unsigned long long seed) {
  assert(blockDim.x == 32);
  curandStatePhilox4_32_10_t state;
  curand_init(seed, threadIdx.x, 0, &state);
  const float4 draws = curand_uniform4(&state);
  unsigned lane, word = threadIdx.x;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("xor.b32 %0, %0, %1;" : "+r"(word) : "r"(lane * 6));
  scramble(word, 3);
  if (lane > 40) complain("no such lane", lane);
  y[lane] = draws.x > 0.3f ? x[word >> 27] * x[lane] * draws.w : 0;
}
