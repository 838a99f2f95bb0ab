// Stands in for cub::WarpReduce: see adgen_collectives.cuh.
#pragma once

#define WarpReduce RealWarpReduce
#include_next <cub/warp/warp_reduce.cuh>
#undef WarpReduce
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kThreads = 32>
class WarpReduce {
 public:
  using TempStorage = typename RealWarpReduce<T, kThreads>::TempStorage;
  using InternalWarpReduce = typename RealWarpReduce<T, kThreads>::InternalWarpReduce;  // for the real BlockReduce

  __device__ WarpReduce(TempStorage&) {}

  template <class Combine>
  __device__ T Reduce(T input, Combine combine, int valid = kThreads) {
    using Warp = adgen_cub::Warp<kThreads>;
    return adgen_cub::reduce_lanes<Warp::kWidth>(Warp::lanes(), Warp::rank(), valid < kThreads ? valid : kThreads,
                                                 input, combine);
  }
  __device__ T Sum(T input, int valid = kThreads) { return Reduce(input, adgen_cub::Plus(), valid); }

  template <class Flag>
  __device__ T HeadSegmentedSum(T, Flag);
  template <class Flag>
  __device__ T TailSegmentedSum(T, Flag);
  template <class Combine, class Flag>
  __device__ T HeadSegmentedReduce(T, Flag, Combine);
  template <class Combine, class Flag>
  __device__ T TailSegmentedReduce(T, Flag, Combine);
};

CUB_NAMESPACE_END
