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
__device__ void log_at(Journal<T>& journal, T* address, long long entry) {
  journal.entries[entry] = {address, *address, journal.phase, journal.latest};
  journal.latest = entry;
}

template <class T>
__device__ void log_store(Journal<T>& journal, T* address, long long index, int site) {
  log_at(journal, address, index * journal.sites + site);
}

template <class T>
__device__ void log_store(Journal<T>& journal, T* address) {
  const long long bottom = blockIdx.x * block_threads() + thread_rank();
  log_at(journal, address, journal.latest < 0 ? bottom : journal.latest + gridDim.x * block_threads());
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
