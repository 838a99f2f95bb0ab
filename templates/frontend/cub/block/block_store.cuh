// Stands in for cub::BlockStore: see adgen_collectives.cuh.
#pragma once

#define BlockStore RealBlockStore
#include_next <cub/block/block_store.cuh>
#undef BlockStore
#include <cub/adgen_collectives.cuh>

CUB_NAMESPACE_BEGIN

template <class T, int kX, int kItems, BlockStoreAlgorithm kAlgorithm = BLOCK_STORE_DIRECT, int kY = 1, int kZ = 1>
class BlockStore : public adgen_cub::Storer<adgen_cub::Block<kX, kY, kZ>, T, kItems, kAlgorithm == BLOCK_STORE_STRIPED,
                                            kAlgorithm >= BLOCK_STORE_TRANSPOSE> {
 public:
  using TempStorage = typename RealBlockStore<T, kX, kItems, kAlgorithm, kY, kZ>::TempStorage;

  __device__ BlockStore() {}
  __device__ BlockStore(TempStorage&) {}
};

CUB_NAMESPACE_END
