// The threads that a kernel is launched with.
struct Box {
  dim3 grid, block;
};

// One call of a launcher: checks its arguments, lays out the workspace and launches a kernel. For NAME_workspace it
// makes the same choices and only measures.
class Call {
 public:
  enum Purpose { kRun, kMeasure };

  // The last two are for a host function, and for callers that know the arguments: its launches, and bindings.
  enum Checks { kCheckArguments, kAllowHostMemory, kTrustArguments };

  Call(const char* name, const Launch& launch, Purpose purpose, Checks checks = kCheckArguments)
      : name_(name), launch_(launch), runs_(purpose == kRun), checks_(checks), shape_{launch.grid, launch.block} {
    if (runs_) detail::error_text[0] = '\0';
  }

  cudaError_t status() const { return status_; }
  size_t workspace_bytes() const { return workspace_bytes_; }
  bool adjoints_are_distinct() const { return distinct_; }
  void assume_overlap() { distinct_ = false; }

  // Of a __constant__ or __device__ variable's elements.
  template <class T>
  const std::remove_extent_t<T>* address_of(const T& variable) {
    void* address = nullptr;
    succeeds(cudaGetSymbolAddress(&address, static_cast<const void*>(&variable)));
    return static_cast<const std::remove_extent_t<T>*>(address);
  }

  // False if there is nothing more to do. The arguments must outlive the launch.
  template <size_t kCount>
  bool accepts(const Argument (&arguments)[kCount]) {
    arguments_ = arguments;
    count_ = kCount;
    for (size_t i = 0; i < kCount; ++i) {
      if (runs_ && checks_ != kTrustArguments) check_pointers(arguments[i]);
      for (size_t j = 0; j <= i; ++j) check_overlaps(arguments[j], arguments[i]);
    }
    if (status_ != cudaSuccess) return false;
    if (user_blocks() == 0) {
      if (runs_) clear_overwritten();
      return false;
    }
    if (threads() == 0 || threads() > 1024) fail(cudaErrorInvalidConfiguration, "a block must have 1 to 1024 threads");
    return status_ == cudaSuccess;
  }

  // The next kernel tried has these threads, and not the user's.
  Call& over(const Box& box) {
    shape_ = box;
    return *this;
  }

  // The next kernel tried fills this `overwrite` adjoint itself.
  Call& assigning(const void* adjoint) {
    for (size_t i = 0; i < count_ && i < 64; ++i)
      if (arguments_[i].adjoint.start == adjoint) assigned_ |= 1ULL << i;
    return *this;
  }

  // False, with nothing done, if the kernel has too many registers for this block or needs too much memory.
  template <class... Parameters, class... Values>
  bool try_launch(void (*kernel)(Parameters...), Values... values) {
    const bool fits = user_blocks() > 0 &&
                      block_fits(reinterpret_cast<const void*>(kernel), (shared_bytes(values) + ... + 0)) &&
                      tapes_fit((block_bytes(values) + ... + 0));
    if (fits) launch(kernel, values...);
    shape_ = {launch_.grid, launch_.block};
    assigned_ = 0;
    return fits;
  }

  template <class... Parameters, class... Values>
  void launch(void (*kernel)(Parameters...), Values... values) {
    const void* const entry = reinterpret_cast<const void*>(kernel);
    const bool walks = (std::is_same_v<Values, WalkGrid> || ...);
    blocks_ = walks ? resident_blocks(entry, (block_bytes(values) + ... + 0), (shared_bytes(values) + ... + 0)) : 0;
    (reserve(values), ...);
    if (!runs_ || status_ != cudaSuccess || !acquire_workspace()) return release_workspace();
    (prepare(values), ...);
    clear_overwritten();
    start(kernel, walks ? dim3(static_cast<unsigned>(blocks_)) : shape_.grid, bind<Parameters>(values)...);
    (finish(values, &Memory::add_back), ...);
    (finish(values, &Memory::after), ...);
    release_workspace();
  }

  // In place of a kernel: `routine` enqueues its own work on a stream. Always true.
  template <class Routine>
  bool run(const Routine& routine) {
    if (runs_) clear_overwritten();
    if (runs_ && status_ == cudaSuccess) succeeds(routine(launch_.stream));
    return true;
  }

 private:
  static constexpr size_t kAlignment = 256;
  static constexpr size_t kSharedWithoutAsking = 48 * 1024;

  static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
  static size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }
  size_t threads() const { return size_t{shape_.block.x} * shape_.block.y * shape_.block.z; }
  size_t user_blocks() const { return size_t{shape_.grid.x} * shape_.grid.y * shape_.grid.z; }

  // Keeps the first failure.
  void fail(cudaError_t status, const char* what, const char* name = "", const char* other = "") {
    if (!runs_ || status_ != cudaSuccess) return;
    status_ = status;
    snprintf(detail::error_text, sizeof detail::error_text, "%s: %s%s%s%s", name_, name, *name ? " " : "", what, other);
  }

  bool succeeds(cudaError_t status) {
    if (status != cudaSuccess) fail(status, cudaGetErrorString(status));
    return status == cudaSuccess;
  }

  void check_on_device(const Argument::Span& span) {
    cudaPointerAttributes where{};
    if (span.start && span.bytes && succeeds(cudaPointerGetAttributes(&where, span.start)) &&
        where.type == cudaMemoryTypeUnregistered)
      fail(cudaErrorInvalidValue, "is a plain host pointer; it must point to memory that the GPU can reach", span.name);
  }

  void check_pointers(const Argument& argument) {
    if (checks_ == kCheckArguments) check_on_device(argument.primal);
    if (checks_ == kCheckArguments || argument.is_value) check_on_device(argument.adjoint);
    const bool is_needed =
        argument.adjoint.bytes && !argument.is_optional && (argument.is_value || argument.primal.start);
    if (is_needed && !argument.adjoint.start)
      fail(cudaErrorInvalidValue, "is null; pass an adjoint, or mark optional: ", argument.adjoint.name,
           argument.primal.name);
  }

  void forbid_overlap(const Argument::Span& a, const Argument::Span& b) {
    if (checks_ != kTrustArguments && a.overlaps(b)) fail(cudaErrorInvalidValue, "must not overlap ", a.name, b.name);
  }

  void check_overlaps(const Argument& a, const Argument& b) {
    if (!a.is_tangent || b.is_written) forbid_overlap(a.adjoint, b.primal);
    if (&a == &b) return;
    if (!b.is_tangent || a.is_written) forbid_overlap(b.adjoint, a.primal);
    if (a.is_written || b.is_written) forbid_overlap(a.primal, b.primal);
    const bool are_one_input =
        a.primal.start == b.primal.start && a.adjoint.start == b.adjoint.start && a.is_overwritten == b.is_overwritten;
    const bool may_share = a.role == Argument::kIn && b.role == Argument::kIn &&
                           (are_one_input || !(a.is_overwritten || b.is_overwritten));
    if (!may_share) forbid_overlap(a.adjoint, b.adjoint);
    distinct_ = distinct_ && !a.adjoint.overlaps(b.adjoint);
  }

  void clear_overwritten() {
    for (size_t i = 0; i < count_; ++i)
      if (const Argument::Span& adjoint = arguments_[i].adjoint;
          arguments_[i].is_overwritten && adjoint.start && adjoint.bytes && !(i < 64 && (assigned_ >> i & 1)))
        succeeds(cudaMemsetAsync(const_cast<void*>(adjoint.start), 0, adjoint.bytes, launch_.stream));
  }

  size_t attribute(cudaDeviceAttr which) {
    int device = 0, value = 1;
    if (succeeds(cudaGetDevice(&device))) succeeds(cudaDeviceGetAttribute(&value, which, device));
    return static_cast<size_t>(value);
  }

  // The limit on dynamic shared memory is only ever raised to the most there is, so host threads can't undo each other.
  bool block_fits(const void* kernel, size_t shared) {
    cudaFuncAttributes limits{};
    if ((threads() <= 256 && shared == 0) || !succeeds(cudaFuncGetAttributes(&limits, kernel))) return true;
    if (threads() > static_cast<size_t>(limits.maxThreadsPerBlock)) return false;
    if (limits.sharedSizeBytes + shared <= kSharedWithoutAsking) return true;
    const size_t most = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - limits.sharedSizeBytes;
    if (shared <= most)
      succeeds(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(most)));
    return shared <= most;
  }

  bool tapes_fit(size_t bytes_per_block) {
    if (bytes_per_block == 0) return true;
    const size_t fewest_blocks =
        smaller(user_blocks(), attribute(cudaDevAttrMultiProcessorCount) * ((255 + threads()) / threads()));
    return bytes_per_block <= kTapeBudget / fewest_blocks;
  }

  size_t resident_blocks(const void* kernel, size_t bytes_per_block, size_t shared) {
    int each = 1;
    succeeds(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, static_cast<int>(threads()), shared));
    size_t blocks = smaller(user_blocks(), attribute(cudaDevAttrMultiProcessorCount) * static_cast<size_t>(each));
    if (bytes_per_block) blocks = smaller(blocks, kTapeBudget / bytes_per_block);
    if (blocks == 0) return 1;
    const size_t rounds = (user_blocks() + blocks - 1) / blocks;  // all blocks take about as many, and end together
    return (user_blocks() + rounds - 1) / rounds;
  }

  template <class Value>
  size_t block_bytes([[maybe_unused]] const Value& value) const {
    if constexpr (std::is_same_v<Value, Memory>)
      return value.bytes * (value.scope == Memory::kPerThread ? threads() : value.scope == Memory::kPerBlock);
    else
      return 0;
  }

  template <class Value>
  static size_t shared_bytes([[maybe_unused]] const Value& value) {
    if constexpr (std::is_same_v<Value, Memory>)
      return value.scope == Memory::kShared ? (value.bytes + 15) / 16 * 16 : 0;
    else
      return 0;
  }

  size_t total_bytes(const Memory& memory) const {
    return aligned(memory.scope == Memory::kOnce ? memory.bytes : block_bytes(memory) * blocks_);
  }

  // The first piece also pays for aligning the caller's pointer.
  void reserve(Memory& memory) {
    if (total_bytes(memory)) workspace_bytes_ += total_bytes(memory) + (workspace_bytes_ ? 0 : kAlignment);
    memory.offset = shared_bytes_;
    shared_bytes_ += shared_bytes(memory);
  }
  template <class T>
  void reserve(const T&) {}

  bool acquire_workspace() {
    if (workspace_bytes_ == 0) return true;
    const Argument::Span given{"workspace", launch_.workspace, workspace_bytes_};
    if (!given.start && succeeds(take_from_pool(&pooled_, workspace_bytes_, launch_.stream)))
      succeeds(keep_in_pool(workspace_bytes_, launch_.stream));
    if (given.start && launch_.workspace_bytes < workspace_bytes_)
      fail(cudaErrorInvalidValue, "is too small; ask the launcher's _workspace function for its size", given.name);
    if (checks_ == kCheckArguments) check_on_device(given);
    for (size_t i = 0; i < count_; ++i) {
      forbid_overlap(given, arguments_[i].primal);
      forbid_overlap(given, arguments_[i].adjoint);
    }
    free_ = static_cast<char*>(given.start ? launch_.workspace : pooled_);
    free_ += aligned(reinterpret_cast<uintptr_t>(free_)) - reinterpret_cast<uintptr_t>(free_);
    return status_ == cudaSuccess;
  }

  void release_workspace() {
    if (pooled_) succeeds(return_to_pool(pooled_, launch_.stream));
  }

  void prepare(Memory& memory) {
    if (memory.address) return;
    memory.address = free_;
    if (!memory.add_back) previous_ = free_;
    if (memory.add_back && !memory.source) memory.source = previous_;
    if (memory.bytes == 0) return;
    free_ += total_bytes(memory);
    if (memory.start == Memory::kCopy)
      succeeds(cudaMemcpyAsync(memory.address, memory.source, memory.bytes, cudaMemcpyDefault, launch_.stream));
    else if (memory.start != Memory::kAnything)
      succeeds(
          cudaMemsetAsync(memory.address, memory.start == Memory::kZeros ? 0 : 0xff, memory.bytes, launch_.stream));
    if (memory.before) succeeds(memory.before(memory, launch_.stream));
  }

  template <class T>
  void prepare(const T&) {}

  using Step = decltype(&Memory::after);

  void finish(const Memory& memory, Step step) {
    if (memory.*step && memory.bytes && status_ == cudaSuccess) succeeds((memory.*step)(memory, launch_.stream));
  }

  template <class T>
  void finish(const T&, Step) {}

  template <class Parameter, class Value>
  Parameter bind(const Value& value) const {
    if constexpr (std::is_same_v<Value, WalkGrid>)
      return Parameter(shape_.grid, blocks_);
    else if constexpr (std::is_same_v<Value, Memory> && std::is_pointer_v<Parameter>)
      return static_cast<Parameter>(value.address);
    else
      return Parameter(value);
  }

  template <class... Parameters>
  void start(void (*kernel)(Parameters...), dim3 grid, std::remove_cv_t<Parameters>... parameters) {
    void* addresses[] = {&parameters..., nullptr};
    if (status_ == cudaSuccess)
      succeeds(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, shape_.block, addresses, shared_bytes_,
                                launch_.stream));
  }

  const char* name_;
  const Launch& launch_;
  bool runs_;
  Checks checks_;
  Box shape_;
  unsigned long long assigned_ = 0;  // a bit for each argument
  cudaError_t status_ = cudaSuccess;
  const Argument* arguments_ = nullptr;
  size_t count_ = 0;
  bool distinct_ = true;
  size_t blocks_ = 0, workspace_bytes_ = 0, shared_bytes_ = 0;
  void* pooled_ = nullptr;
  char *free_ = nullptr, *previous_ = nullptr;
};
