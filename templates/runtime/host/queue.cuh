// The streams, the memory and the first error of one call of a host function's derivative. All work goes to the
// context's stream, in the order in which the function issued it, which is an order that its own streams allow.
class Queue {
 public:
  Queue(const char* name, const Context& context, Call::Purpose purpose)
      : name_(name), context_(context), runs_(purpose == Call::kRun) {
    if (runs_) detail::error_text[0] = '\0';
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // A library's status is an enumeration whose 0 means success.
  template <class Status>
  void check(Status status, const char* where = "") {
    if (static_cast<int>(status) == 0) return;
    if constexpr (std::is_same_v<Status, cudaError_t>)
      fail(status, where, cudaGetErrorString(status));
    else
      fail(cudaErrorUnknown, where,
           "the library's status is " + std::to_string(static_cast<int>(status)) +
               "; look it up, and check the call's arguments");
  }

  // Where the function would exit or throw.
  [[noreturn]] void abandon(const char* where) {
    fail(cudaErrorInvalidValue, where, "the function gives up here; pass arguments that it accepts");
  }

  // The numbers are those of the function's own call only if it has seeded them on this path.
  void note_seed() { is_seeded_ = true; }
  void require_seed(const char* where) {
    if (!is_seeded_)
      fail(cudaErrorNotSupported, where, "this call drew a random number before any seed; seed it on every path");
  }

  void require_device(int wanted) {
    int device = 0;
    check(cudaGetDevice(&device));
    if (device != wanted) fail(cudaErrorInvalidDevice, "cudaSetDevice", "make that device current before the call");
  }

  // The work follows what this stream holds so far, and the stream's later work follows it.
  void join(cudaStream_t stream) {
    if (!stream || stream == context_.stream || std::count(joined_.begin(), joined_.end(), stream) > 0) return;
    if (is_capturing() && !is_capturing(stream)) return;  // a graph can't wait for work outside it
    joined_.push_back(stream);
    order(stream, context_.stream);
    is_idle_ = false;
  }

  // An event of the caller's that the function waits for, and one that it records.
  void join(cudaEvent_t event) {
    if (!event || std::count(signals_.begin(), signals_.end(), event) > 0) return;
    check(cudaStreamWaitEvent(context_.stream, event, 0));
    is_idle_ = false;
  }
  void signal(cudaEvent_t event) {
    if (event && runs_ && std::count(signals_.begin(), signals_.end(), event) == 0) signals_.push_back(event);
  }

  // The first makes the caller's memory safe to read. One at the end stands for all the others.
  void synchronize() {
    synchronizes_ = true;
    if (!is_idle_) wait();
  }
  // The inputs may come from streams that the function isn't given.
  void synchronize_device() {
    if (!std::exchange(is_device_waited_for_, true)) check(cudaDeviceSynchronize());
    synchronize();
  }

  template <class Work>
  void finally(Work work) {
    last_.emplace_back(work);
  }

 protected:
  struct Failure {};

  [[noreturn]] void fail(cudaError_t status, const char* subject, const std::string& what) {
    if (status_ == cudaSuccess)
      snprintf(detail::error_text, sizeof detail::error_text, "%s: %s%s%s", name_, subject, *subject ? ": " : "",
               what.c_str());
    if (status_ == cudaSuccess) status_ = status;
    throw Failure();
  }

  // The launcher has said why.
  void check(const Call& call) {
    if (call.status() == cudaSuccess) return;
    status_ = call.status();
    throw Failure();
  }

  template <class Work>
  void attempt(Work work) {
    try {
      try {
        work();
      } catch (const std::bad_alloc&) {
        fail(cudaErrorMemoryAllocation, "", "the host is out of memory; differentiate fewer steps in one call");
      } catch (const std::exception& error) {
        fail(cudaErrorUnknown, "", error.what());
      }
    } catch (const Failure&) {
    }
  }

  // Frees everything, whatever has failed.
  cudaError_t end() {
    for (void* block : pooled_) attempt([&] { check(return_to_pool(block, context_.stream)); });
    for (cudaStream_t stream : joined_) attempt([&] { order(context_.stream, stream); });
    for (cudaEvent_t event : signals_) attempt([&] { check(cudaEventRecord(event, context_.stream)); });
    if (synchronizes_) attempt([&] { wait(); });
    for (; !last_.empty(); last_.pop_back()) last_.back()();
    if (event_) static_cast<void>(cudaEventDestroy(event_));
    return status_;
  }

  cudaMemoryType kind_of(const void* pointer) {
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, pointer));
    return where.type;
  }

  bool is_capturing(cudaStream_t stream) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream, &capture));
    return capture != cudaStreamCaptureStatusNone;
  }
  bool is_capturing() { return is_capturing(context_.stream); }

  char* from_pool(size_t bytes) {
    pooled_.reserve(pooled_.size() + 1);
    void* block = nullptr;
    check(take_from_pool(&block, bytes, context_.stream), "the workspace");
    pooled_.push_back(block);
    return static_cast<char*>(block);
  }

  // Zeroed, with a gap behind it.
  char* room_on_host(size_t bytes) { return on_host_.emplace_back(bytes / sizeof(Line) + 1).front().bytes; }

  void transfer(void* to, const void* from, size_t bytes) {
    if (bytes) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, context_.stream));
  }
  // From memory that may not outlast the call, as a graph would need it to.
  void upload(void* to, const void* from, size_t bytes) {
    if (is_capturing())
      fail(cudaErrorStreamCaptureUnsupported, "",
           "a CUDA graph can't capture the function's copy from host memory; keep that data on the device, or call it "
           "outside the capture");
    transfer(to, from, bytes);
  }
  void download(void* to, const void* from, size_t bytes) {
    transfer(to, from, bytes);
    wait();
  }
  void wait() {
    check(cudaStreamSynchronize(context_.stream));
    is_idle_ = true;
  }

  // A library may work on the default stream, or on any that the function has.
  template <class Work>
  void call_library(const char* where, const Work& work) {
    std::vector<cudaStream_t> others = joined_;
    if (context_.stream && !is_capturing()) others.push_back(nullptr);
    for (cudaStream_t stream : others) order(context_.stream, stream);
    if constexpr (std::is_enum_v<decltype(work())>)
      check(work(), where);
    else
      static_cast<void>(work());
    for (cudaStream_t stream : others) order(stream, context_.stream);
  }

  Launch on_stream(Launch launch) const {
    launch.stream = context_.stream;
    return launch;
  }
  static bool is_empty(const Launch& launch) { return !launch.grid.x || !launch.grid.y || !launch.grid.z; }

  const char* name_;
  Context context_;
  bool runs_;
  cudaError_t status_ = cudaSuccess;
  std::vector<void*> pooled_;
  bool is_idle_ = false;  // the work that came before the call has been waited for

 private:
  void order(cudaStream_t first, cudaStream_t second) {
    if (!event_) check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    check(cudaEventRecord(event_, first));
    check(cudaStreamWaitEvent(second, event_, 0));
  }
  struct alignas(16) Line {
    char bytes[16];
  };

  std::deque<std::vector<Line>> on_host_;
  std::vector<cudaStream_t> joined_;
  std::vector<std::function<void()>> last_;
  std::vector<cudaEvent_t> signals_;
  cudaEvent_t event_ = nullptr;
  bool synchronizes_ = false, is_device_waited_for_ = false, is_seeded_ = false;
};
