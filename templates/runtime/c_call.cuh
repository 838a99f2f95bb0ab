// One call through the C interface. It keeps the first failure, and does nothing after it.
class CCall {
 public:
  template <class Settings>
  CCall(const char* name, const Settings* given) : name_(name) {
    detail::error_text[0] = '\0';
    if (!given) {
      fail(cudaErrorInvalidValue, "the launch is null; pass the address of one");
      return;
    }
    launch_ = {dim3(given->grid[0], given->grid[1], given->grid[2]),
               dim3(given->block[0], given->block[1], given->block[2]),
               given->shared_bytes,
               static_cast<cudaStream_t>(given->stream),
               given->workspace,
               given->workspace_bytes};
  }

  CCall(const CCall&) = delete;
  CCall& operator=(const CCall&) = delete;
  ~CCall() {
    if (last_use_) static_cast<void>(cudaEventRecord(last_use_, launch_.stream));
  }

  const Launch& launch() const { return launch_; }
  Context context() const { return {launch_.stream, launch_.workspace, launch_.workspace_bytes}; }
  cudaError_t status() const { return status_; }

  // Of a __constant__ or __device__ variable. With no value, it stays as it is.
  template <class T>
  void set(const T& variable, const void* value) {
    void* address = nullptr;
    if (!turn_) take_turn();
    if (value && succeeds(cudaGetSymbolAddress(&address, static_cast<const void*>(&variable))))
      succeeds(cudaMemcpyAsync(address, value, sizeof variable, cudaMemcpyDefault, launch_.stream));
  }

  // An empty grid succeeds, as it does for a launcher.
  template <class... Parameters>
  cudaError_t run_kernel(void (*kernel)(Parameters...), std::remove_cv_t<Parameters>... arguments) {
    void* addresses[] = {__builtin_addressof(arguments)..., nullptr};
    if (!launch_.grid.x || !launch_.grid.y || !launch_.grid.z) return status_;
    if (launch_.shared_bytes > 0) allow_shared_memory(reinterpret_cast<const void*>(kernel));
    if (status_ == cudaSuccess &&
        !succeeds(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), launch_.grid, launch_.block, addresses,
                                   launch_.shared_bytes, launch_.stream)))
      static_cast<void>(cudaGetLastError());  // or a later call would report it again
    return status_;
  }

  // The function may use the default stream, which then follows the caller's stream, and is followed by it.
  template <class Function>
  cudaError_t run_function(bool takes_stream, Function function) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (launch_.stream) succeeds(cudaStreamIsCapturing(launch_.stream, &capture));
    const bool bridges = launch_.stream && capture == cudaStreamCaptureStatusNone;
    if (launch_.stream && !bridges && !takes_stream)
      fail(cudaErrorStreamCaptureUnsupported,
           "a graph can't capture a function that takes no stream; give it one, or call it outside the capture");
    if (bridges) order(launch_.stream, nullptr);
    if (status_ != cudaSuccess) return status_;
    static_cast<void>(cudaGetLastError());  // an earlier call's, which the function would take for its own
    try {
      if constexpr (std::is_same_v<decltype(function()), cudaError_t>)
        succeeds(function());
      else
        function();
    } catch (...) {
      fail(cudaErrorUnknown, "the function threw an exception; call it from C++ to see which");
    }
    succeeds(cudaGetLastError());
    if (bridges) order(nullptr, launch_.stream);
    return status_;
  }

 private:
  void fail(cudaError_t status, const char* what) {
    if (status_ != cudaSuccess) return;
    status_ = status;
    snprintf(detail::error_text, sizeof detail::error_text, "%s: %s", name_, what);
  }

  bool succeeds(cudaError_t status) {
    if (status != cudaSuccess) fail(status, cudaGetErrorString(status));
    return status_ == cudaSuccess;
  }

  // Calls that use device variables follow one another, across threads and streams. A graph is left to its owner.
  void take_turn() {
    static std::mutex mutex;
    static std::map<int, cudaEvent_t> last_uses;  // by device
    turn_ = std::unique_lock<std::mutex>(mutex);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    int device = 0;
    if (!succeeds(cudaStreamIsCapturing(launch_.stream, &capture)) || capture != cudaStreamCaptureStatusNone ||
        !succeeds(cudaGetDevice(&device)))
      return;
    cudaEvent_t& event = last_uses[device];
    succeeds(event ? cudaStreamWaitEvent(launch_.stream, event, 0)
                   : cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    last_use_ = event;
  }

  void order(cudaStream_t first, cudaStream_t second) {
    cudaEvent_t event = nullptr;
    if (!succeeds(cudaEventCreateWithFlags(&event, cudaEventDisableTiming))) return;
    if (succeeds(cudaEventRecord(event, first))) succeeds(cudaStreamWaitEvent(second, event, 0));
    succeeds(cudaEventDestroy(event));
  }

  // The limit is only ever raised to the most there is, so host threads can't undo each other.
  void allow_shared_memory(const void* kernel) {
    cudaFuncAttributes limits{};
    int device = 0, most = 0;
    if (succeeds(cudaFuncGetAttributes(&limits, kernel)) && limits.sharedSizeBytes + launch_.shared_bytes > 48 * 1024 &&
        succeeds(cudaGetDevice(&device)) &&
        succeeds(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device)))
      succeeds(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    most - static_cast<int>(limits.sharedSizeBytes)));
  }

  const char* name_;
  Launch launch_;
  std::unique_lock<std::mutex> turn_;
  cudaEvent_t last_use_ = nullptr;
  cudaError_t status_ = cudaSuccess;
};
