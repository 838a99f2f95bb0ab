// Spreads the blocks of a launch over the cores.
class Cores {
 public:
  // ADGEN_NUM_THREADS, or else all.
  static unsigned count() {
    static const unsigned cores = [] {
      const char* const wish = getenv("ADGEN_NUM_THREADS");
      const int number = wish ? atoi(wish) : 0;
      return number > 0 ? static_cast<unsigned>(number) : std::thread::hardware_concurrency();
    }();
    return cores > 0 ? cores : 1;
  }

  // False if a block failed. While the helpers serve another host thread, this one works alone.
  static bool run(const Job& job) {
    Share share{job};
    Cores& cores = own();
    std::unique_lock<std::mutex> turn(cores.turn_, std::try_to_lock);
    if (!turn || share.blocks == 1 || cores.process_ != getpid()) return share.work(), !share.failed;
    cores.offer(&share);
    share.work();
    cores.offer(nullptr);
    std::unique_lock<std::mutex> lock(cores.mutex_);
    cores.finished_.wait(lock, [&] { return cores.busy_ == 0; });
    return !share.failed;
  }

 private:
  struct Share {
    const Job& job;
    const uint64_t blocks = uint64_t{job.grid.x} * job.grid.y * job.grid.z;
    const uint64_t batch = blocks / (16 * count()) + 1;
    std::atomic<uint64_t> next{0};
    std::atomic<bool> failed{false};

    void work() {
      for (uint64_t first = 0; (first = next.fetch_add(batch)) < blocks;)
        for (uint64_t at = first; at < first + batch && at < blocks && !failed; ++at)
          if (!Block::own().run(
                  job, {static_cast<unsigned>(at % job.grid.x), static_cast<unsigned>(at / job.grid.x % job.grid.y),
                        static_cast<unsigned>(at / job.grid.x / job.grid.y)}))
            failed = true;
    }
  };

  // It is never destroyed, since its threads never end. A forked process has none of them.
  static Cores& own() {
    static Cores* const cores = new Cores;
    return *cores;
  }

  Cores() {
    for (unsigned helper = 1; helper < count(); ++helper) std::thread([this] { help(); }).detach();
  }

  void offer(Share* share) {
    const std::lock_guard<std::mutex> lock(mutex_);
    share_ = share;
    ++round_;
    if (share) offered_.notify_all();
  }

  void help() {
    std::unique_lock<std::mutex> lock(mutex_);
    for (uint64_t seen = 0;;) {
      offered_.wait(lock, [&] { return share_ && round_ != seen; });
      seen = round_;
      Share& share = *share_;
      ++busy_;
      lock.unlock();
      share.work();
      lock.lock();
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  const pid_t process_ = getpid();
  std::mutex turn_, mutex_;
  std::condition_variable offered_, finished_;
  Share* share_ = nullptr;
  uint64_t round_ = 0;
  unsigned busy_ = 0;
};

template <class Kernel>
cudaError_t run_grid(dim3 grid, dim3 block, size_t shared_bytes, const Kernel& kernel) {
  const uint64_t threads = uint64_t{block.x} * block.y * block.z;
  if (!grid.x || !grid.y || !grid.z || threads == 0 || threads > 1024) return cudaErrorInvalidConfiguration;
  if (shared_bytes > kSharedBytes) return cudaErrorInvalidValue;
  const auto call = [](const void* closure) { (*static_cast<const Kernel*>(closure))(); };
  return Cores::run({call, &kernel, grid, block}) ? cudaSuccess : cudaErrorLaunchFailure;
}

inline thread_local cudaError_t last_launch_error = cudaSuccess;

// A literal 0 among a kernel's arguments, which may be a null pointer.
struct Zero {
  template <class T, class = std::enable_if_t<std::is_scalar_v<T>>>
  operator T() const {
    return T();
  }
};

// launch(KERNEL, grid, block)(arguments) stands for KERNEL<<<grid, block>>>(arguments).
template <class Kernel>
auto launch(Kernel kernel, dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr) {
  return [=](auto&&... arguments) {
    if (const cudaError_t status = run_grid(grid, block, shared_bytes, [&] { kernel(arguments...); }))
      last_launch_error = status;
  };
}

// The same for arguments in braces, which need their parameters' types.
template <class... Parameters>
auto launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr) {
  return [=](Parameters... arguments) { launch([&] { kernel(arguments...); }, grid, block, shared_bytes)(); };
}

template <class... Parameters, size_t... kPositions>
void call_with(void (*kernel)(Parameters...), [[maybe_unused]] void** arguments, std::index_sequence<kPositions...>) {
  kernel(*static_cast<Parameters*>(arguments[kPositions])...);
}

namespace api {

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes = 0, cudaStream_t = nullptr) {
  return run_grid(grid, block, shared_bytes,
                  [&] { call_with(kernel, arguments, std::index_sequence_for<Parameters...>()); });
}

}  // namespace api
