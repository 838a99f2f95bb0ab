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

// Other threads may be storing the same value there. Whoever sees anything else has seen the old one, and the first
// does.
template <class T, class Value>
__device__ void log_change(Journal<T>& journal, T* address, Value value) {
  const T old = glimpse(address);
  if (!have_same_bits(old, static_cast<T>(value))) log_on_stack(journal, address, old);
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
template <class T>
__device__ void undo_stores(Journal<T>& journal, Mark to) {
  for (;; --journal.phase) {
    while (journal.latest != to.entry && journal.entries[journal.latest].phase == journal.phase) {
      const JournalEntry<T> entry = journal.entries[journal.latest];
      *entry.address = entry.old;
      journal.latest = entry.previous;
    }
    if (journal.phase == to.phase) return;
    __syncthreads();
  }
}
