namespace api {
inline thread_local uint3 threadIdx, blockIdx;
inline thread_local dim3 blockDim, gridDim;
}  // namespace api

constexpr size_t kSharedBytes = 227 << 10;

// A kernel with its arguments.
struct Job {
  void (*call)(const void*);
  const void* closure;
  dim3 grid, block;
};

// What the lanes of a warp brought to one collective call. One that takes no part brings 0.
struct Meeting {
  unsigned lanes;
  unsigned values[32];
};

// Runs a block's threads on this core, one after another. Only a thread that waits for others keeps a stack.
class Block {
 public:
  static Block& own() {
    static thread_local Block block;
    return block;
  }

  // False if a thread trapped, or if threads wait for each other in vain.
  bool run(const Job& job, uint3 position) {
    job_ = &job;
    blockIdx = position, blockDim = job.block, gridDim = job.grid;
    count_ = job.block.x * job.block.y * job.block.z;
    started_ = waiting_ = 0;
    next_ = {};
    failed_ = false;
    while (started_ < count_ && !failed_) start_more();
    while (waiting_ > 0 && !failed_) {
      for (unsigned first = 0; first < count_; first += 32)
        while (!failed_ && release_lanes(first)) {
        }
      if (!failed_) release_barrier();
    }
    if (failed_) abandon();
    return !failed_;
  }

  // The rest is for the running thread.
  unsigned rank() const { return current_; }
  void* dynamic_shared() { return shared_->bytes; }

  // How many threads passed true, and how many took part.
  std::pair<unsigned, unsigned> barrier(bool vote) {
    wait(State::kAtBarrier, 0, vote);
    return votes_;
  }

  // With no mask, meets whichever lanes bring the same value. The result lasts until the thread waits again.
  const Meeting& meet(unsigned mask, unsigned value) {
    wait(State::kAtWarp, mask, value);
    return meeting_;
  }

  void trap() {
    failed_ = true;
    running_->switch_to(scheduler_);
  }

 private:
  enum class State : char { kNotWaiting, kAtBarrier, kAtWarp };
  struct Thread {
    State state = State::kNotWaiting;
    unsigned mask = 0, value = 0;
    uint3 index{};
    Fiber* fiber = nullptr;
  };
  struct alignas(128) Shared {
    char bytes[kSharedBytes];
  };

  static void work() {
    for (Block& block = own();; block.running_->switch_to(block.scheduler_)) {
      const Job& job = *block.job_;
      while (block.started_ < block.count_) {
        block.current_ = block.started_++;
        uint3& next = block.next_;
        threadIdx = next;
        if (++next.x == job.block.x && (next.x = 0, ++next.y == job.block.y)) next.y = 0, ++next.z;
        job.call(job.closure);
      }
      block.idle_.push_back(block.running_);
    }
  }

  void start_more() {
    if (idle_.empty()) {
      auto fiber = std::make_unique<Fiber>();
      if ((failed_ = !fiber->open(work))) return;
      idle_.push_back(fibers_.emplace_back(std::move(fiber)).get());
    }
    running_ = idle_.back();
    idle_.pop_back();
    scheduler_.switch_to(*running_);
  }

  void wait(State state, unsigned mask, unsigned value) {
    threads_[current_] = {state, mask, value, threadIdx, running_};
    ++waiting_;
    running_->switch_to(scheduler_);
  }

  void resume(unsigned rank) {
    Thread& thread = threads_[current_ = rank];
    thread.state = State::kNotWaiting;
    --waiting_;
    threadIdx = thread.index;
    scheduler_.switch_to(*(running_ = thread.fiber));
  }

  // Completes one call that all its lanes have reached, if there is one. Lanes that have ended are not waited for.
  bool release_lanes(unsigned first) {
    const Thread* const warp = threads_.data() + first;
    unsigned live = 0, left = 0, chosen = 0;
    for (unsigned lane = 0; lane < 32; ++lane) {
      live |= unsigned{warp[lane].state != State::kNotWaiting} << lane;
      left |= unsigned{warp[lane].state == State::kAtWarp} << lane;
    }
    for (unsigned lanes = 0; left != 0; left &= ~lanes) {
      const Thread& leader = warp[__builtin_ctz(left)];
      lanes = 0;
      for (unsigned lane = 0; lane < 32; ++lane)
        lanes |= unsigned{warp[lane].mask == leader.mask && (leader.mask || warp[lane].value == leader.value)} << lane;
      lanes &= left;
      if (leader.mask ? lanes == (leader.mask & live) : !chosen) chosen = lanes;
      if (leader.mask && chosen == lanes) break;  // those with no mask go last, so that others may still join them
    }
    if (!chosen) return false;
    meeting_.lanes = chosen;
    for (unsigned lane = 0; lane < 32; ++lane) meeting_.values[lane] = chosen >> lane & 1 ? warp[lane].value : 0;
    for (; chosen != 0 && !failed_; chosen &= chosen - 1) resume(first + static_cast<unsigned>(__builtin_ctz(chosen)));
    return true;
  }

  void release_barrier() {
    votes_ = {0, waiting_};
    for (unsigned rank = 0; rank < count_; ++rank) {
      failed_ = failed_ || threads_[rank].state == State::kAtWarp;
      votes_.first += threads_[rank].state == State::kAtBarrier && threads_[rank].value;
    }
    for (unsigned rank = 0; rank < count_ && !failed_; ++rank)
      if (threads_[rank].state == State::kAtBarrier) resume(rank);
  }

  void abandon() {
    threads_.assign(threads_.size(), {});
    idle_.clear();
    for (const std::unique_ptr<Fiber>& fiber : fibers_) idle_.emplace_back(fiber.get())->restart(work);
  }

  const Job* job_ = nullptr;
  std::vector<Thread> threads_ = std::vector<Thread>(1024);
  unsigned count_ = 0, started_ = 0, waiting_ = 0, current_ = 0;
  uint3 next_{};
  bool failed_ = false;
  std::pair<unsigned, unsigned> votes_;
  Meeting meeting_{};
  std::unique_ptr<Shared> shared_{new Shared};
  Fiber scheduler_, *running_ = nullptr;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Fiber*> idle_;
};

// What an `extern __shared__` array is bound to.
struct DynamicShared {
  template <class Array>
  operator Array&() const {
    return *static_cast<Array*>(Block::own().dynamic_shared());
  }
};

namespace api {

inline void __syncthreads() { Block::own().barrier(false); }
inline int __syncthreads_count(int vote) { return static_cast<int>(Block::own().barrier(vote != 0).first); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return !__syncthreads_or(!vote); }
inline void __trap() { Block::own().trap(); }
inline void __threadfence() { std::atomic_thread_fence(std::memory_order_seq_cst); }
inline void __threadfence_block() {}
inline void __threadfence_system() { __threadfence(); }
// Atomics work alike on any memory.
inline bool __isLocal(const void*) { return false; }
inline bool __isShared(const void*) { return false; }

}  // namespace api

// What the warp functions are made of.
inline int own_lane() { return static_cast<int>(Block::own().rank() % 32); }
inline void sync_lanes(unsigned mask) { Block::own().meet(mask, 0); }
inline unsigned read_lane(unsigned mask, unsigned bits, int lane) { return Block::own().meet(mask, bits).values[lane]; }

inline unsigned lanes_where(unsigned mask, bool holds) {
  const Meeting& meeting = Block::own().meet(mask, holds);
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 32; ++lane) lanes |= (meeting.values[lane] & 1) << lane;
  return lanes;
}

inline unsigned lanes_here(unsigned line) { return Block::own().meet(0, line).lanes; }
