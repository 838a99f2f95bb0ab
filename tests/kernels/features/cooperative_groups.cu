// Blocks and tiles of cooperative groups, with their shuffles, reductions and scans.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(64)
__global__ void log_softmax(const float* x, float* y) {
  __shared__ float warp_sums[2];
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  float value = x[block.thread_rank()];
  float sum = cg::reduce(warp, expf(value), cg::plus<float>());
  if (warp.thread_rank() == 0) warp_sums[warp.meta_group_rank()] = sum;
  block.sync();
  y[block.thread_rank()] = value - logf(warp_sums[0] + warp_sums[1]);
}

#pragma adgen reverse in(density) out(weight) size(density: 32, weight: 32)
#pragma adgen check grid(1) block(32) fill(density: random(0.1, 1))
__global__ void ray_weights(const float* density, float* weight) {
  auto ray = cg::tiled_partition<8>(cg::this_thread_block());
  float own = density[threadIdx.x];
  weight[threadIdx.x] = expf(-cg::exclusive_scan(ray, own)) - expf(-cg::inclusive_scan(ray, own));
}

template <class Tile>
__device__ float tile_product(const Tile& tile, float value) {
  for (int offset = tile.size() / 2; offset > 0; offset /= 2) value *= tile.shfl_down(value, offset);
  return tile.shfl(value, 0);
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32) fill(x: random(0.5, 1.5))
__global__ void product_over_largest(const float* x, float* y) {
  auto quad = cg::tiled_partition<4>(cg::this_thread_block());
  float value = x[threadIdx.x];
  y[threadIdx.x] = value * tile_product(quad, value) / cg::reduce(quad, value, cg::greater<float>());
}

__device__ float group_sum(cooperative_groups::thread_group group, float* room, float value) {
  const int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    room[rank] = value;
    group.sync();
    if (rank < half) value += room[rank + half];
    group.sync();
  }
  return value;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void sums_over_any_group(const float* x, float* y) {
  __shared__ float room[32];
  const cooperative_groups::thread_block block = cooperative_groups::this_thread_block();
  const int t = block.thread_rank();
  const float sum = group_sum(block, room, x[t]);
  y[t] = group_sum(cooperative_groups::tiled_partition(block, 8), room + t / 8 * 8, sinf(sum));
}

struct Tagged {
  float2 point;
  short tag;
};

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(2) block(16)
__global__ void shuffles_structs(const float2* x, float* y) {
  const auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
  const int i = cooperative_groups::this_grid().thread_rank();
  const Tagged other = tile.shfl_down(Tagged{tile.shfl_xor(x[i], 1), static_cast<short>(i)}, 2);
  y[i] = other.point.x * sinf(other.point.y) * other.tag;
}
