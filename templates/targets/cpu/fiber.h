// A stack on which a GPU thread can wait for others. A default one stands for the core's own.
class Fiber {
 public:
  Fiber() = default;
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() {
    if (stack_) munmap(stack_, kBytes);
  }

  // `body` never returns. False if there is no memory.
  bool open(void (*body)()) {
    void* const pages =
        mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return false;
    stack_ = static_cast<char*>(pages);
    // Each guard costs two of the 65,530 mappings that Linux allows a process, so with many cores some go without.
    static std::atomic<int> guards_left{8192};
    if (guards_left-- > 0) mprotect(stack_, kGuardBytes, PROT_NONE);
    restart(body);
    return true;
  }

#ifdef __x86_64__  // swapcontext makes a system call, which takes many times as long as this
  void restart(void (*body)()) {
    // Stacks that all began at one offset in their pages would compete for a few lines of the cache.
    top_ = stack_ + kBytes - 16 - reinterpret_cast<uintptr_t>(stack_) / kBytes % 64 * 64;
    memcpy(top_, &body, sizeof body);
  }

  __attribute__((noinline)) void switch_to(Fiber& next) {
    char **from = &top_, *to = next.top_;
    asm volatile(
        "lea -128(%%rsp), %%rsp; push %%rbp; lea 1f(%%rip), %%rax; push %%rax; mov %%rsp, (%0)\n"
        "mov %1, %%rsp; pop %%rax; jmp *%%rax\n"
        "1: pop %%rbp; lea 128(%%rsp), %%rsp"
        : "+D"(from), "+S"(to)
        :
        : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
          "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
#ifdef __AVX512F__
          "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", "xmm26", "xmm27",
          "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7",
#endif
          "memory", "cc");
  }

 private:
  char* top_ = nullptr;
#else
  void restart(void (*body)()) {
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack_ + kGuardBytes;
    context_.uc_stack.ss_size = kBytes - kGuardBytes;
    makecontext(&context_, body, 0);
  }

  void switch_to(Fiber& next) { swapcontext(&context_, &next.context_); }

 private:
  ucontext_t context_{};
#endif
  static constexpr size_t kGuardBytes = 64 << 10, kBytes = 1 << 20;  // a GPU thread may have 512 KB of locals

  char* stack_ = nullptr;
};
