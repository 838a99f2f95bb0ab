// Lanes of a warp that combine their terms before an atomic. They are found at run time, so any launch will do.
struct Peers {
  unsigned mask;    // the lanes that work together
  unsigned firsts;  // those that start a run of lanes with the same elements
};

__device__ inline unsigned own_lane() { return 1u << lane(); }

// Those lanes, if they all have the same values; else each lane is alone. All of them must call it.
template <class... Values>
__device__ unsigned lanes_among(unsigned present, Values... values) {
  __syncwarp(present);
  if constexpr (sizeof...(values) > 0) {
    bool agrees = true;
    ((agrees &= __shfl_sync(present, +values, __ffs(static_cast<int>(present)) - 1) == +values), ...);
    if (!__all_sync(present, agrees)) return own_lane();
  }
  return present;
}

// The same for the lanes that happen to be here.
template <class... Values>
__device__ unsigned lanes_agreeing_on(Values... values) {
  return lanes_among(__activemask(), values...);
}

// Those of them that decide as this one does.
__device__ inline unsigned lanes_alike(unsigned present, bool holds) {
  const unsigned holding = __ballot_sync(present, holds);
  return holds ? holding : present & ~holding;
}

// Neighbouring lanes with the same keys have the same elements.
template <class... Keys>
__device__ Peers peers_by(unsigned mask, Keys... keys) {
  const int below = (mask << 1 >> lane() & 1) != 0 ? lane() - 1 : lane();
  bool is_first = below == lane();
  ((is_first |= __shfl_sync(mask, +keys, below) != +keys), ...);
  return {mask, __ballot_sync(mask, is_first)};
}

__device__ inline bool any_of(Peers peers, bool holds) { return __any_sync(peers.mask, holds); }

__device__ inline bool any_among(unsigned present, bool holds) { return __any_sync(present, holds); }
__device__ inline bool any_lane(bool holds) { return any_among(lanes_agreeing_on(), holds); }

template <class T>
__device__ T highest_of(Peers peers, T value) {
#if __CUDA_ARCH__ >= 800 && (defined(__NVCC__) || __clang_major__ >= 22)  // Clang 19 swaps the two arguments
  if constexpr (sizeof(T) == 4) {
    return __reduce_max_sync(peers.mask, value);
  } else
#endif
  {
    const bool is_whole = peers.mask == 0xffffffffu;
    T highest = value;
    for (unsigned left = is_whole ? 31 : peers.mask; left != 0; left &= left - 1) {
      const int bit = __ffs(static_cast<int>(left)) - 1;
      const T other = __shfl_sync(peers.mask, highest, is_whole ? lane() ^ 1 << bit : bit);
      if (other > highest) highest = other;
    }
    return highest;
  }
}

// For array[index] += value. A lane's choice among the arrays is the same on every trip, and is made only once.
template <class T, class Total = T>
struct Term {
  Total* array;
  long long index;
  T value;
};

// For a whole warp. At each step a lane keeps half of the terms and hands its partner the rest, so that many sums take
// few more shuffles than one, and end in different lanes. The lane's bits, highest first, spell which term it ends
// with, lowest bit first.
template <int kDistance, class T, class Total, int kCount>
__device__ void add_by_halving(const Term<T, Total> (&terms)[kCount], bool is_counted) {
  if constexpr (kDistance == 0) {
    if (is_counted && terms[0].value != 0) atomicAdd(terms[0].array + terms[0].index, terms[0].value);
  } else {
    const bool is_upper = (lane() & kDistance) != 0;
    Term<T, Total> kept[(kCount + 1) / 2];
#pragma unroll
    for (int i = 0; i < kCount; i += 2) {
      const Term<T, Total> even = terms[i], odd = terms[i + 1 < kCount ? i + 1 : i];
      const T sent = __shfl_xor_sync(0xffffffffu, is_upper ? even.value : odd.value, kDistance);
      kept[i / 2] = {is_upper ? odd.array : even.array, is_upper ? odd.index : even.index,
                     (is_upper ? odd.value : even.value) + sent};
    }
    add_by_halving<kDistance / 2>(kept, is_counted);
  }
}

// One atomic for each term and run of lanes. Every lane of the mask must call it.
template <class T, class Total = T, int kCount>
__device__ void add_together(Peers peers, const Term<T, Total> (&terms)[kCount]) {
  if (peers.mask == 0xffffffffu && peers.firsts == 1) {
    add_by_halving<16>(terms, __brev(static_cast<unsigned>(lane())) >> 27 < kCount);
  } else {
    const unsigned beyond = (peers.firsts | ~peers.mask) & 0xfffffffeu << lane();
    const int left = (beyond != 0 ? __ffs(static_cast<int>(beyond)) - 1 : 32) - lane();  // in this lane's run
    T sums[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) sums[i] = terms[i].value;
    for (int distance = 1; any_of(peers, distance < left); distance *= 2) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const T other = __shfl_sync(peers.mask, sums[i], distance < left ? lane() + distance : lane());
        if (distance < left) sums[i] += other;
      }
    }
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      if ((peers.firsts >> lane() & 1) != 0 && sums[i] != 0) atomicAdd(terms[i].array + terms[i].index, sums[i]);
  }
  __syncwarp(peers.mask);
}
