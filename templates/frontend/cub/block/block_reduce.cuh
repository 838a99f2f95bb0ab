// Stands in for cub::BlockReduce: see adgen_collectives.cuh.
#pragma once

#define BlockReduce RealBlockReduce
#include_next <cub/block/block_reduce.cuh>
#undef BlockReduce
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kX, BlockReduceAlgorithm kAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int kY = 1, int kZ = 1>
class BlockReduce {
 public:
  using TempStorage = typename RealBlockReduce<T, kX, kAlgorithm, kY, kZ>::TempStorage;

  __device__ BlockReduce() {}
  __device__ BlockReduce(TempStorage&) {}

  template <class Combine>
  __device__ T Reduce(T input, Combine combine) {
    return reduce<Block::kSize % 32 != 0>(input, combine, Block::kSize);
  }
  template <class Combine>
  __device__ T Reduce(T input, Combine combine, int valid) {
    return reduce<true>(input, combine, valid < Block::kSize ? valid : Block::kSize);
  }
  template <int kItems, class Combine>
  __device__ T Reduce(T (&inputs)[kItems], Combine combine) {
    return Reduce(adgen_cub::fold<kItems>(inputs, combine), combine);
  }

  __device__ T Sum(T input) { return Reduce(input, adgen_cub::Plus()); }
  __device__ T Sum(T input, int valid) { return Reduce(input, adgen_cub::Plus(), valid); }
  template <int kItems>
  __device__ T Sum(T (&inputs)[kItems]) {
    return Reduce(inputs, adgen_cub::Plus());
  }

 private:
  using Block = adgen_cub::Block<kX, kY, kZ>;

  template <bool kPartial, class Combine>
  static __device__ T reduce(T input, Combine& combine, int valid) {
    __shared__ adgen_cub::Slot<T> warp_totals[Block::kWarps];
    const int rank = Block::rank(), lane = rank % 32;
    const int valid_lanes = kPartial && valid - (rank - lane) < 32 ? valid - (rank - lane) : 32;
    T total = adgen_cub::reduce_lanes<32>(Block::lanes(), lane, valid_lanes, input, combine);
    __syncthreads();
    if (lane == 0) warp_totals[rank / 32].value = total;
    __syncthreads();
    if (rank == 0) {
#pragma unroll
      for (int warp = 1; warp < Block::kWarps; ++warp)
        if (!kPartial || warp * 32 < valid) total = combine(total, warp_totals[warp].value);
    }
    return total;
  }
};

CUB_NAMESPACE_END
