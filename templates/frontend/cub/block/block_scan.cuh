// Stands in for cub::BlockScan: see adgen_collectives.cuh.
#pragma once

#define BlockScan RealBlockScan
#include_next <cub/block/block_scan.cuh>
#undef BlockScan
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kX, BlockScanAlgorithm kAlgorithm = BLOCK_SCAN_RAKING, int kY = 1, int kZ = 1>
class BlockScan {
 public:
  using TempStorage = typename RealBlockScan<T, kX, kAlgorithm, kY, kZ>::TempStorage;

  __device__ BlockScan() {}
  __device__ BlockScan(TempStorage&) {}

  // Items are one value or an array. `rest` is: an initial value or none, the operator, then a place for the total, a
  // callback that gives the initial value, or neither.
  template <class Inputs, class Outputs, class... Rest>
  __device__ void InclusiveScan(const Inputs& inputs, Outputs& outputs, Rest&&... rest) {
    scan<true>(inputs, outputs, rest...);
  }
  template <class Inputs, class Outputs, class... Rest>
  __device__ void ExclusiveScan(const Inputs& inputs, Outputs& outputs, Rest&&... rest) {
    scan<false>(inputs, outputs, rest...);
  }
  template <class Inputs, class Outputs, class... Last>
  __device__ void InclusiveSum(const Inputs& inputs, Outputs& outputs, Last&... last) {
    scan<true>(inputs, outputs, adgen_cub::Plus(), last...);
  }
  template <class Inputs, class Outputs, class... Last>
  __device__ void ExclusiveSum(const Inputs& inputs, Outputs& outputs, Last&... last) {
    if constexpr ((__is_same(Last, T) && ...))
      scan<false>(inputs, outputs, T{}, adgen_cub::Plus(), last...);
    else
      scan<false>(inputs, outputs, adgen_cub::Plus(), last...);
  }

 private:
  using Block = adgen_cub::Block<kX, kY, kZ>;

  template <bool kInclusive, class... Rest>
  static __device__ void scan(T input, T& output, Rest&&... rest) {
    T items[1] = {input};
    scan<kInclusive>(items, items, rest...);
    output = items[0];
  }

  template <bool kInclusive, int kItems, class Combine, class... Aggregate>
  static __device__ auto scan(const T (&inputs)[kItems], T (&outputs)[kItems], T initial, Combine combine,
                              Aggregate&... aggregate) -> decltype(void(combine(initial, initial))) {
    const Totals totals = total_up(adgen_cub::fold<kItems>(inputs, combine), combine);
    ((aggregate = totals.all), ...);
    scan_items<kInclusive>(inputs, outputs, combine, after(initial, totals, combine), true);
  }

  template <bool kInclusive, int kItems, class Combine, class... Last>
  static __device__ auto scan(const T (&inputs)[kItems], T (&outputs)[kItems], Combine combine, Last&... last)
      -> decltype(void(combine(inputs[0], inputs[0]))) {
    const Totals totals = total_up(adgen_cub::fold<kItems>(inputs, combine), combine);
    if constexpr ((__is_same(Last, T) && ...)) {
      ((last = totals.all), ...);
      scan_items<kInclusive>(inputs, outputs, combine, totals.before, Block::rank() != 0);
    } else {
      scan_items<kInclusive>(inputs, outputs, combine, after(ask(last..., totals.all), totals, combine), true);
    }
  }

  struct Totals {
    T before;  // of the earlier threads; anything in the first
    T all;
  };

  template <class Combine>
  static __device__ Totals total_up(T own, Combine& combine) {
    using adgen_cub::__shfl_up_sync;
    __shared__ adgen_cub::Slot<T> warp_totals[Block::kWarps];
    const int rank = Block::rank(), lane = rank % 32;
    const T inclusive = adgen_cub::scan_lanes<32>(Block::lanes(), lane, own, combine);
    T before = __shfl_up_sync(Block::lanes(), inclusive, 1, 32);
    __syncthreads();
    if (lane == 31 || rank == Block::kSize - 1) warp_totals[rank / 32].value = inclusive;
    __syncthreads();
    T all = warp_totals[0].value;
#pragma unroll
    for (int warp = 1; warp < Block::kWarps; ++warp) {
      if (rank == 32 * warp)
        before = all;
      else if (rank / 32 == warp)
        before = combine(all, before);
      all = combine(all, warp_totals[warp].value);
    }
    return {before, all};
  }

  // The first warp calls back, and its first lane's answer counts.
  template <class Callback>
  static __device__ T ask(Callback& callback, T total) {
    __shared__ adgen_cub::Slot<T> prefix;
    if (Block::rank() < 32) {
      const T answer = callback(total);
      if (Block::rank() == 0) prefix.value = answer;
    }
    __syncthreads();
    return prefix.value;
  }

  template <class Combine>
  static __device__ T after(T initial, const Totals& totals, Combine& combine) {
    if (Block::rank() != 0) initial = combine(initial, totals.before);
    return initial;
  }

  template <bool kInclusive, int kItems, class Combine>
  static __device__ void scan_items(const T (&inputs)[kItems], T (&outputs)[kItems], Combine& combine, T running,
                                    bool has_start) {
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      T next = inputs[item];
      if (item > 0 || has_start) next = combine(running, next);
      outputs[item] = kInclusive ? next : running;
      running = next;
    }
  }
};

CUB_NAMESPACE_END
