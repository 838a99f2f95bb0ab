// CUDA's warp functions, for warps of 32 lanes, in terms of the five that each target defines. They go by other names,
// since HIP has some of these with other masks.
#define warpSize adgen_warp_size
#define __syncwarp adgen_syncwarp
#define __activemask() ::adgen::layer::lanes_here(__LINE__)
#define __ballot_sync adgen_ballot_sync
#define __any_sync adgen_any_sync
#define __all_sync adgen_all_sync
#define __shfl_sync adgen_shfl_sync
#define __shfl_up_sync adgen_shfl_up_sync
#define __shfl_down_sync adgen_shfl_down_sync
#define __shfl_xor_sync adgen_shfl_xor_sync
#define __match_any_sync adgen_match_any_sync
#define __reduce_add_sync adgen_reduce_add_sync
#define __reduce_min_sync adgen_reduce_min_sync
#define __reduce_max_sync adgen_reduce_max_sync

template <class T>
__device__ T value_in_lane(unsigned mask, T value, int lane) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (unsigned& word : words) word = read_lane(mask, word, lane);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
  return value;
}

namespace api {

constexpr int warpSize = 32;

__device__ inline void __syncwarp(unsigned mask = ~0u) { sync_lanes(mask); }
__device__ inline unsigned __ballot_sync(unsigned mask, int vote) { return lanes_where(mask, vote != 0); }
__device__ inline int __any_sync(unsigned mask, int vote) { return lanes_where(mask, vote != 0) != 0; }
__device__ inline int __all_sync(unsigned mask, int vote) { return lanes_where(mask, vote == 0) == 0; }

template <class T>
__device__ T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  return value_in_lane(mask, value, (own_lane() & -width) | (source & (width - 1)));
}

template <class T>
__device__ T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = 32) {
  const int own = own_lane(), source = own - static_cast<int>(distance % 32);
  return value_in_lane(mask, value, source >= (own & -width) ? source : own);
}

template <class T>
__device__ T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = 32) {
  const int own = own_lane(), source = own + static_cast<int>(distance % 32);
  return value_in_lane(mask, value, source <= (own | (width - 1)) ? source : own);
}

template <class T>
__device__ T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = 32) {
  const int own = own_lane(), source = own ^ (flipped & 31);
  return value_in_lane(mask, value, source <= (own | (width - 1)) ? source : own);
}

// Each round settles the lanes that agree with the first of those left.
template <class T>
__device__ unsigned __match_any_sync(unsigned mask, T value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  unsigned peers = 0;
  for (unsigned left = lanes_where(mask, true); left != 0;) {
    const bool agrees = value_in_lane(mask, bits, __builtin_ctz(left)) == bits;
    const unsigned group = lanes_where(mask, agrees);
    if (agrees) peers = group;
    left &= ~group;
  }
  return peers;
}

#define ADGEN_REDUCTION(name, combined)                               \
  template <class T>                                                  \
  __device__ T name(unsigned mask, T value) {                         \
    unsigned left = lanes_where(mask, true);                          \
    T total = value_in_lane(mask, value, __builtin_ctz(left));        \
    while ((left &= left - 1) != 0) {                                 \
      const T next = value_in_lane(mask, value, __builtin_ctz(left)); \
      total = combined;                                               \
    }                                                                 \
    return total;                                                     \
  }
ADGEN_REDUCTION(__reduce_add_sync, total + next)
ADGEN_REDUCTION(__reduce_min_sync, next < total ? next : total)
ADGEN_REDUCTION(__reduce_max_sync, next > total ? next : total)
#undef ADGEN_REDUCTION

// Cache hints change no result.
#define __ldg adgen_load
#define __ldca adgen_load
#define __ldcg adgen_load
#define __ldcs adgen_load
#define __ldcv adgen_load
#define __ldlu adgen_load
#define __stcg adgen_store
#define __stcs adgen_store
#define __stwb adgen_store
#define __stwt adgen_store

#define __tanhf tanhf
#define __fmaf_ieee_rn __fmaf_rn
#define __fmaf_ieee_rz __fmaf_rz
#define __fmaf_ieee_ru __fmaf_ru
#define __fmaf_ieee_rd __fmaf_rd

template <class T>
__device__ T adgen_load(const T* address) {
  return *address;
}

template <class T, class Value>
__device__ void adgen_store(T* address, const Value& value) {
  *address = value;
}

}  // namespace api
