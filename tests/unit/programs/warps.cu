// Warp collectives and counting barriers, in a block whose last warp is partial.
#include "expect.cuh"

__global__ void collectives() {
  const int t = threadIdx.x, lane = t % 32, lanes = t < 32 ? 32 : 8;
  const unsigned mask = __activemask();
  const float share = third;
  EXPECT(mask == (t < 32 ? ~0u : 0xffu));
  EXPECT(__match_any_sync(mask, lane / 4) == 0xfu << lane / 4 * 4);
  EXPECT(__match_any_sync(mask, static_cast<long long>(lane / 2) << 40) == 3u << lane / 2 * 2);
  int agree = 0;
  EXPECT(__match_all_sync(mask, 5, &agree) == mask && agree);
  EXPECT(__match_all_sync(mask, static_cast<long long>(lane) << 40, &agree) == 0 && !agree);
  EXPECT(near(__shfl_xor_sync(mask, (lane + 1) * share, 1), ((lane ^ 1) + 1) * third));
  EXPECT(__shfl_sync(mask, lane * third, 3) == 3 * third);
  EXPECT(__uni_sync(mask, t < 32) && !__uni_sync(mask, lane < 3));
  EXPECT(__fns(0xf0u, 0, 2) == 5 && __fns(0xf0u, 31, -2) == 6 && __fns(0xf0u, 3, 0) == ~0u);
#if __CUDA_ARCH__ >= 800
  EXPECT(__reduce_add_sync(mask, lane - 1) == lanes * (lanes - 3) / 2);
  EXPECT(__reduce_min_sync(mask, lane - 1) == -1 && __reduce_min_sync(mask, lane - 1u) == 0);
  EXPECT(__reduce_max_sync(mask, lane - 1) == lanes - 2 && __reduce_max_sync(mask, lane - 1u) == ~0u);
  EXPECT(__reduce_or_sync(mask, 1u << lane) == mask && __reduce_and_sync(mask, ~(1u << lane)) == ~mask);
  EXPECT(__reduce_xor_sync(mask, lane + 1u) == lanes);
#endif
  EXPECT(__syncthreads_count(t % 4 == 0) == 10);
  EXPECT(__syncthreads_and(t < 40) && !__syncthreads_and(t < 39));
  EXPECT(__syncthreads_or(t == 39) && !__syncthreads_or(t == 40));
}

int main() {
  collectives<<<2, 40>>>();
  return verdict();
}
