// An array that the threads of a block share, in dynamic shared memory. A Row is a scalar or an array of them.
template <class Row>
struct SharedArray {
  unsigned offset, bytes;

  explicit SharedArray(const Memory& memory)
      : offset(static_cast<unsigned>(memory.offset)), bytes(static_cast<unsigned>(memory.bytes)) {}
  __device__ Row& operator[](long long row) const {
    extern __shared__ uint4 adgen_dynamic_shared[];
    return reinterpret_cast<Row*>(reinterpret_cast<char*>(adgen_dynamic_shared) + offset)[row];
  }
};

// The same in the workspace, once for each resident block.
template <class Row>
struct BlockArray {
  char* start;
  size_t bytes;

  explicit BlockArray(const Memory& memory) : start(static_cast<char*>(memory.address)), bytes(memory.bytes) {}
  __device__ BlockArray(char* first, size_t each) : start(first), bytes(each) {}
  __device__ Row& operator[](long long row) const { return reinterpret_cast<Row*>(start + blockIdx.x * bytes)[row]; }
};

// A BlockArray for each slot.
template <class T>
struct BlockTape {
  char* start;
  size_t bytes;

  explicit BlockTape(const Memory& memory)
      : start(static_cast<char*>(memory.address)), bytes(bytes_for(memory.end, sizeof(T))) {}
  __device__ BlockArray<T> operator[](long long slot) const { return {start + slot * gridDim.x * bytes, bytes}; }
};

template <class T>
Memory shared_array(long long count) {
  return {bytes_for(count, sizeof(T)), Memory::kShared};
}

template <class T>
Memory block_array(long long count) {
  return {bytes_for(count, sizeof(T)), Memory::kPerBlock};
}

template <class T>
Memory block_tape(long long slots, long long count) {
  return {count > 0 ? bytes_for(slots, bytes_for(count, sizeof(T))) : 0,
          Memory::kPerBlock,
          Memory::kAnything,
          nullptr,
          0,
          count};
}

// Calls `visit` with this thread's share of the positions of the array's scalars.
template <class Array, class Visit>
__device__ void share_out(Array& array, Visit visit) {
  size_t bytes = sizeof array;
  if constexpr (!std::is_array_v<Array>) bytes = array.bytes;
  const size_t count = bytes / sizeof(std::remove_all_extents_t<std::remove_reference_t<decltype(array[0])>>);
  for (unsigned i = thread_rank(); i < count; i += block_threads()) visit(i);
}

template <class Row>
__device__ std::remove_all_extents_t<Row>* scalars_from(Row& first) {
  return reinterpret_cast<std::remove_all_extents_t<Row>*>(&first);
}

// Every thread of the block must call these.
template <class Array, class... More>
__device__ void clear_block(Array& array, More&... more) {
  share_out(array, [&](unsigned i) { scalars_from(array[0])[i] = {}; });
  (clear_block(more), ...);
}

template <class To, class From>
__device__ void copy_block(To&& to, const From& from) {
  share_out(to, [&](unsigned i) { scalars_from(to[0])[i] = scalars_from(from[0])[i]; });
}
