// The part of CUDA's runtime API that launchers and small programs use. Everything is done at once, so streams and
// events have nothing to do.
#include <llvm/ADT/StringExtras.h>

#include <cstring>

#include <bit>
#include "executor/executor.h"
#include "executor/symbols.h"

namespace adgen::executor {
namespace {

constexpr std::size_t kMemoryBytes = std::size_t{4} << 30;

thread_local cudaError_t lastError = cudaSuccess;

Executor& executor() { return Executor::running(); }
Memory& memory() { return executor().machine().memory; }
Address toAddress(const void* pointer) { return reinterpret_cast<Address>(pointer); }

// Gives a function what all of the API shares: a lock, the last error, and failure after a kernel's fault.
template <auto function>
constexpr auto kApi = nullptr;
template <class... Arguments, cudaError_t (*function)(Arguments...)>
constexpr auto kApi<function> = +[](Arguments... arguments) {
  const std::scoped_lock lock(executor().mutex());
  const cudaError_t error = executor().hasFaulted() ? cudaErrorLaunchFailure : function(arguments...);
  if (error != cudaSuccess) lastError = error;
  return error;
};

// Callers pass more arguments than this takes, which C's calling conventions allow.
cudaError_t succeed() { return cudaSuccess; }

cudaError_t peekAtLastError() { return executor().hasFaulted() ? cudaErrorLaunchFailure : lastError; }

cudaError_t getLastError() {
  const cudaError_t error = peekAtLastError();
  lastError = cudaSuccess;
  return error;
}

const char* errorName(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "cudaSuccess";
    case cudaErrorInvalidValue: return "cudaErrorInvalidValue";
    case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
    case cudaErrorInvalidConfiguration: return "cudaErrorInvalidConfiguration";
    case cudaErrorInvalidSymbol: return "cudaErrorInvalidSymbol";
    case cudaErrorInvalidDeviceFunction: return "cudaErrorInvalidDeviceFunction";
    case cudaErrorLaunchFailure: return "cudaErrorLaunchFailure";
    case cudaErrorNotSupported: return "cudaErrorNotSupported";
    default: return "cudaErrorUnknown";
  }
}

template <bool forBoth>
cudaError_t allocate(void** pointer, std::size_t bytes) {
  if (bytes > kMemoryBytes) return cudaErrorMemoryAllocation;
  const Label label{"an allocation"};
  const Address address = bytes == 0 ? 0
                          : forBoth  ? memory().allocateForBoth(bytes, label)
                                     : memory().allocate(bytes, label);
  std::memcpy(static_cast<void*>(pointer), &address, sizeof address);
  return cudaSuccess;
}

// What is taken from the pool, so that tests can see its peak and its leaks.
struct Pool {
  std::map<void*, std::uint64_t> blocks;
  std::uint64_t used = 0, most = 0;
};

Pool& pool() {
  static Pool only;
  return only;
}

cudaError_t allocateFromPool(void** pointer, std::size_t bytes) {
  if (const cudaError_t error = allocate<false>(pointer, bytes)) return error;
  pool().most = std::max(pool().most, pool().used += pool().blocks[*pointer] = bytes);
  return cudaSuccess;
}

cudaError_t poolAttribute(cudaMemPool_t, cudaMemPoolAttr attribute, std::uint64_t* value) {
  *value = attribute == cudaMemPoolAttrUsedMemCurrent ? pool().used
           : attribute == cudaMemPoolAttrUsedMemHigh  ? pool().most
                                                      : 0;
  return cudaSuccess;
}

cudaError_t setPoolAttribute(cudaMemPool_t, cudaMemPoolAttr attribute) {
  if (attribute == cudaMemPoolAttrUsedMemHigh) pool().most = 0;
  return cudaSuccess;
}

cudaError_t release(void* pointer) {
  if (const auto block = pool().blocks.extract(pointer)) pool().used -= block.mapped();
  return !pointer || memory().free(toAddress(pointer)) ? cudaSuccess : cudaErrorInvalidValue;
}

// Where the bytes are for the host; null if they overrun a device allocation.
void* reach(const void* pointer, std::size_t bytes) {
  if (!(toAddress(pointer) & kDeviceBit)) return const_cast<void*>(pointer);
  const std::span<std::byte> rest = memory().from(toAddress(pointer));
  return bytes <= rest.size() ? rest.data() : nullptr;
}

cudaError_t copy(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return cudaSuccess;
  void *target = reach(to, bytes), *source = reach(from, bytes);
  if (!target || !source) return cudaErrorInvalidValue;
  std::memmove(target, source, bytes);
  if (!memory().find(toAddress(to)).object) executor().machine().wideFloats.keep();  // no collection looks there
  return cudaSuccess;
}

cudaError_t fill(void* to, int byte, std::size_t bytes) {
  const std::span<std::byte> rest = memory().from(toAddress(to));
  if (bytes > rest.size()) return cudaErrorInvalidValue;
  std::ranges::fill(rest.first(bytes), static_cast<std::byte>(byte));
  return cudaSuccess;
}

cudaError_t allocateRows(void** pointer, std::size_t* pitch, std::size_t width, std::size_t height) {
  *pitch = llvm::alignTo(width, 512);
  return allocate<false>(pointer, *pitch * height);
}

cudaError_t copyRows(char* to, std::size_t toPitch, const char* from, std::size_t fromPitch, std::size_t width,
                     std::size_t height) {
  for (std::size_t row = 0; row < height; ++row)
    if (const cudaError_t error = copy(to + row * toPitch, from + row * fromPitch, width)) return error;
  return cudaSuccess;
}

cudaError_t fillRows(char* to, std::size_t pitch, int byte, std::size_t width, std::size_t height) {
  for (std::size_t row = 0; row < height; ++row)
    if (const cudaError_t error = fill(to + row * pitch, byte, width)) return error;
  return cudaSuccess;
}

cudaError_t memoryInfo(std::size_t* free, std::size_t* total) {
  *free = *total = kMemoryBytes;
  for (const std::unique_ptr<Object>& object : memory().objects()) *free -= object->bytes.size();
  return cudaSuccess;
}

cudaError_t symbolAddress(void** pointer, const void* symbol) {
  const std::optional<std::size_t> variable = executor().program().variableAt(symbol);
  if (!variable) return cudaErrorInvalidSymbol;
  const Address address = addressOf(*variable);
  std::memcpy(static_cast<void*>(pointer), &address, sizeof address);
  return cudaSuccess;
}

cudaError_t copyToSymbol(const void* symbol, const void* from, std::size_t bytes, std::size_t offset) {
  void* start = nullptr;
  if (const cudaError_t error = symbolAddress(&start, symbol)) return error;
  return copy(static_cast<char*>(start) + offset, from, bytes);
}

cudaError_t copyFromSymbol(void* to, const void* symbol, std::size_t bytes, std::size_t offset) {
  void* start = nullptr;
  if (const cudaError_t error = symbolAddress(&start, symbol)) return error;
  return copy(to, static_cast<char*>(start) + offset, bytes);
}

cudaError_t pointerAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Place place = memory().find(toAddress(pointer));
  const bool known = place.object && !place.object->freed, onHost = !(toAddress(pointer) & kDeviceBit);
  attributes->type = !known ? cudaMemoryTypeUnregistered : onHost ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
  attributes->device = known ? 0 : cudaInvalidDeviceId;
  attributes->devicePointer = known ? const_cast<void*>(pointer) : nullptr;
  attributes->hostPointer = onHost ? const_cast<void*>(pointer) : nullptr;
  return cudaSuccess;
}

template <class T, int value>
cudaError_t answer(T* result) {
  *result = static_cast<T>(value);
  return cudaSuccess;
}

cudaError_t createHandle(void** handle) {
  *handle = &executor();
  return cudaSuccess;
}

cudaError_t deviceAttribute(int* value, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrMultiProcessorCount:
    case cudaDevAttrMemoryPoolsSupported: return answer<int, 1>(value);
    case cudaDevAttrPageableMemoryAccess: return answer<int, 0>(value);
    case cudaDevAttrMaxThreadsPerMultiProcessor: return answer<int, kThreadsPerMultiprocessor>(value);
    case cudaDevAttrMaxBlocksPerMultiprocessor: return answer<int, kResidentBlocks>(value);
    case cudaDevAttrMaxThreadsPerBlock: return answer<int, 1024>(value);
    case cudaDevAttrComputeCapabilityMajor: return answer<int, 7>(value);
    case cudaDevAttrComputeCapabilityMinor: return answer<int, 5>(value);
    case cudaDevAttrMaxGridDimX: return answer<int, INT32_MAX>(value);
    case cudaDevAttrWarpSize: return answer<int, kWarpSize>(value);
    case cudaDevAttrMaxSharedMemoryPerBlock: return answer<int, kDefaultSharedBytes>(value);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return answer<int, kMaxSharedBytes>(value);
    default: return cudaErrorNotSupported;
  }
}

// CUDA 13 dropped members from the middle of cudaDeviceProp, and a program may be checked with another toolkit than
// adgen was built with. These are the struct's size, and the offsets of the members that moved.
struct PropertyLayout {
  std::size_t size, multiprocessors, threadsPerMultiprocessor, optInSharedBytes;
  bool operator==(const PropertyLayout&) const = default;
};
constexpr PropertyLayout kCuda12Properties{1032, 388, 624, 696}, kCuda13Properties{1008, 384, 604, 672};
static_assert(PropertyLayout{sizeof(cudaDeviceProp), offsetof(cudaDeviceProp, multiProcessorCount),
                             offsetof(cudaDeviceProp, maxThreadsPerMultiProcessor),
                             offsetof(cudaDeviceProp, sharedMemPerBlockOptin)} ==
              (CUDART_VERSION < 13000 ? kCuda12Properties : kCuda13Properties));

template <PropertyLayout layout>
cudaError_t deviceProperties(char* properties) {
  const cudaDeviceProp common = {.name = "adgen's CPU executor",
                                 .totalGlobalMem = kMemoryBytes,
                                 .sharedMemPerBlock = kDefaultSharedBytes,
                                 .warpSize = kWarpSize,
                                 .maxThreadsPerBlock = 1024,
                                 .maxThreadsDim = {1024, 1024, 64},
                                 .maxGridSize = {INT32_MAX, 65535, 65535},
                                 .major = 7,
                                 .minor = 5};
  std::memset(properties, 0, layout.size);
  std::memcpy(properties, &common, offsetof(cudaDeviceProp, textureAlignment));
  const auto set = [&](std::size_t offset, auto value) { std::memcpy(properties + offset, &value, sizeof value); };
  set(layout.multiprocessors, 1);
  set(layout.threadsPerMultiprocessor, int{kThreadsPerMultiprocessor});
  set(layout.optInSharedBytes, std::size_t{kMaxSharedBytes});
  return cudaSuccess;
}

cudaError_t functionAttributes(cudaFuncAttributes* attributes, const void* function) {
  const std::optional<std::size_t> number = executor().program().kernelAt(function);
  if (!number) return cudaErrorInvalidDeviceFunction;
  const Kernel& kernel = executor().program().code().kernels[*number];
  *attributes = {};
  attributes->sharedSizeBytes = kernel.staticSharedBytes;
  attributes->localSizeBytes = kernel.localBytes;
  attributes->maxThreadsPerBlock = static_cast<int>(kernel.maxThreads);
  attributes->maxDynamicSharedSizeBytes = static_cast<int>(executor().dynamicSharedLimit(*number));
  return cudaSuccess;
}

cudaError_t setFunctionAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  const std::optional<std::size_t> number = executor().program().kernelAt(function);
  if (!number) return cudaErrorInvalidDeviceFunction;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  if (value < 0 || value + executor().program().code().kernels[*number].staticSharedBytes > kMaxSharedBytes)
    return cudaErrorInvalidValue;
  executor().dynamicSharedLimit(*number) = value;
  return cudaSuccess;
}

cudaError_t residentBlocks(int* blocks, const void* function, int threads, std::size_t sharedBytes) {
  cudaFuncAttributes attributes;
  if (const cudaError_t error = functionAttributes(&attributes, function)) return error;
  const bool fits = threads <= attributes.maxThreadsPerBlock &&
                    std::cmp_less_equal(sharedBytes, attributes.maxDynamicSharedSizeBytes);
  *blocks = fits ? kResidentBlocks : 0;
  return threads > 0 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t launchKernel(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t sharedBytes) {
  return executor().launch(function, {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, sharedBytes}, arguments);
}

// <<<...>>> pushes its configuration, and the kernel's stand-in pops it.
struct Configuration {
  dim3 grid, block;
  std::size_t sharedBytes;
  void* stream;
};
thread_local std::vector<Configuration> configurations;

unsigned pushConfiguration(dim3 grid, dim3 block, std::size_t sharedBytes, void* stream) {
  configurations.push_back({grid, block, sharedBytes, stream});
  return 0;
}

unsigned popConfiguration(dim3* grid, dim3* block, std::size_t* sharedBytes, void** stream) {
  const Configuration& top = configurations.back();
  std::tie(*grid, *block, *sharedBytes, *stream) = std::tie(top.grid, top.block, top.sharedBytes, top.stream);
  configurations.pop_back();
  return 0;
}

std::uint32_t boxOnHost(double value) {
  Machine& machine = executor().machine();
  const auto box = machine.settings.wide ? machine.wideFloats.box(value) : std::nullopt;
  if (box) machine.wideFloats.keep();
  return box.value_or(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
}

double unboxOnHost(std::uint32_t bits) {
  const Machine& machine = executor().machine();
  return machine.settings.wide ? machine.wideFloats.unbox(bits) : std::bit_cast<float>(bits);
}

void exitProgram(int status) { executor().exitProgram(status); }

}  // namespace

std::vector<Symbol> runtimeSymbols() {
  std::vector<Symbol> symbols;
  const auto define = [&](const char* names, auto* function) {
    for (const llvm::StringRef name : llvm::split(names, ' ')) symbols.emplace_back(name.str(), function);
  };
  define("cudaGetLastError", getLastError);
  define("cudaPeekAtLastError", peekAtLastError);
  define("cudaGetErrorName cudaGetErrorString", errorName);
  define("cudaMalloc", kApi<allocate<false>>);
  define("cudaMallocAsync", kApi<allocateFromPool>);
  define("cudaMemPoolGetAttribute", kApi<poolAttribute>);
  define("cudaMemPoolSetAttribute", kApi<setPoolAttribute>);
  define("cudaMallocManaged cudaMallocHost cudaHostAlloc", kApi<allocate<true>>);
  define("cudaFree cudaFreeAsync cudaFreeHost", kApi<release>);
  define("cudaMemcpy cudaMemcpyAsync", kApi<copy>);
  define("cudaMemset cudaMemsetAsync", kApi<fill>);
  define("cudaMallocPitch", kApi<allocateRows>);
  define("cudaMemcpy2D cudaMemcpy2DAsync", kApi<copyRows>);
  define("cudaMemset2D cudaMemset2DAsync", kApi<fillRows>);
  define("cudaMemGetInfo", kApi<memoryInfo>);
  define("cudaGetDeviceProperties_v2", kApi<deviceProperties<kCuda12Properties>>);
  define("cudaGetDeviceProperties", kApi<deviceProperties<kCuda13Properties>>);
  define("cudaEventElapsedTime", kApi<answer<float, 1>>);
  define("cudaStreamQuery cudaEventQuery cudaFuncSetCacheConfig cudaDeviceSetCacheConfig", kApi<succeed>);
  define("cudaProfilerStart cudaProfilerStop cudaMemPrefetchAsync cudaMemAdvise", kApi<succeed>);
  define("cudaStreamCreateWithPriority", kApi<createHandle>);
  define("cudaGetSymbolAddress", kApi<symbolAddress>);
  define("cudaMemcpyToSymbol cudaMemcpyToSymbolAsync", kApi<copyToSymbol>);
  define("cudaMemcpyFromSymbol cudaMemcpyFromSymbolAsync", kApi<copyFromSymbol>);
  define("cudaPointerGetAttributes", kApi<pointerAttributes>);
  define("cudaGetDevice", kApi<answer<int, 0>>);
  define("cudaGetDeviceCount", kApi<answer<int, 1>>);
  define("cudaDeviceGetAttribute", kApi<deviceAttribute>);
  define("cudaFuncGetAttributes", kApi<functionAttributes>);
  define("cudaFuncSetAttribute", kApi<setFunctionAttribute>);
  define("cudaOccupancyMaxActiveBlocksPerMultiprocessor", kApi<residentBlocks>);
  define("cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", kApi<residentBlocks>);
  define("cudaLaunchKernel", kApi<launchKernel>);
  define("cudaStreamIsCapturing cudaThreadExchangeStreamCaptureMode cudaDeviceGetMemPool", kApi<succeed>);
  define("cudaStreamCreate cudaStreamCreateWithFlags cudaEventCreate cudaEventCreateWithFlags", kApi<createHandle>);
  define("cudaSetDevice cudaDeviceSynchronize cudaStreamSynchronize cudaStreamWaitEvent cudaStreamDestroy",
         kApi<succeed>);
  define("cudaEventRecord cudaEventSynchronize cudaEventDestroy", kApi<succeed>);
  define("__cudaPushCallConfiguration", pushConfiguration);
  define("__cudaPopCallConfiguration", popConfiguration);
  define("adgen.host_box", boxOnHost);
  define("adgen.host_unbox", unboxOnHost);
  define("exit", exitProgram);
  return symbols;
}

}  // namespace adgen::executor
