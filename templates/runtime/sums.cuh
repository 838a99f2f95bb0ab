// A sum whose bits don't depend on the order of its terms.
//
// A term's digits are cut at fixed powers of two into bins, which are added as integers, and so exactly. Bin b goes to
// word b % kWords, and a word keeps only the highest bin that comes to it. That leaves more digits of the largest term
// than T has, and which bins are lost doesn't depend on the order either.
template <class T>
class alignas(sizeof(T) == 4 ? 16 : 8) Sum {
 public:
  friend __device__ void atomicAdd(Sum* sum, T term) { sum->add(term); }

  __device__ T total() const {
    if (level_of(words_[0]) == kInfinite) return level_of(words_[1]) == kInfinite ? T(NAN) : T(INFINITY);
    if (level_of(words_[1]) == kInfinite) return -T(INFINITY);
    double sum = 0;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
      const int bin = static_cast<int>(level_of(words_[word])) * kWords + word;
      sum += ::ldexp(static_cast<double>(count_in(words_[word])), bin * kBinBits + kLeastExponent);
    }
    return static_cast<T>(sum);
  }

 private:
  // A word holds a signed count of its bin's units, on top of which lies its level: the bin over kWords.
  using Word = unsigned long long;
  static constexpr bool kIsFloat = sizeof(T) == 4;
  static constexpr int kWords = kIsFloat ? 2 : 3, kBinBits = 27, kCountBits = 59;
  static constexpr int kFractionBits = kIsFloat ? 23 : 52, kLeastExponent = kIsFloat ? -149 : -1074;
  static constexpr unsigned kSpecial = kIsFloat ? 0xff : 0x7ff;
  static constexpr unsigned kInfinite = 31;  // the level of word 0 after +inf, of word 1 after -inf, of both after NaN

  static __device__ Word at_level(unsigned level) { return Word{level} << kCountBits; }
  static __device__ unsigned level_of(Word word) {
    return static_cast<unsigned>((word + at_level(1) / 2) >> kCountBits);
  }
  static __device__ long long count_in(Word word) { return static_cast<long long>(word - at_level(level_of(word))); }

  __device__ void add(T term) {
    Word bits = 0;
    memcpy(&bits, &term, sizeof term);
    const bool is_negative = bits >> (8 * sizeof(T) - 1) != 0;
    const unsigned exponent = static_cast<unsigned>(bits >> kFractionBits) & kSpecial;
    const Word fraction = bits & ((Word{1} << kFractionBits) - 1);
    const Word digits = exponent == 0 ? fraction : fraction | Word{1} << kFractionBits;
    const unsigned place = exponent == 0 ? 0 : exponent - 1, lowest_bin = place / kBinBits, shift = place % kBinBits;
    Word counts[kWords], before[kWords];
    unsigned levels[kWords];
    // The first atomics all start before any is waited for.
#pragma unroll
    for (unsigned word = 0; word < kWords; ++word) {
      const unsigned part = (word + kWords - lowest_bin % kWords) % kWords;
      const Word count = (part == 0 ? digits << shift : digits >> (part * kBinBits - shift)) % (Word{1} << kBinBits);
      const bool flags_it = fraction != 0 || word == unsigned{is_negative};
      counts[word] = exponent == kSpecial ? flags_it : is_negative ? 0 - count : count;
      levels[word] = exponent == kSpecial ? kInfinite : (lowest_bin + part) / kWords;
      before[word] = counts[word] != 0 ? ::atomicAdd(&words_[word], counts[word]) : at_level(levels[word]);
    }
#pragma unroll
    for (int word = 0; word < kWords; ++word) settle(&words_[word], before[word], counts[word], levels[word]);
  }

  // `count` has been added to a word that held `before`, which was right only if that is at its level. A level never
  // falls, so each loop ends.
  static __device__ void settle(Word* word, Word before, Word count, unsigned level) {
    if (level_of(before) < level) {
      Word held = before + count;
      do {
        const Word expected = held;
        held = ::atomicCAS(word, expected, at_level(level) + count);
        if (held == expected) return;
      } while (level_of(held) < level);
      if (level_of(held) > level) return;
      before = ::atomicAdd(word, count);
    }
    if (level_of(before) == level) {
      if (before - at_level(level) + at_level(1) / 4 >= at_level(1) / 2)
        stop("one element of a reproducible gradient has more than a billion terms; split the launch");
      return;
    }
    // If the level rises meanwhile, the count is gone already, and taking it back is what must be undone.
    for (unsigned spoilt = level_of(before);;) {
      count = 0 - count;
      const unsigned now = level_of(::atomicAdd(word, count));
      if (now == spoilt) return;
      spoilt = now;
    }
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
  return Sum<T>(sum).total();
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
__global__ void add_totals(T* elements, const Sum<T>* sums, size_t count) {
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < count; i += size_t{gridDim.x} * blockDim.x)
    if (const T total = total_of(sums[i]); total != 0) elements[i] += total;
}

template <class T>
cudaError_t launch_totals(T* elements, const Sum<T>* sums, size_t count, cudaStream_t stream) {
  constexpr size_t kThreads = 256, kMostBlocks = 1 << 16;
  const size_t blocks = count / kThreads < kMostBlocks ? count / kThreads + 1 : kMostBlocks;
  void* arguments[] = {&elements, &sums, &count};
  return cudaLaunchKernel(reinterpret_cast<const void*>(add_totals<T>), dim3(static_cast<unsigned>(blocks)),
                          dim3(kThreads), arguments, 0, stream);
}

// A sum for each T of the piece of workspace that is passed before it, to which it is added once the kernel has run.
template <class T>
Memory sums_for_previous(long long count) {
  Memory memory = zeros<Sum<T>>(count);
  memory.add_back = [](const Memory& own, cudaStream_t stream) {
    return launch_totals(static_cast<T*>(const_cast<void*>(own.source)), static_cast<const Sum<T>*>(own.address),
                         own.bytes / sizeof(Sum<T>), stream);
  };
  return memory;
}

// The same for an adjoint of the caller's.
template <class T>
Memory sums_for(void* adjoint, long long count) {
  Memory memory = sums_for_previous<T>(adjoint ? count : 0);
  memory.source = adjoint;
  return memory;
}
