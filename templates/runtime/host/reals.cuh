// Arithmetic on whole arrays of derivatives, which leaves the other members of a struct alone.
enum class Combine { kClear, kCopy, kAdd };

template <class Narrow>
struct Conversions;

template <class T>
__host__ __device__ auto widened(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return value;
  else
    return Conversions<T>::widen(value);
}

template <class T, class Wide>
__host__ __device__ T narrowed(Wide value) {
  if constexpr (std::is_floating_point_v<T>)
    return static_cast<T>(value);
  else
    return Conversions<T>::narrow(static_cast<float>(value));
}

// Every `stride` bytes there is a T. With no `from`, an add adds `constant`.
template <class T>
__host__ __device__ void combine_reals(Combine how, char* to, const char* from, double constant, size_t stride,
                                       size_t first, size_t count, size_t step) {
  using Wide = decltype(widened(T()));
  for (size_t i = first; i < count; i += step) {
    T& target = *reinterpret_cast<T*>(to + i * stride);
    const Wide given = from ? widened(*reinterpret_cast<const T*>(from + i * stride)) : static_cast<Wide>(constant);
    target = narrowed<T>(how == Combine::kAdd ? widened(target) + given : given);
  }
}

template <class T>
__global__ void combine_reals_kernel(Combine how, char* to, const char* from, double constant, size_t stride,
                                     size_t count) {
  combine_reals<T>(how, to, from, constant, stride, blockIdx.x * size_t{blockDim.x} + threadIdx.x, count,
                   size_t{gridDim.x} * blockDim.x);
}

// The function may have lowered the kernel's limit since it asked for this launch.
inline cudaError_t restore_shared_limit(const void* kernel, size_t bytes) {
  cudaFuncAttributes limits{};
  const cudaError_t status = bytes > 0 ? cudaFuncGetAttributes(&limits, kernel) : cudaSuccess;
  if (status != cudaSuccess || bytes <= static_cast<size_t>(limits.maxDynamicSharedSizeBytes)) return status;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes));
}

// Launches a kernel whose error, unlike that of <<<...>>>, can't be taken for an earlier one.
template <class... Parameters>
cudaError_t start(void (*kernel)(Parameters...), const Launch& launch, std::remove_cv_t<Parameters>... arguments) {
  void* addresses[] = {std::addressof(arguments)..., nullptr};
  if (const cudaError_t status = restore_shared_limit(reinterpret_cast<const void*>(kernel), launch.shared_bytes))
    return status;
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), launch.grid, launch.block, addresses,
                          launch.shared_bytes, launch.stream);
}

// A floating-point member of an element.
struct Real {
  size_t offset, bytes;
  void (*on_host)(Combine, char*, const char*, double, size_t, size_t, size_t, size_t);
  void (*on_device)(Combine, char*, const char*, double, size_t, size_t);

  cudaError_t combine(Combine how, char* to, const char* from, double constant, size_t stride, size_t count,
                      bool is_on_host, cudaStream_t stream) const {
    constexpr size_t kThreads = 256, kMostBlocks = 1 << 16;
    if (is_on_host) return on_host(how, to, from, constant, stride, 0, count, 1), cudaSuccess;
    const auto blocks = static_cast<unsigned>(count / kThreads < kMostBlocks ? count / kThreads + 1 : kMostBlocks);
    return start(on_device, {blocks, count == 1 ? 1 : unsigned{kThreads}, 0, stream}, how, to, from, constant, stride,
                 count);
  }
};

template <class T>
Real real_at(size_t offset) {
  return {offset, sizeof(T), [](auto... arguments) { combine_reals<T>(arguments...); }, combine_reals_kernel<T>};
}

// Where the floating-point members of an array are.
struct Reals {
  size_t stride = 0;
  std::vector<Real> members;

  bool are_dense() const { return members.size() == 1 && members[0].bytes == stride; }
};

template <class T>
Reals reals() {
  return {sizeof(T), {real_at<T>(0)}};
}
