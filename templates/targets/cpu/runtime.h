// CUDA's runtime, as far as launchers and host functions use it. All memory is one, and all work is done at once.
namespace api {

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaMemoryType { cudaMemoryTypeUnregistered, cudaMemoryTypeDevice = 2 };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone };
enum cudaStreamCaptureMode { cudaStreamCaptureModeRelaxed };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrWarpSize
};
constexpr unsigned cudaEventDefault = 0, cudaEventDisableTiming = 2, cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaHostAllocDefault = 0;
constexpr cudaStream_t cudaStreamLegacy = nullptr, cudaStreamPerThread = nullptr;
using cudaMemPool_t = void*;

struct cudaPointerAttributes {
  cudaMemoryType type;
};

struct cudaFuncAttributes {
  size_t sharedSizeBytes = 0;
  int maxThreadsPerBlock = 1024, maxDynamicSharedSizeBytes = kSharedBytes;
};

struct cudaDeviceProp {
  char name[256] = "CPU";
  size_t sharedMemPerBlock = 48 << 10, sharedMemPerBlockOptin = kSharedBytes;
  int multiProcessorCount = static_cast<int>(Cores::count());
  int maxThreadsPerBlock = 1024, maxThreadsPerMultiProcessor = 2048, warpSize = 32;
  int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {INT32_MAX, 65535, 65535};
};

inline cudaError_t cudaPeekAtLastError() { return last_launch_error; }
inline cudaError_t cudaGetLastError() { return std::exchange(last_launch_error, cudaSuccess); }
inline const char* cudaGetErrorName(cudaError_t status) { return cudaGetErrorString(status); }

#define ADGEN_DOES_NOTHING(name)        \
  template <class... Ignored>           \
  cudaError_t name(const Ignored&...) { \
    return cudaSuccess;                 \
  }
ADGEN_DOES_NOTHING(cudaDeviceSynchronize)
ADGEN_DOES_NOTHING(cudaSetDevice)
ADGEN_DOES_NOTHING(cudaStreamSynchronize)
ADGEN_DOES_NOTHING(cudaStreamQuery)
ADGEN_DOES_NOTHING(cudaStreamWaitEvent)
ADGEN_DOES_NOTHING(cudaStreamDestroy)
ADGEN_DOES_NOTHING(cudaEventRecord)
ADGEN_DOES_NOTHING(cudaEventQuery)
ADGEN_DOES_NOTHING(cudaEventSynchronize)
ADGEN_DOES_NOTHING(cudaEventDestroy)
ADGEN_DOES_NOTHING(cudaFuncSetAttribute)
ADGEN_DOES_NOTHING(cudaMemPoolSetAttribute)
ADGEN_DOES_NOTHING(cudaThreadExchangeStreamCaptureMode)
#undef ADGEN_DOES_NOTHING

#define ADGEN_ANSWERS(name, Answer, value)              \
  template <class... Ignored>                           \
  cudaError_t name(Answer* answer, const Ignored&...) { \
    *answer = value;                                    \
    return cudaSuccess;                                 \
  }
ADGEN_ANSWERS(cudaGetDevice, int, 0)
ADGEN_ANSWERS(cudaGetDeviceCount, int, 1)
ADGEN_ANSWERS(cudaGetDeviceProperties, cudaDeviceProp, {})
ADGEN_ANSWERS(cudaFuncGetAttributes, cudaFuncAttributes, {})
ADGEN_ANSWERS(cudaPointerGetAttributes, cudaPointerAttributes, {cudaMemoryTypeDevice})
ADGEN_ANSWERS(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int, 2)
ADGEN_ANSWERS(cudaDeviceGetMemPool, cudaMemPool_t, nullptr)
ADGEN_ANSWERS(cudaStreamCreate, cudaStream_t, nullptr)
ADGEN_ANSWERS(cudaStreamCreateWithFlags, cudaStream_t, nullptr)
ADGEN_ANSWERS(cudaEventCreate, cudaEvent_t, nullptr)
ADGEN_ANSWERS(cudaEventCreateWithFlags, cudaEvent_t, nullptr)
ADGEN_ANSWERS(cudaEventElapsedTime, float, 0)
#undef ADGEN_ANSWERS

inline cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr, uint64_t* kept) {
  *kept = UINT64_MAX;
  return cudaSuccess;
}

inline cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int) {
  const int values[] = {static_cast<int>(Cores::count()), 48 << 10, kSharedBytes, 1024, 2048, 32};
  *value = values[which];
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel, size_t = 0, int most = 0) {
  *blocks = 2 * static_cast<int>(Cores::count());
  *threads = most > 0 && most < 256 ? most : 256;
  return cudaSuccess;
}

// Free pages leave out what the system has cached and would give up, so half of all counts as free.
inline cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *total = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
  *free = *total / 2;
  return cudaSuccess;
}

#define ADGEN_ALLOCATES(name)                                                       \
  template <class T, class... Ignored>                                              \
  cudaError_t name(T** pointer, size_t bytes, const Ignored&...) {                  \
    void* memory = nullptr;                                                         \
    if (posix_memalign(&memory, 256, bytes) != 0) return cudaErrorMemoryAllocation; \
    memcpy(pointer, &memory, sizeof memory);                                        \
    return cudaSuccess;                                                             \
  }
ADGEN_ALLOCATES(cudaMalloc)
ADGEN_ALLOCATES(cudaMallocAsync)
ADGEN_ALLOCATES(cudaMallocManaged)
ADGEN_ALLOCATES(cudaMallocHost)
ADGEN_ALLOCATES(cudaHostAlloc)
#undef ADGEN_ALLOCATES

template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * height);
}

inline cudaError_t cudaFree(void* pointer) { return free(pointer), cudaSuccess; }
inline cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t) { return cudaFree(pointer); }

inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                     size_t height, cudaMemcpyKind, cudaStream_t = nullptr) {
  if (width > 0 && (!to || !from)) return cudaErrorInvalidValue;
  for (size_t row = 0; row < height && width > 0; ++row)
    memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
  return cudaSuccess;
}

inline cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int byte, size_t width, size_t height,
                                     cudaStream_t = nullptr) {
  if (width > 0 && !to) return cudaErrorInvalidValue;
  for (size_t row = 0; row < height && width > 0; ++row) memset(static_cast<char*>(to) + row * pitch, byte, width);
  return cudaSuccess;
}

inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t = nullptr) {
  return cudaMemcpy2DAsync(to, 0, from, 0, bytes, 1, kind);
}

inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t = nullptr) {
  return cudaMemset2DAsync(to, 0, byte, bytes, 1);
}

inline cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  *address = const_cast<void*>(symbol);
  return cudaSuccess;
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  return cudaGetSymbolAddress(address, static_cast<const void*>(&symbol));
}

template <class T>
cudaError_t cudaMemcpyToSymbolAsync(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t = nullptr) {
  return cudaMemcpyAsync(reinterpret_cast<char*>(&symbol) + offset, from, bytes, kind);
}

template <class T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t = nullptr) {
  return cudaMemcpyAsync(to, reinterpret_cast<const char*>(&symbol) + offset, bytes, kind);
}

#define cudaMemcpy cudaMemcpyAsync
#define cudaMemset cudaMemsetAsync
#define cudaMemcpy2D cudaMemcpy2DAsync
#define cudaMemset2D cudaMemset2DAsync
#define cudaMemcpyToSymbol cudaMemcpyToSymbolAsync
#define cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync

}  // namespace api
