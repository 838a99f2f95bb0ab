// A bit for each element of an output, so that its seed counts once however often it was stored.
struct Claims {
  unsigned* words;
  long long first, end;

  explicit Claims(const Memory& memory)
      : words(static_cast<unsigned*>(memory.address)), first(memory.first), end(memory.end) {}
};

inline Memory claims(long long end, long long first = 0) {
  return {bytes_for((end - first + 1023) / 1024, 32 * sizeof(unsigned)),
          Memory::kOnce,
          Memory::kZeros,
          nullptr,
          first,
          end};
}

// True the first time for each index. Neighbours use different words, so that a warp's atomics don't queue up.
__device__ inline bool claim(const Claims& table, long long index) {
  if (index < table.first || index >= table.end) __trap();  // the array's `size` is wrong
  const unsigned long long at = static_cast<unsigned long long>(index - table.first);
  const unsigned bit = 1u << (at / 32 % 32);
  return (atomicOr(&table.words[at / 1024 * 32 + at % 32], bit) & bit) == 0;
}
