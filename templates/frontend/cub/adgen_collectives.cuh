// What the stand-ins for CUB's block and warp classes are made of. adgen reads them in place of the toolkit's, which
// generated code is still compiled with. What a stand-in only declares is refused where a kernel reaches it.
//
// Each includes the real class under another name and keeps its TempStorage, so that the user's layouts stay the same.
// None touches that storage. Each has at least the barriers of the real one, which the user's code may count on.
#pragma once

namespace adgen_cub {

#include <adgen_struct_shuffles.cuh>

struct Plus {
  template <class T>
  __device__ T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

// Lets shared memory hold a type that has a constructor.
template <class T>
union Slot {
  __device__ Slot() {}
  T value;
};

template <int kX, int kY, int kZ>
struct Block {
  static constexpr int kSize = kX * kY * kZ, kWarps = (kSize + 31) / 32;

  static __device__ int rank() {
    return ((kZ > 1 ? threadIdx.z * kY : 0) + (kY > 1 ? threadIdx.y : 0)) * kX + threadIdx.x;
  }
  static __device__ void sync() { __syncthreads(); }
  // Those of this thread's warp.
  static __device__ unsigned lanes() {
    return kSize % 32 == 0 || rank() < kSize / 32 * 32 ? ~0u : (1u << kSize % 32) - 1;
  }
};

// A logical warp. One whose size is no power of two is alone in its real one.
template <int kThreads>
struct Warp {
  static constexpr int kSize = kThreads, kWidth = (kSize & (kSize - 1)) == 0 ? kSize : 32;

  static __device__ unsigned in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  static __device__ int rank() { return in_block() % kWidth; }
  static __device__ void sync() { __syncwarp(lanes()); }
  static __device__ unsigned lanes() {
    return ~0u >> (32 - kSize) << (kWidth == 32 ? 0 : in_block() % 32 / kWidth * kWidth);
  }
};

// Where a thread's item lies. The stand-ins go straight there, whatever route CUB takes.
template <class Group, int kItems, bool kStriped>
__device__ int position_of(int item) {
  return kStriped ? item * Group::kSize + Group::rank() : Group::rank() * kItems + item;
}

template <class Group, class T, int kItems, bool kStriped, bool kExchanges>
class Loader {
 public:
  template <class Iterator>
  static __device__ void Load(Iterator from, T (&items)[kItems]) {
    load<false>(from, items, 0);
  }
  template <class Iterator>
  static __device__ void Load(Iterator from, T (&items)[kItems], int valid) {
    load<true>(from, items, valid);
  }
  template <class Iterator, class Default>
  static __device__ void Load(Iterator from, T (&items)[kItems], int valid, Default otherwise) {
#pragma unroll
    for (int item = 0; item < kItems; ++item) items[item] = otherwise;
    load<true>(from, items, valid);
  }

 private:
  template <bool kGuarded, class Iterator>
  static __device__ void load(Iterator from, T (&items)[kItems], int valid) {
    if constexpr (kExchanges) Group::sync();
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      const int position = position_of<Group, kItems, kStriped>(item);
      if (!kGuarded || position < valid) items[item] = from[position];
    }
    if constexpr (kExchanges) Group::sync();
  }
};

template <class Group, class T, int kItems, bool kStriped, bool kExchanges>
class Storer {
 public:
  template <class Iterator>
  static __device__ void Store(Iterator to, T (&items)[kItems]) {
    store<false>(to, items, 0);
  }
  template <class Iterator>
  static __device__ void Store(Iterator to, T (&items)[kItems], int valid) {
    store<true>(to, items, valid);
  }

 private:
  template <bool kGuarded, class Iterator>
  static __device__ void store(Iterator to, T (&items)[kItems], int valid) {
    if constexpr (kExchanges) Group::sync();
#pragma unroll
    for (int item = 0; item < kItems; ++item) {
      const int position = position_of<Group, kItems, kStriped>(item);
      if (!kGuarded || position < valid) to[position] = items[item];
    }
    if constexpr (kExchanges) Group::sync();
  }
};

template <int kItems, class T, class Combine>
__device__ T fold(const T* items, Combine& combine) {
  T total = items[0];
#pragma unroll
  for (int item = 1; item < kItems; ++item) total = combine(total, items[item]);
  return total;
}

// Lane 0 gets the total of the first `valid` lanes. Operands keep their order, here and in the scans.
template <int kWidth, class T, class Combine>
__device__ T reduce_lanes(unsigned lanes, int lane, int valid, T total, Combine& combine) {
#pragma unroll
  for (int distance = 1; distance < kWidth; distance *= 2) {
    const T later = __shfl_down_sync(lanes, total, distance, kWidth);
    if (lane + distance < valid) total = combine(total, later);
  }
  return total;
}

// Inclusive.
template <int kWidth, class T, class Combine>
__device__ T scan_lanes(unsigned lanes, int lane, T total, Combine& combine) {
#pragma unroll
  for (int distance = 1; distance < kWidth; distance *= 2) {
    const T earlier = __shfl_up_sync(lanes, total, distance, kWidth);
    if (distance <= lane) total = combine(earlier, total);
  }
  return total;
}

}  // namespace adgen_cub
