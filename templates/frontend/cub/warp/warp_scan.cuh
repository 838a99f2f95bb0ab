// Stands in for cub::WarpScan: see adgen_collectives.cuh.
#pragma once

#define WarpScan RealWarpScan
#include_next <cub/warp/warp_scan.cuh>
#undef WarpScan
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kThreads = 32>
class WarpScan {
 public:
  using TempStorage = typename RealWarpScan<T, kThreads>::TempStorage;

  __device__ WarpScan(TempStorage&) {}

  __device__ T Broadcast(T input, unsigned from) {
    using adgen_cub::__shfl_sync;
    return __shfl_sync(Warp::lanes(), input, from, Warp::kWidth);
  }

  // `aggregate` is nothing, or where the total goes. The initial value is no part of that.
  template <class Combine, class... Aggregate>
  __device__ auto InclusiveScan(T input, T& output, Combine combine, Aggregate&... aggregate)
      -> decltype(void(combine(input, input))) {
    const T inclusive = adgen_cub::scan_lanes<Warp::kWidth>(Warp::lanes(), Warp::rank(), input, combine);
    ((aggregate = Broadcast(inclusive, kThreads - 1)), ...);
    output = inclusive;
  }
  template <class Combine, class... Aggregate>
  __device__ auto InclusiveScan(T input, T& output, T initial, Combine combine, Aggregate&... aggregate)
      -> decltype(void(combine(input, input))) {
    InclusiveScan(input, output, combine, aggregate...);
    output = combine(initial, output);
  }

  template <class Combine, class... Aggregate>
  __device__ auto ExclusiveScan(T input, T& output, Combine combine, Aggregate&... aggregate)
      -> decltype(void(combine(input, input))) {
    InclusiveScan(input, input, combine, aggregate...);
    output = previous(input);
  }
  template <class Combine, class... Aggregate>
  __device__ auto ExclusiveScan(T input, T& output, T initial, Combine combine, Aggregate&... aggregate)
      -> decltype(void(combine(input, input))) {
    ExclusiveScan(input, input, combine, aggregate...);
    output = initial;
    if (Warp::rank() != 0) output = combine(initial, input);
  }

  template <class... Aggregate>
  __device__ void InclusiveSum(T input, T& output, Aggregate&... aggregate) {
    InclusiveScan(input, output, adgen_cub::Plus(), aggregate...);
  }
  template <class... Aggregate>
  __device__ void ExclusiveSum(T input, T& output, Aggregate&... aggregate) {
    ExclusiveScan(input, output, T{}, adgen_cub::Plus(), aggregate...);
  }

  template <class Combine>
  __device__ void Scan(T input, T& inclusive, T& exclusive, Combine combine) {
    InclusiveScan(input, inclusive, combine);
    exclusive = previous(inclusive);
  }
  template <class Combine>
  __device__ void Scan(T input, T& inclusive, T& exclusive, T initial, Combine combine) {
    InclusiveScan(input, inclusive, initial, combine);
    exclusive = previous(inclusive);
    if (Warp::rank() == 0) exclusive = initial;
  }

 private:
  using Warp = adgen_cub::Warp<kThreads>;

  static __device__ T previous(T value) {
    using adgen_cub::__shfl_up_sync;
    return __shfl_up_sync(Warp::lanes(), value, 1, Warp::kWidth);
  }
};

CUB_NAMESPACE_END
