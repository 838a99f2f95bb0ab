// Stands in for cub::BlockLoad: see adgen_collectives.cuh.
#pragma once

#define BlockLoad RealBlockLoad
#include_next <cub/block/block_load.cuh>
#undef BlockLoad
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kX, int kItems, BlockLoadAlgorithm kAlgorithm = BLOCK_LOAD_DIRECT, int kY = 1, int kZ = 1>
class BlockLoad : public adgen_cub::Loader<adgen_cub::Block<kX, kY, kZ>, T, kItems, kAlgorithm == BLOCK_LOAD_STRIPED,
                                           kAlgorithm >= BLOCK_LOAD_TRANSPOSE> {
 public:
  using TempStorage = typename RealBlockLoad<T, kX, kItems, kAlgorithm, kY, kZ>::TempStorage;

  __device__ BlockLoad() {}
  __device__ BlockLoad(TempStorage&) {}
};

CUB_NAMESPACE_END
