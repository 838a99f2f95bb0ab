// Stands in for cub::WarpStore: see adgen_collectives.cuh.
#pragma once

#define WarpStore RealWarpStore
#include_next <cub/warp/warp_store.cuh>
#undef WarpStore
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kItems, WarpStoreAlgorithm kAlgorithm = WARP_STORE_DIRECT, int kThreads = 32>
class WarpStore : public adgen_cub::Storer<adgen_cub::Warp<kThreads>, T, kItems, kAlgorithm == WARP_STORE_STRIPED,
                                           kAlgorithm == WARP_STORE_TRANSPOSE> {
 public:
  using TempStorage = typename RealWarpStore<T, kItems, kAlgorithm, kThreads>::TempStorage;

  __device__ WarpStore() {}
  __device__ WarpStore(TempStorage&) {}
};

CUB_NAMESPACE_END
