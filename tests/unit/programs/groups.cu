// The toolkit's own cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "expect.cuh"

namespace cg = cooperative_groups;

template <class T, class Group>
__device__ void expect_collectives(const Group& group, T unit, double exact) {
  const int rank = group.thread_rank(), size = group.size();
  const T own = (rank + 1) * unit;
  const auto is = [&](T value, int units) {
    return sizeof(T) == 8 ? fabs(value - units * exact) < 1e-12 : near(value, units * exact);
  };
  EXPECT(is(group.shfl(own, 1), 2));
  EXPECT(is(group.shfl_down(own, 1), min(rank + 2, size)));
  EXPECT(is(group.shfl_up(own, 1), max(rank, 1)));
  EXPECT(is(cg::reduce(group, own, cg::plus<T>()), size * (size + 1) / 2));
  EXPECT(is(cg::reduce(group, own, cg::greater<T>()), size));
  EXPECT(is(cg::reduce(group, own, cg::less<T>()), 1));
  EXPECT(is(cg::inclusive_scan(group, own), (rank + 1) * (rank + 2) / 2));
  EXPECT(is(cg::exclusive_scan(group, own), rank * (rank + 1) / 2));
  EXPECT(is(cg::inclusive_scan(group, own, cg::greater<T>()), rank + 1));
  EXPECT(is(cg::inclusive_scan(group, own, cg::less<T>()), 1));
}

template <unsigned kSize>
__device__ void expect_tile(const cg::thread_block& block) {
  const auto tile = cg::tiled_partition<kSize>(block);
  EXPECT(tile.meta_group_rank() == block.thread_rank() / kSize && tile.meta_group_size() == 64 / kSize);
  EXPECT(tile.shfl_xor(tile.thread_rank(), 1) == (tile.thread_rank() ^ 1));
  EXPECT(tile.ballot(tile.thread_rank() == 1) == 2 && tile.any(tile.thread_rank() == 0) && tile.all(1));
  tile.sync();
  expect_collectives<float>(tile, third, third);
  expect_collectives<double>(tile, third, third);
  expect_collectives<int>(tile, 3, 3);
}

__global__ void groups() {
  __shared__ int mirror[64];
  const cg::thread_block block = cg::this_thread_block();
  mirror[block.thread_rank()] = block.thread_rank();
  cg::sync(block);
  EXPECT(mirror[63 - block.thread_rank()] + block.thread_rank() == 63 && block.group_index().x == blockIdx.x);
  expect_tile<4>(block);
  expect_tile<32>(block);
  if (threadIdx.x % 4 == 1) expect_collectives<float>(cg::coalesced_threads(), third, third);
}

int main() {
  groups<<<2, dim3(16, 4)>>>();
  return verdict();
}
