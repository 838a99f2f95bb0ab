// A thread's stores to a working copy, linked from the latest back, so that they can be undone.
template <class T>
struct JournalEntry {
  T* address;
  T old;
  int phase;
  long long previous;
};

struct Mark {
  long long entry;
  int phase;
};

template <class T>
struct Journal {
  JournalEntry<T>* entries;
  int sites;         // entries for each element, one for each store in the code; 0 if each thread has a stack
  long long latest;  // -1: none
  int phase;         // counts barriers
};

template <class T>
__device__ Journal<T> open_journal(JournalEntry<T>* entries, int sites) {
  return {entries, sites, -1, 0};
}

template <class T>
__device__ void log_at(Journal<T>& journal, T* address, T old, long long entry) {
  journal.entries[entry] = {address, old, journal.phase, journal.latest};
  journal.latest = entry;
}

template <class T>
__device__ void log_store(Journal<T>& journal, T* address, long long index, int site) {
  log_at(journal, address, *address, index * journal.sites + site);
}

template <class T>
__device__ void log_on_stack(Journal<T>& journal, T* address, T old) {
  const long long bottom = blockIdx.x * block_threads() + thread_rank();
  log_at(journal, address, old, journal.latest < 0 ? bottom : journal.latest + gridDim.x * block_threads());
}

template <class T>
__device__ void log_store(Journal<T>& journal, T* address) {
  log_on_stack(journal, address, *address);
}

template <class T>
__device__ bool have_same_bits(const T& a, const T& b) {
  bool differ = false;
  for (size_t byte = 0; byte < sizeof(T); ++byte)
    differ |= reinterpret_cast<const char*>(&a)[byte] != reinterpret_cast<const char*>(&b)[byte];
  return !differ;
}

// An atomicExch for a scalar of any size.
template <class T>
__device__ T exchange(T* address, T value) {
  using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
  Word bits = 0;
  memcpy(&bits, &value, sizeof value);
  if constexpr (sizeof(T) == sizeof(Word)) {
    bits = atomicExch(reinterpret_cast<Word*>(address), bits);
  } else {
#ifdef __NVCC__
    const uintptr_t place = reinterpret_cast<uintptr_t>(address);
    const unsigned shift = 8 * (place % 4), mask = ((1u << 8 * sizeof(T)) - 1) << shift;
    unsigned expected, seen = 0;
    do {
      expected = seen;
      seen = atomicCAS(reinterpret_cast<unsigned*>(place / 4 * 4), expected, (expected & ~mask) | bits << shift);
    } while (seen != expected);
    bits = seen >> shift;
#else
    using Part = std::conditional_t<sizeof(T) == 1, unsigned char, unsigned short>;
    bits = __atomic_exchange_n(reinterpret_cast<Part*>(address), static_cast<Part>(bits), __ATOMIC_RELAXED);
#endif
  }
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Where other threads may be storing the same value, only the one that changes the element has anything to undo.
template <class T>
__device__ void store_and_log(Journal<T>& journal, T* address, std::remove_cv_t<T> value) {
  if (const T old = exchange(address, value); !have_same_bits(old, value)) log_on_stack(journal, address, old);
}

template <class T>
__device__ void store_and_log(Journal<T>& journal, T* address, long long index, int site, std::remove_cv_t<T> value) {
  if (const T old = exchange(address, value); !have_same_bits(old, value)) {
    __threadfence();
    log_at(journal, address, old, index * journal.sites + site);
  }
}

template <class T>
__device__ void end_phase(Journal<T>& journal) {
  ++journal.phase;
}

template <class T>
__device__ Mark mark(const Journal<T>& journal) {
  return {journal.latest, journal.phase};
}

// Threads may have stored one element in different phases, so the block undoes one phase at a time.
template <bool kExchanges = false, class T>
__device__ void undo_stores(Journal<T>& journal, Mark to) {
  for (;; --journal.phase) {
    while (journal.latest != to.entry && journal.entries[journal.latest].phase == journal.phase) {
      const JournalEntry<T> entry = journal.entries[journal.latest];
      if constexpr (kExchanges) {
        __threadfence();  // a rival may have the entry next
        exchange(entry.address, entry.old);
      } else {
        *entry.address = entry.old;
      }
      journal.latest = entry.previous;
    }
    if (journal.phase == to.phase) return;
    __syncthreads();
  }
}
