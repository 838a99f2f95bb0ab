// The elements that a thread has stored to, each listed once. Where a journal would grow without limit, it lets the
// thread save all of them at a mark, and put them back.
template <class T>
struct FootprintEntry {
  T* address;
  T original;
};

// Rows of one length, for each resident thread.
template <class T>
struct Rows {
  Tape<T> tape;
  long long length;

  explicit Rows(const Memory& memory) : tape(memory), length(memory.end) {}
  __device__ T& at(long long row, long long column) const { return tape[row * length + column]; }
};

template <class T>
Memory rows(long long count, long long length) {
  return {bytes_for(count, bytes_for(length, sizeof(T))), Memory::kPerThread, Memory::kAnything, nullptr, 0, length};
}

template <class T>
struct Footprint {
  Rows<FootprintEntry<T>> entries;
  long long count;
  long long latest;  // the search starts here, since loops visit elements in the same order each time
  int phase;         // counts barriers
};

template <class T>
__device__ Footprint<T> open_footprint(const Rows<FootprintEntry<T>>& entries) {
  return {entries, 0, 0, 0};
}

template <class T>
__device__ void log_store(Footprint<T>& footprint, T* address) {
  for (long long tried = 0; tried < footprint.count; ++tried) {
    if (footprint.entries.at(0, footprint.latest).address == address) return;
    if (++footprint.latest == footprint.count) footprint.latest = 0;
  }
  if (footprint.count == footprint.entries.length)
    stop("an index came out differently when it was recomputed; compute it from integers, or pass it in");
  footprint.latest = footprint.count++;
  footprint.entries.at(0, footprint.latest) = {address, *address};
}

template <class T>
__device__ void end_phase(Footprint<T>& footprint) {
  ++footprint.phase;
}

template <class T>
__device__ Mark mark(const Footprint<T>& footprint, const Rows<T>& saved, long long row) {
  for (long long i = 0; i < footprint.count; ++i) saved.at(row, i) = *footprint.entries.at(0, i).address;
  return {footprint.count, footprint.phase};
}

// Other threads may be reading the elements that this one has left alone since the last barrier.
template <class T>
__device__ void undo_stores(Footprint<T>& footprint, Mark to, const Rows<T>& saved, long long row) {
  if (footprint.phase != to.phase) __syncthreads();
  for (long long i = 0; i < footprint.count; ++i) {
    const FootprintEntry<T> entry = footprint.entries.at(0, i);
    const T old = i < to.entry ? saved.at(row, i) : entry.original, now = *entry.address;
    if (!have_same_bits(old, now)) *entry.address = old;
  }
  if (footprint.phase != to.phase) __syncthreads();
  footprint.phase = to.phase;
}
