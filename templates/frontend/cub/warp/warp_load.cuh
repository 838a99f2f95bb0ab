// Stands in for cub::WarpLoad: see adgen_collectives.cuh.
#pragma once

#define WarpLoad RealWarpLoad
#include_next <cub/warp/warp_load.cuh>
#undef WarpLoad
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kItems, WarpLoadAlgorithm kAlgorithm = WARP_LOAD_DIRECT, int kThreads = 32>
class WarpLoad : public adgen_cub::Loader<adgen_cub::Warp<kThreads>, T, kItems, kAlgorithm == WARP_LOAD_STRIPED,
                                          kAlgorithm == WARP_LOAD_TRANSPOSE> {
 public:
  using TempStorage = typename RealWarpLoad<T, kItems, kAlgorithm, kThreads>::TempStorage;

  __device__ WarpLoad() {}
  __device__ WarpLoad(TempStorage&) {}
};

CUB_NAMESPACE_END
