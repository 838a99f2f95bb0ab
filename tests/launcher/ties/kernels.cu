// A softmax is smooth where scores tie, though the maximum that it subtracts is not. The lanes of a butterfly reduction
// must then agree on whose score the maximum is, however the source spells the choice.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__device__ float larger(float a, float b) {
  if (a > b) return a;
  return b;
}

template <int Spelling>
__device__ float warp_max(float v) {
  if (Spelling == 0) return cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), v, cg::greater<float>{});
  if (Spelling == 4) {
    float both[2] = {-v, v};
    for (int k = 0; k < 2; ++k)
      for (int distance = 16; distance > 0; distance /= 2)
        both[k] = min(both[k], __shfl_xor_sync(0xffffffff, both[k], distance));
    return -both[0];
  }
  int where = threadIdx.x;
  for (int distance = 16; distance > 0; distance /= 2) {
    const int other_where = __shfl_xor_sync(0xffffffff, where, distance);
    float other = __shfl_xor_sync(0xffffffff, v, distance);
    if (Spelling == 1) v = fmaxf(v, other);
    if (Spelling == 2) v = larger(other, v);
    if (Spelling == 3)
      if (other >= v) v = other;
    if (Spelling == 5) {
      if (other > v) {
        v = other;
        where = other_where;
      }
    }
  }
  return where < 32 ? v : 0;
}

#pragma adgen reverse in(x) out(y) size(x: 32 * rows, y: 32 * rows) instantiate(<0>, <1>, <2>, <3>, <4>, <5>)
template <int Spelling>
__global__ void softmax(const float* x, float* y, int rows) {
  const int i = blockIdx.x * 32 + threadIdx.x;
  const float e = expf(x[i] - warp_max<Spelling>(x[i]));
  float sum = e;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  y[i] = e / sum;
}
