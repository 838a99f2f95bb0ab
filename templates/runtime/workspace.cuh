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
  // Ahead of any `after`, adds this piece to `source`, which is the piece before it unless it is given.
  cudaError_t (*add_back)(const Memory&, cudaStream_t) = nullptr;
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

constexpr size_t kTapeBudget = 1000 * 1000 * 1000;

// While any thread captures a graph, CUDA would otherwise fail all threads' calls to a memory pool, and spoil the
// graph.
class RelaxedCapture {
 public:
  RelaxedCapture() { swap(); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  ~RelaxedCapture() { swap(); }

 private:
  void swap() { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

inline cudaError_t take_from_pool(void** block, size_t bytes, cudaStream_t stream) {
  const RelaxedCapture relaxed;
  return cudaMallocAsync(block, bytes, stream);
}

inline cudaError_t return_to_pool(void* block, cudaStream_t stream) {
  const RelaxedCapture relaxed;
  return cudaFreeAsync(block, stream);
}

// By default a pool hands all its free memory back at each synchronisation, and getting it again takes far longer than
// a launch. So the pool is asked to keep as much as a call needs, unless it keeps more already.
inline cudaError_t keep_in_pool(size_t bytes, cudaStream_t stream) {
  constexpr size_t kChunk = 32 << 20;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  cudaMemPool_t pool = nullptr;
  int device = 0;
  uint64_t kept = 0, wanted = (bytes + kChunk - 1) / kChunk * kChunk;
  if (bytes > kTapeBudget) return cudaSuccess;
  cudaError_t status = cudaStreamIsCapturing(stream, &capture);
  if (status != cudaSuccess || capture != cudaStreamCaptureStatusNone) return status;
  const RelaxedCapture relaxed;
  status = cudaGetDevice(&device);
  if (status == cudaSuccess) status = cudaDeviceGetMemPool(&pool, device);
  if (status == cudaSuccess) status = cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  return status == cudaSuccess && kept < wanted
             ? cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &wanted)
             : status;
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
