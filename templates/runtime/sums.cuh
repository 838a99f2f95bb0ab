// A read that may come before or after another thread's atomic.
template <class T>
__device__ T glimpse(const T* address) {
  return *static_cast<const volatile T*>(address);
}

// A sum whose bits don't depend on the order of its terms.
//
// A term's digits are cut at fixed powers of two into bins, which are added as integers, and so exactly. Bin b goes to
// word b % kWords, and a word keeps only the highest bin that comes to it. That leaves more digits of the largest term
// than T has, and which bins are lost doesn't depend on the order either.
template <class T>
class alignas(sizeof(T) == 4 ? 16 : 8) Sum {
 public:
  static constexpr int kMostCopies = 32;  // whose counts still add up within 64 bits

  friend __device__ void atomicAdd(Sum* sum, T term) { sum->add(term); }

  // What one sum would come to that had got the terms of all the copies.
  template <class CopyAt>
  static __device__ T total(unsigned copies, CopyAt copy_at) {
    unsigned levels[kWords] = {};
    long long counts[kWords] = {};
    for (unsigned copy = 0; copy < copies; ++copy) {
      const Sum one = copy_at(copy);
#pragma unroll
      for (int word = 0; word < kWords; ++word) {
        const unsigned level = level_of(one.words_[word]);
        if (level > levels[word]) levels[word] = level, counts[word] = 0;
        if (level == levels[word]) counts[word] += static_cast<long long>(one.words_[word] - at_level(level));
      }
    }
    if (levels[0] == kInfinite) return levels[1] == kInfinite ? T(NAN) : T(INFINITY);
    if (levels[1] == kInfinite) return -T(INFINITY);
    double sum = 0;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const int bin = static_cast<int>(levels[word]) * kWords + word;
      sum += ::ldexp(static_cast<double>(counts[word]), bin * kBinBits + kLeastExponent);
    }
    return static_cast<T>(sum);
  }

 private:
  // A word holds a signed count of its bin's units, on top of which lies its level: the bin over kWords. A level never
  // falls, so each loop below ends.
  using Word = unsigned long long;
  static constexpr bool kIsFloat = sizeof(T) == 4;
  static constexpr int kWords = kIsFloat ? 2 : 3, kBinBits = 27, kCountBits = 59;
  static constexpr int kFractionBits = kIsFloat ? 23 : 52, kLeastExponent = kIsFloat ? -149 : -1074;
  static constexpr unsigned kSpecial = kIsFloat ? 0xff : 0x7ff;
  static constexpr unsigned kInfinite = 31;  // the level of word 0 after +inf, of word 1 after -inf, of both after NaN

  // A term's share of one word.
  struct Share {
    Word count;
    unsigned level;

    __device__ Word alone() const { return at_level(level) + count; }
    __device__ Word joining(Word word) const { return level_of(word) == level ? word + count : alone(); }
    __device__ bool fits(Word word) const { return word - at_level(level) + at_level(1) / 4 < at_level(1) / 2; }
  };

  static __device__ Word at_level(unsigned level) { return Word{level} << kCountBits; }
  static __device__ unsigned level_of(Word word) {
    return static_cast<unsigned>((word + at_level(1) / 2) >> kCountBits);
  }

  static __device__ Share share_of(T term, unsigned word) {
    Word bits = 0;
    memcpy(&bits, &term, sizeof term);
    const bool is_negative = bits >> (8 * sizeof(T) - 1) != 0;
    const unsigned exponent = static_cast<unsigned>(bits >> kFractionBits) & kSpecial;
    const Word fraction = bits & ((Word{1} << kFractionBits) - 1);
    if (exponent == kSpecial) return {fraction != 0 || word == unsigned{is_negative}, kInfinite};
    const Word digits = exponent == 0 ? fraction : fraction | Word{1} << kFractionBits;
    const unsigned place = exponent == 0 ? 0 : exponent - 1, lowest_bin = place / kBinBits, shift = place % kBinBits;
    const unsigned part = (word + kWords - lowest_bin % kWords) % kWords;
    const Word count = (part == 0 ? digits << shift : digits >> (part * kBinBits - shift)) % (Word{1} << kBinBits);
    return {is_negative ? 0 - count : count, (lowest_bin + part) / kWords};
  }

  __device__ void add(T term) {
    Share shares[kWords];
#pragma unroll
    for (unsigned i = 0; i < kWords; ++i) shares[i] = share_of(term, i);
    if (__isShared(this))
      swap_in(shares);
    else
      add_in(shares);
  }

  // Shared memory has no 64-bit add. Here and below, a round of atomics starts for all words before any is waited for.
  __device__ void swap_in(const Share (&shares)[kWords]) {
    Word expected[kWords], seen[kWords] = {};
    bool is_pending[kWords], goes_on = true;
#pragma unroll
    for (int i = 0; i < kWords; ++i) is_pending[i] = shares[i].count != 0;
    while (goes_on) {
#pragma unroll
      for (int i = 0; i < kWords; ++i) {
        expected[i] = seen[i];
        if (is_pending[i] && level_of(seen[i]) <= shares[i].level)
          seen[i] = ::atomicCAS(&words_[i], expected[i], shares[i].joining(expected[i]));
      }
      goes_on = false;
#pragma unroll
      for (int i = 0; i < kWords; ++i) goes_on |= is_pending[i] = seen[i] != expected[i];
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i)
      if (shares[i].count != 0 && level_of(seen[i]) == shares[i].level && !shares[i].fits(seen[i])) spoil();
  }

  // A whole GPU's threads could retry for minutes, so only the first term at a level swaps, and the rest add.
  __device__ void add_in(const Share (&shares)[kWords]) {
    Word before[kWords], seen[kWords] = {};
#pragma unroll
    for (int i = 0; i < kWords; ++i) before[i] = glimpse(&words_[i]);
    if (swaps_whole(shares, before)) return;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (shares[i].count == 0 || level_of(before[i]) > shares[i].level) continue;
      seen[i] = level_of(before[i]) < shares[i].level ? ::atomicCAS(&words_[i], before[i], shares[i].alone())
                                                      : ::atomicAdd(&words_[i], shares[i].count);
    }
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (shares[i].count == 0 || level_of(before[i]) > shares[i].level) continue;
      const bool swaps = level_of(before[i]) < shares[i].level;
      if (swaps ? seen[i] != before[i] : !shares[i].fits(seen[i])) settle(&words_[i], shares[i], seen[i], swaps);
    }
  }

  // One try at changing both words with one atomic, where the GPU has that. PTX keeps atomics of mixed sizes atomic.
  __device__ bool swaps_whole([[maybe_unused]] const Share (&shares)[kWords], [[maybe_unused]] Word (&held)[kWords]) {
#if defined(__NVCC__) && __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203
    if constexpr (kIsFloat) {
      const Word expected[] = {held[0], held[1]};
      Word wanted[kWords];
#pragma unroll
      for (int i = 0; i < kWords; ++i) {
        const bool counts = shares[i].count != 0 && level_of(held[i]) <= shares[i].level;
        if (counts && level_of(held[i]) == shares[i].level && !shares[i].fits(held[i])) return false;
        wanted[i] = counts ? shares[i].joining(held[i]) : held[i];
      }
      asm volatile(
          "{ .reg .b128 expected, wanted, held; mov.b128 expected, {%2, %3}; mov.b128 wanted, {%4, %5};"
          "  atom.cas.b128 held, [%6], expected, wanted; mov.b128 {%0, %1}, held; }"
          : "=l"(held[0]), "=l"(held[1])
          : "l"(expected[0]), "l"(expected[1]), "l"(wanted[0]), "l"(wanted[1]), "l"(this)
          : "memory");
      return held[0] == expected[0] && held[1] == expected[1];
    }
#endif
    return false;
  }

  // Another thread came between, and left `seen` in the word.
  __device__ void settle(Word* word, Share share, Word seen, bool was_swapping) {
    if (was_swapping) {
      while (level_of(seen) < share.level) {
        const Word expected = seen;
        if ((seen = ::atomicCAS(word, expected, share.alone())) == expected) return;
      }
      if (level_of(seen) > share.level || share.fits(seen = ::atomicAdd(word, share.count))) return;
    }
    if (level_of(seen) == share.level) spoil();
    // The count went to a higher level. If that rises again, the count is gone, and taking it back must be undone.
    for (unsigned reached = share.level; reached != level_of(seen); seen = ::atomicAdd(word, share.count)) {
      reached = level_of(seen);
      share.count = 0 - share.count;
    }
  }

  // A count can be full after a billion terms. The total is then NaN.
  __device__ void spoil() {
    for (Word& word : words_) ::atomicExch(&word, at_level(kInfinite));
  }

  Word words_[kWords];
};

static_assert(sizeof(Sum<float>) == 16 && sizeof(Sum<double>) == 24, "as adgen plans shared memory");

// These are for a thread that has the sum to itself.
template <class T>
__device__ void clear_sum(Sum<T>* sum) {
  *sum = {};
}

template <class T>
__device__ T total_of(const Sum<T>& sum) {
  return Sum<T>::total(1, [&](unsigned) { return sum; });
}

template <class T>
__device__ T take_total(Sum<T>* sum) {
  const T total = total_of(*sum);
  clear_sum(sum);
  return total;
}

// How many scalars of its type lie before a member of an array.
template <class Element, class T>
__device__ long long position_in(const Element* array, const T* member) {
  return member - reinterpret_cast<const T*>(array);
}

// What has no total isn't touched: it may be an integer member, or lie beyond the array.
template <class T>
__global__ void add_totals(T* elements, Table<Sum<T>> sums) {
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < sums.count + sums.kSpare;
       i += size_t{gridDim.x} * blockDim.x) {
    const T total = Sum<T>::total(sums.copies, [&](unsigned copy) { return sums.at(copy, i); });
    if (total == 0) continue;
    if (i >= sums.count)
      stop("the kernel reads before an array's start or beyond its size; pass its start, or raise its size(...)");
    elements[sums.first + static_cast<long long>(i)] += total;
  }
}

template <class T>
cudaError_t launch_totals(T* elements, Table<Sum<T>> sums, cudaStream_t stream) {
  constexpr size_t kThreads = 128, kMostBlocks = 1 << 17;
  const size_t blocks = sums.count / kThreads < kMostBlocks ? sums.count / kThreads + 1 : kMostBlocks;
  void* arguments[] = {&elements, &sums};
  return cudaLaunchKernel(reinterpret_cast<const void*>(add_totals<T>), dim3(static_cast<unsigned>(blocks)),
                          dim3(kThreads), arguments, 0, stream);
}

// A sum for each T of the piece of workspace that is passed before it, to which it is added once the kernel has run.
// Sums that the kernel reads can have no copies.
template <class T, bool kAreRead = false>
Memory sums_for_previous(long long end, long long first = 0) {
  Memory memory = table<Sum<T>>(end, first, kAreRead ? 1 : Sum<T>::kMostCopies);
  memory.add_back = [](const Memory& own, cudaStream_t stream) {
    return launch_totals(static_cast<T*>(const_cast<void*>(own.source)), Table<Sum<T>>(own), stream);
  };
  return memory;
}

// The same for an adjoint of the caller's.
template <class T, bool kAreRead = false>
Memory sums_for(void* adjoint, long long end, long long first = 0) {
  Memory memory = adjoint ? sums_for_previous<T, kAreRead>(end, first) : table<Sum<T>>(0, 0, 1);
  memory.source = adjoint;
  return memory;
}
