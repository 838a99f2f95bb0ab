// A piece of the workspace. A launcher passes one in place of a kernel argument, and Call fills in its address.
struct Memory {
  enum Scope { kOnce, kPerThread, kPerBlock, kShared };  // the last is no workspace, but dynamic shared memory
  enum Start { kAnything, kZeros, kPoison, kCopy };

  size_t bytes = 0;
  Scope scope = kOnce;
  Start start = kAnything;
  const void* source = nullptr;
  long long first = 0, end = 0;  // the indices that it stands for
  void* address = nullptr;
  size_t offset = 0;  // in shared memory
  // Work on the stream around the adjoint's kernel.
  cudaError_t (*before)(const Memory&, cudaStream_t) = nullptr;
  cudaError_t (*after)(const Memory&, cudaStream_t) = nullptr;
};

template <class T>
Memory room_for(long long count) {
  return {bytes_for(count, sizeof(T))};
}

template <class T>
Memory zeros(long long count) {
  return {bytes_for(count, sizeof(T)), Memory::kOnce, Memory::kZeros};
}

// All bits set, a NaN that no arithmetic gives, so that a read of an element that was never stored can be told.
template <class T>
Memory poisoned(long long count) {
  return {bytes_for(count, sizeof(T)), Memory::kOnce, Memory::kPoison};
}

template <class T>
Memory copy_of(const T* source, long long count) {
  return {bytes_for(count, sizeof(T)), Memory::kOnce, source ? Memory::kCopy : Memory::kZeros, source};
}

// An `optional` tangent, or zeros in its place.
template <class T>
Memory or_zeros(T* given, long long count) {
  Memory memory = zeros<T>(given ? 0 : count);
  memory.address = given;
  return memory;
}

// Passed for a Grid parameter: the kernel gets only as many blocks as the GPU holds at once.
struct WalkGrid {};
inline WalkGrid walk_grid() { return {}; }
