// What adgen reads in place of the toolkit's cooperative groups: blocks and tiles in terms of plain intrinsics.
// Generated code is compiled with the real header. What is only declared here is refused where a kernel reaches it.
#ifndef ADGEN_COOPERATIVE_GROUPS
#define ADGEN_COOPERATIVE_GROUPS
#define _COOPERATIVE_GROUPS_H_  // keeps the real one out, should another header name it by its path

namespace cooperative_groups {

#include <adgen_struct_shuffles.cuh>

class thread_block {
 public:
  static __device__ void sync() { __syncthreads(); }
  static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned num_threads() { return size(); }
  static __device__ unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static __device__ dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
  static __device__ dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
  static __device__ dim3 group_dim() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
  static __device__ dim3 dim_threads() { return group_dim(); }
};

class grid_group {
 public:
  __device__ void sync() const;
  static __device__ unsigned long long num_blocks() { return 1ULL * gridDim.x * gridDim.y * gridDim.z; }
  static __device__ unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __device__ unsigned long long size() { return num_blocks() * thread_block::size(); }
  static __device__ unsigned long long num_threads() { return size(); }
  static __device__ unsigned long long thread_rank() {
    return block_rank() * thread_block::size() + thread_block::thread_rank();
  }
  static __device__ dim3 block_index() { return thread_block::group_index(); }
  static __device__ dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
  static __device__ dim3 group_dim() { return dim_blocks(); }
};

class coalesced_group {
 public:
  __device__ void sync() const;
  __device__ unsigned size() const;
  __device__ unsigned num_threads() const;
  __device__ unsigned thread_rank() const;
};

template <unsigned kSize, class Parent = void>
class thread_block_tile {
 public:
  __device__ explicit thread_block_tile(unsigned parent_size) : parent_size_(parent_size) {}
  template <class Other>
  __device__ thread_block_tile(const thread_block_tile<kSize, Other>& other)
      : parent_size_(other.parent_size_), in_block_(other.in_block_) {}

  static constexpr __device__ unsigned size() { return kSize; }
  static constexpr __device__ unsigned num_threads() { return kSize; }
  static __device__ unsigned thread_rank() { return thread_block::thread_rank() % kSize; }
  __device__ unsigned meta_group_size() const { return (parent_size_ + kSize - 1) / kSize; }
  __device__ unsigned meta_group_rank() const {
    return (in_block_ ? thread_block::thread_rank() : thread_block::thread_rank() % parent_size_) / kSize;
  }

  static __device__ void sync() { __syncwarp(lanes()); }
  static __device__ int any(int predicate) { return __any_sync(lanes(), predicate); }
  static __device__ int all(int predicate) { return __all_sync(lanes(), predicate); }
  static __device__ unsigned ballot(int predicate) { return __ballot_sync(lanes(), predicate) >> first_lane(); }
  template <class T>
  static __device__ unsigned match_any(T value) {
    return __match_any_sync(lanes(), value) >> first_lane();
  }

  template <class T>
  static __device__ T shfl(T value, int from) {
    return __shfl_sync(lanes(), value, from, kSize);
  }
  template <class T>
  static __device__ T shfl_up(T value, unsigned distance) {
    return __shfl_up_sync(lanes(), value, distance, kSize);
  }
  template <class T>
  static __device__ T shfl_down(T value, unsigned distance) {
    return __shfl_down_sync(lanes(), value, distance, kSize);
  }
  template <class T>
  static __device__ T shfl_xor(T value, unsigned flipped) {
    return __shfl_xor_sync(lanes(), value, flipped, kSize);
  }

  unsigned parent_size_;
  bool in_block_ = true;

 private:
  static __device__ unsigned first_lane() { return thread_block::thread_rank() % 32 / kSize * kSize; }
  static __device__ unsigned lanes() {
    if constexpr (kSize > 32)
      return tiles_wider_than_a_warp();
    else
      return kSize == 32 ? 0xffffffffu : (0xffffffffu >> (32 - kSize)) << first_lane();
  }
  static __device__ unsigned tiles_wider_than_a_warp();
};

// A block, or a tile of it whose size is known only at run time.
class thread_group {
 public:
  __device__ thread_group(const thread_block&) : tile_size_(0) {}
  template <unsigned kSize, class Parent>
  __device__ thread_group(const thread_block_tile<kSize, Parent>&) : tile_size_(kSize) {
    static_assert(kSize <= 32, "tiles wider than a warp are not supported; use at most 32 threads, or the block");
  }
  __device__ thread_group(const grid_group&);
  __device__ thread_group(const coalesced_group&);
  __device__ explicit thread_group(unsigned tile_size) : tile_size_(tile_size) {}

  __device__ unsigned long long size() const { return tile_size_ == 0 ? thread_block::size() : tile_size_; }
  __device__ unsigned long long num_threads() const { return size(); }
  __device__ unsigned long long thread_rank() const {
    return tile_size_ == 0 ? thread_block::thread_rank() : thread_block::thread_rank() % tile_size_;
  }
  __device__ void sync() const {
    if (tile_size_ == 0)
      __syncthreads();
    else
      __syncwarp((0xffffffffu >> (32 - tile_size_)) << (thread_block::thread_rank() % 32 / tile_size_ * tile_size_));
  }

 private:
  unsigned tile_size_;
};

inline __device__ thread_block this_thread_block() { return {}; }
inline __device__ grid_group this_grid() { return {}; }
__device__ coalesced_group coalesced_threads();
inline __device__ thread_group tiled_partition(const thread_group&, unsigned size) { return thread_group(size); }

template <unsigned kSize>
__device__ thread_block_tile<kSize, thread_block> tiled_partition(const thread_block& block) {
  return thread_block_tile<kSize, thread_block>(block.size());
}

template <unsigned kSize, unsigned kParentSize, class Above>
__device__ thread_block_tile<kSize, thread_block_tile<kParentSize, Above>> tiled_partition(
    const thread_block_tile<kParentSize, Above>&) {
  thread_block_tile<kSize, thread_block_tile<kParentSize, Above>> tile(kParentSize);
  tile.in_block_ = false;
  return tile;
}

template <class Group>
__device__ void sync(const Group& group) {
  group.sync();
}
template <class Group>
__device__ auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__device__ auto group_size(const Group& group) {
  return group.size();
}

// clang-format off
template <class T> struct plus { __device__ T operator()(T a, T b) const { return a + b; } };
template <class T> struct less { __device__ T operator()(T a, T b) const { return b < a ? b : a; } };
template <class T> struct greater { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct bit_and { __device__ T operator()(T a, T b) const { return a & b; } };
template <class T> struct bit_or { __device__ T operator()(T a, T b) const { return a | b; } };
template <class T> struct bit_xor { __device__ T operator()(T a, T b) const { return a ^ b; } };
// clang-format on

template <class Tile, class T, class Combine>
__device__ auto reduce(const Tile& tile, T value, Combine combine) {
  decltype(combine(value, value)) total = value;
  for (unsigned distance = Tile::size() / 2; distance > 0; distance /= 2)
    total = combine(total, tile.shfl_xor(total, distance));
  return total;
}

template <class Tile, class T, class Combine = plus<T>>
__device__ auto inclusive_scan(const Tile& tile, T value, Combine combine = {}) {
  decltype(combine(value, value)) total = value;
  for (unsigned distance = 1; distance < Tile::size(); distance *= 2) {
    const auto earlier = tile.shfl_up(total, distance);
    if (distance <= tile.thread_rank()) total = combine(total, earlier);
  }
  return total;
}

template <class Tile, class T, class Combine = plus<T>>
__device__ auto exclusive_scan(const Tile& tile, T value, Combine combine = {}) {
  const auto earlier = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
  return tile.thread_rank() == 0 ? decltype(earlier){} : earlier;
}

}  // namespace cooperative_groups
#endif
