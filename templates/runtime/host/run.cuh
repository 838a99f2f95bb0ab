// One call of a host function's derivative: its memory, its streams and its first error. All work goes to the context's
// stream, in the order in which the function issued it, which is an order that its own streams allow.
class Run {
 public:
  Run(const char* name, const Context& context, Call::Purpose purpose)
      : name_(name), context_(context), runs_(purpose == Call::kRun) {
    if (runs_) detail::error_text[0] = '\0';
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  // A library's status is an enumeration whose 0 means success.
  template <class Status>
  void check(Status status, const char* where = "") {
    if (static_cast<int>(status) == 0) return;
    if constexpr (std::is_same_v<Status, cudaError_t>)
      fail(status, where, cudaGetErrorString(status));
    else
      fail(cudaErrorUnknown, where, "the library's status is " + std::to_string(static_cast<int>(status)));
  }

  // Where the function would exit or throw.
  [[noreturn]] void abandon(const char* where) { fail(cudaErrorInvalidValue, where, "the function gives up"); }

  void require_device(int wanted) {
    int device = 0;
    check(cudaGetDevice(&device));
    if (device != wanted) fail(cudaErrorInvalidDevice, "cudaSetDevice", "make that device current before the call");
  }

  // The work follows what this stream holds so far, and the stream's later work follows it.
  void join(cudaStream_t stream) {
    if (!stream || stream == context_.stream || std::count(joined_.begin(), joined_.end(), stream) > 0) return;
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

  template <class Work>
  void finally(Work work) {
    last_.emplace_back(work);
  }

  // Of a __constant__ or __device__ variable's elements.
  template <class T>
  std::remove_extent_t<T>* symbol(T& variable) {
    void* address = nullptr;
    check(cudaGetSymbolAddress(&address, const_cast<const void*>(static_cast<const volatile void*>(&variable))));
    return static_cast<std::remove_extent_t<T>*>(address);
  }

  // Buffers are known by their addresses, so a pointer that leaves its own must be remembered.
  template <class T>
  T* at(T* base, long long offset) {
    Buffer* const own = find(base);
    T* const moved = base + offset;
    if (!own || !own->span.bytes() || find(moved) == own) return moved;
    const Buffer* const other = find(moved);
    if (!other) strays_[reinterpret_cast<uintptr_t>(moved)] = own;
    if (other && (own->is_written || own->twin || other->is_written))
      fail(cudaErrorInvalidValue, own->name, "a kernel is passed a pointer outside it; pass an index with its start");
    return moved;
  }

  template <class T>
  T* allocate_on_host(const char* name, size_t bytes) {
    Buffer& buffer = add(name, {room_on_host(bytes), bytes});
    buffer.is_own = buffer.is_written = buffer.is_on_host = buffer.is_twin_on_host = true;
    return as<T>(buffer.span.start());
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
        fail(cudaErrorMemoryAllocation, "", "the host is out of memory");
      } catch (const std::exception& error) {
        fail(cudaErrorUnknown, "", error.what());
      }
    } catch (const Failure&) {
    }
  }

  // Frees everything, whatever has failed.
  cudaError_t end() {
    for (void* block : pooled_) attempt([&] { check(cudaFreeAsync(block, context_.stream)); });
    for (cudaStream_t stream : joined_) attempt([&] { order(context_.stream, stream); });
    for (cudaEvent_t event : signals_) attempt([&] { check(cudaEventRecord(event, context_.stream)); });
    if (synchronizes_) attempt([&] { wait(); });
    for (; !last_.empty(); last_.pop_back()) last_.back()();
    if (event_) cudaEventDestroy(event_);
    return status_;
  }

  template <size_t kCount>
  void add_arguments(const Argument (&arguments)[kCount]) {
    const Launch launch(1, 1);
    Call checks(name_, launch, runs_ ? Call::kRun : Call::kMeasure, Call::kAllowHostMemory);
    checks.accepts(arguments);
    check(checks);
    for (const bool wants_active : {true, false})
      for (const Argument& argument : arguments)
        if (argument.primal.start && (argument.role != Argument::kConstant) == wants_active) add_argument(argument);
  }

  Buffer& add(const char* name, const Span& span) {
    Buffer& buffer = buffers_.emplace_back();
    buffer.name = name;
    buffer.span = span;
    strays_.erase(strays_.lower_bound(span.first), strays_.lower_bound(span.end));
    if (span.bytes())
      by_end_[span.end] = &buffer;
    else
      strays_[span.first] = &buffer;
    return buffer;
  }

  // Null for memory that the function only reads, and whose size isn't known.
  Buffer* find(const volatile void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    const auto next = by_end_.upper_bound(address);
    if (next != by_end_.end() && next->second->span.first <= address) return next->second;
    const auto stray = strays_.find(address);
    return stray == strays_.end() ? nullptr : stray->second;
  }

  Buffer& holder(const void* pointer, size_t bytes, bool to_write) {
    Buffer* const buffer = find(pointer);
    if (!buffer) fail(cudaErrorInvalidValue, "", "the function uses a null pointer, or memory beyond an array's size");
    if ((Span(pointer, bytes) & buffer->span).bytes() != bytes)
      fail(cudaErrorInvalidValue, buffer->name, "the function goes beyond its size");
    if (to_write) require_writable(*buffer);
    return *buffer;
  }

  void require_writable(const Buffer& buffer) {
    if (!buffer.is_written) fail(cudaErrorInvalidValue, buffer.name, "the function writes it; declare it inout");
    if (buffer.is_lent)
      fail(cudaErrorInvalidValue, buffer.name,
           "host code changes it after a library call has read it; pass that call a copy");
  }

  cudaMemoryType kind_of(const void* pointer) {
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, pointer));
    return where.type;
  }

  bool is_on_host(const void* pointer) {
    const Buffer* const buffer = find(pointer);
    return buffer ? buffer->is_on_host : kind_of(pointer) == cudaMemoryTypeUnregistered;
  }

  // Whether host code can read it where it is. The caller's own work on pinned or managed memory is waited for.
  bool is_at_hand(const void* pointer) {
    const Buffer* const buffer = find(pointer);
    if (buffer && (buffer->is_on_host || buffer->is_written)) return buffer->is_on_host;
    const cudaMemoryType kind = kind_of(pointer);
    if (kind != cudaMemoryTypeUnregistered && !is_idle_ && !is_capturing()) wait();
    return kind != cudaMemoryTypeDevice;
  }

  bool is_capturing() {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (context_.stream) check(cudaStreamIsCapturing(context_.stream, &capture));
    return capture != cudaStreamCaptureStatusNone;
  }

  // A copy onto itself, as memmove allows, goes by way of a third place: `halves` makes it in two.
  template <class Own, class Halves>
  static bool goes_round(Own& own, void* to, const void* from, size_t bytes, Halves halves) {
    if ((Span(to, bytes) & Span(from, bytes)).bytes() == 0) return false;
    char* const third = own.is_on_host(to) ? own.template allocate_on_host<char>("a moved part", bytes)
                                           : own.template allocate<char>("a moved part", bytes);
    halves(third);
    own.release(third);
    return true;
  }

  void locate(const char* where, Uses& uses, bool is_kernel) {
    for (Use& use : uses) {
      if (!use.pointer) continue;
      if (is_kernel && is_on_host(use.pointer))
        fail(cudaErrorInvalidValue, where,
             use.name + std::string(" is a plain host pointer, which a kernel can't use"));
      use.buffer = use.is(kWritten | kActive) ? &holder(use.pointer, 0, use.is(kWritten)) : find(use.pointer);
      if (!use.buffer) continue;
      const auto offset = static_cast<long long>(reinterpret_cast<uintptr_t>(use.pointer) - use.buffer->span.first);
      const auto address = [&](long long index) {
        const long long most = static_cast<long long>(use.buffer->span.bytes());
        const long long byte =
            offset + std::clamp(index, -(1LL << 48), 1LL << 48) * static_cast<long long>(use.element_bytes);
        return use.buffer->span.first + static_cast<uintptr_t>(std::clamp(byte, 0LL, most));
      };
      use.span = use.is_bounded ? Span(address(use.first), address(use.end)) : use.buffer->span;
    }
  }

  // A derivative is derived for arrays that lie apart, which one that is only read can be made to do.
  void find_aliases(const char* where, Uses& uses) {
    for (Use& use : uses) {
      if (use.is(kSized) && use.span.first < reinterpret_cast<uintptr_t>(use.pointer) && use.span.bytes())
        fail(cudaErrorNotSupported, where,
             use.name + std::string(" points into the middle of an array, and adgen can't rule out a negative index; "
                                    "pass the array's start and an offset"));
      for (const Use& other : uses) {
        if (&other == &use || !other.is(kWritten) || (use.span & other.span).bytes() == 0) continue;
        use.is_aliased = true;
        if (!use.is(kReadsFirst) && !(use.is(kInPlace) && use.pointer == other.pointer))
          fail(cudaErrorNotSupported, where,
               use.name + std::string(" may overlap ") + other.name +
                   ", which is written; give each an array of its own");
      }
    }
  }

  static bool writes_to_host(const Uses& uses) {
    return std::any_of(uses.begin(), uses.end(),
                       [](const Use& use) { return use.is(kWritten) && use.buffer && use.buffer->is_on_host; });
  }

  // A launcher tests for overlap from each pointer on.
  static bool share_earlier_elements(const Uses& uses) {
    for (const Use& use : uses)
      for (const Use& other : uses)
        if (&other != &use && use.is(kActive) && other.is(kActive) && (use.span & other.span).bytes() &&
            use.span.first < reinterpret_cast<uintptr_t>(use.pointer))
          return true;
    return false;
  }

  static long long size_of(const Use& use) {
    const auto start = reinterpret_cast<uintptr_t>(use.pointer);
    return use.span.end > start ? static_cast<long long>((use.span.end - start) / use.element_bytes) : 0;
  }

  char* from_pool(size_t bytes) {
    pooled_.reserve(pooled_.size() + 1);
    void* block = nullptr;
    check(cudaMallocAsync(&block, bytes, context_.stream), "the workspace");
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
      fail(cudaErrorStreamCaptureUnsupported, "", "a CUDA graph can't capture the function's copy from host memory");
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

  // `to` and `from` are both on the host, or both not.
  void combine(Combine how, const Reals& reals, char* to, const char* from, size_t bytes, bool on_host) {
    if (reals.are_dense() && !on_host && how == Combine::kClear)
      return check(cudaMemsetAsync(to, 0, bytes, context_.stream));
    if (reals.are_dense() && !on_host && how == Combine::kCopy) return transfer(to, from, bytes);
    for (const Real& real : reals.members)
      if (real.offset + real.bytes <= bytes)
        check(real.combine(how, to + real.offset, from ? from + real.offset : nullptr, 0, reals.stride,
                           (bytes - real.offset - real.bytes) / reals.stride + 1, on_host, context_.stream));
  }

  // Between the twins of two buffers. From the host to the device, it takes `bytes` of `staging`.
  void combine(Combine how, const Reals& reals, const Buffer& target, const void* to, const Buffer& source,
               const void* from, size_t bytes, char* staging) {
    std::vector<char> fetched;
    const char* given = source.twin_of(from);
    if (target.is_twin_on_host && !source.is_twin_on_host) {
      fetched.resize(bytes);
      download(fetched.data(), given, bytes);
      given = fetched.data();
    } else if (source.is_twin_on_host && !target.is_twin_on_host) {
      upload(staging, given, bytes);
      given = staging;
    }
    combine(how, reals, target.twin_of(to), given, bytes, target.is_twin_on_host);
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
  std::deque<Buffer> buffers_;
  std::map<uintptr_t, Buffer*> by_end_;
  std::vector<void*> pooled_;

 private:
  // The checks have left only overlaps of arrays that are not written.
  void add_argument(const Argument& argument) {
    Span span(argument.primal.start, argument.primal.bytes);
    char* twin = as<char>(argument.adjoint.start);
    for (auto next = by_end_.upper_bound(span.first); next != by_end_.end() && next->second->span.first < span.end;) {
      Buffer& other = *next->second;
      if (argument.role == Argument::kConstant && !argument.is_mixed) return;
      if (other.twin_of(span.start()) != twin || !twin)
        fail(cudaErrorInvalidValue, argument.primal.name,
             std::string("it overlaps ") + other.name + ", so their derivatives must overlap in the same way");
      if (other.span.first < span.first) twin = other.twin;
      span = {other.span.first < span.first ? other.span.first : span.first,
              other.span.end < span.end ? span.end : other.span.end};
      other = {};
      next = by_end_.erase(next);
    }
    Buffer& buffer = add(argument.primal.name, span);
    buffer.is_written = argument.is_written;
    buffer.is_on_host = kind_of(span.start()) == cudaMemoryTypeUnregistered;
    buffer.is_twin_on_host = twin ? kind_of(twin) == cudaMemoryTypeUnregistered : buffer.is_on_host;
    if (buffer.is_twin_on_host && !buffer.is_on_host && span.bytes())
      fail(cudaErrorInvalidValue, argument.adjoint.name, "it is a plain host pointer, and its array is not");
    buffer.twin = twin;
  }

  void order(cudaStream_t first, cudaStream_t second) {
    if (!event_) check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    check(cudaEventRecord(event_, first));
    check(cudaStreamWaitEvent(second, event_, 0));
  }

  std::map<uintptr_t, Buffer*> strays_;
  struct alignas(16) Line {
    char bytes[16];
  };

  std::deque<std::vector<Line>> on_host_;
  std::vector<cudaStream_t> joined_;
  std::vector<std::function<void()>> last_;
  std::vector<cudaEvent_t> signals_;
  cudaEvent_t event_ = nullptr;
  bool synchronizes_ = false;
  bool is_idle_ = false;  // the work that came before the call has been waited for
};
