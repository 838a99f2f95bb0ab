// CUB's block and warp collectives, with each of their algorithms, against closed forms.
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_store.cuh>

#include "expect.cuh"

constexpr int kThreads = 64, kItems = 4;

__device__ float4 source[kThreads], target[kThreads];

template <int threads, class Load, class Store>
__device__ void copy(bool striped) {
  __shared__ typename Load::TempStorage loading[kThreads / threads];
  __shared__ typename Store::TempStorage storing[kThreads / threads];
  const int group = threadIdx.x / threads, t = threadIdx.x % threads, start = group * threads * kItems;
  float items[kItems];
  Load(loading[group]).Load(&source->x + start, items);
  EXPECT(items[1] == start + (striped ? threads + t : t * kItems + 1));
  target[threadIdx.x] = {};
  __syncthreads();
  Store(storing[group]).Store(&target->x + start, items, threads * kItems - 1);
  __syncthreads();
  EXPECT(target[threadIdx.x].w == (t == threads - 1 ? 0 : source[threadIdx.x].w));
}

template <int Algorithm>
__device__ void copy_by_block() {
  copy<kThreads, cub::BlockLoad<float, kThreads, kItems, cub::BlockLoadAlgorithm(Algorithm)>,
       cub::BlockStore<float, kThreads, kItems, cub::BlockStoreAlgorithm(Algorithm)>>(Algorithm ==
                                                                                      cub::BLOCK_LOAD_STRIPED);
  if constexpr (Algorithm > 0) copy_by_block<Algorithm - 1>();
}

template <int Algorithm>
__device__ void copy_by_warp() {
  copy<8, cub::WarpLoad<float, kItems, cub::WarpLoadAlgorithm(Algorithm), 8>,
       cub::WarpStore<float, kItems, cub::WarpStoreAlgorithm(Algorithm), 8>>(Algorithm == cub::WARP_LOAD_STRIPED);
  if constexpr (Algorithm > 0) copy_by_warp<Algorithm - 1>();
}

template <class T, int Algorithm>
__device__ void combine(double unit) {
  using Reduce = cub::BlockReduce<T, kThreads, cub::BlockReduceAlgorithm(Algorithm)>;
  using Scan = cub::BlockScan<T, kThreads, cub::BlockScanAlgorithm(Algorithm)>;
  __shared__ typename Reduce::TempStorage reducing[2];
  __shared__ typename Scan::TempStorage scanning;
  const int t = threadIdx.x;
  const T own = (t + 1) * unit;
  const T sum = Reduce(reducing[0]).Sum(own), most = Reduce(reducing[1]).Reduce(own, cuda::maximum<>(), 40);
  EXPECT(t != 0 || (near(sum, 32 * 65 * unit) && near(most, 40 * unit)));
  T before, all;
  Scan(scanning).ExclusiveSum(own, before, all);
  EXPECT(near(before, t * (t + 1) / 2 * unit) && near(all, 32 * 65 * unit));
  if constexpr (Algorithm > 0) combine<T, Algorithm - 1>(unit);
}

__global__ void collectives() {
  const float first = threadIdx.x * kItems;
  source[threadIdx.x] = {first, first + 1, first + 2, first + 3};
  __syncthreads();
  copy_by_block<cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED>();
  copy_by_warp<cub::WARP_LOAD_TRANSPOSE>();
  combine<float, 2>(third);
  combine<double, 2>(third);
  combine<int, 2>(3);
}

int main() {
  collectives<<<1, kThreads>>>();
  return verdict();
}
