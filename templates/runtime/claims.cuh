// A bit for each element of an output, so that its seed counts once however often it was stored.
struct Claims {
  unsigned* words;
  long long first, end;

  explicit Claims(const Memory& memory)
      : words(static_cast<unsigned*>(memory.address)), first(memory.first), end(memory.end) {}
};

inline Memory claims(long long end, long long first = 0) {
  return {bytes_for((end > first ? end - first : 0) / 1024 + 1, 32 * sizeof(unsigned)),
          Memory::kOnce,
          Memory::kZeros,
          nullptr,
          first,
          end};
}

// The seed the first time for each index, and then zero; NaN beyond the array's stated `size`. It has no branch, so
// that a thread's claims overlap in time, and neighbours use different words, so that a warp's atomics don't queue up.
template <class T>
__device__ T claim(const Claims& table, long long index, T seed) {
  const bool is_known = index >= table.first && index < table.end;
  const unsigned long long at = is_known ? static_cast<unsigned long long>(index - table.first) : 0;
  const unsigned bit = 1u << (at / 32 % 32);
  const bool is_first = (atomicOr(&table.words[at / 1024 * 32 + at % 32], bit) & bit) == 0;
  return !is_known ? T(NAN) : is_first ? seed : T(0);
}
