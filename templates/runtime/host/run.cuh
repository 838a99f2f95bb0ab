// One call of a host function's derivative: the buffers that it works with, and their twins.
class Run : public Queue {
 public:
  using Queue::Queue;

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
    if (!buffer)
      fail(cudaErrorInvalidValue, "",
           "the function uses a null pointer, or memory beyond an array's size; pass every array that it uses, and "
           "check their size(...)");
    if ((Span(pointer, bytes) & buffer->span).bytes() != bytes)
      fail(cudaErrorInvalidValue, buffer->name,
           "the function goes beyond its size; correct the index, or raise its size(...) or its allocation");
    if (to_write) require_writable(*buffer);
    return *buffer;
  }

  void require_writable(const Buffer& buffer) {
    if (!buffer.is_written) fail(cudaErrorInvalidValue, buffer.name, "the function writes it; declare it inout");
    if (buffer.is_lent)
      fail(cudaErrorInvalidValue, buffer.name,
           "host code changes it after a library call has read it; pass that call a copy");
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
             use.name +
                 std::string(" is a plain host pointer, which a kernel can't use; copy it to memory from cudaMalloc"));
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
  std::deque<Buffer> buffers_;
  std::map<uintptr_t, Buffer*> by_end_;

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
      fail(cudaErrorInvalidValue, argument.adjoint.name,
           "it is a plain host pointer, and its array is not; put both in one kind of memory");
    buffer.twin = twin;
  }

  std::map<uintptr_t, Buffer*> strays_;
};
