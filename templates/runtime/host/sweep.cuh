// Forward mode: does each piece of a host function's work at once, on its buffers and their tangents.
class Sweep : public Run {
 public:
  Sweep(const char* name, const Context& context) : Run(name, context, Call::kRun) {}

  template <class Body>
  cudaError_t complete(Body body) {
    attempt(body);
    return end();
  }

  template <size_t kCount>
  void accept(const Argument (&arguments)[kCount]) {
    add_arguments(arguments);
  }

  template <class T>
  T* allocate(const char* name, size_t bytes) {
    if (bytes == 0) return nullptr;
    Buffer& buffer = add(name, {from_pool(bytes + 1), bytes});
    buffer.is_own = buffer.is_written = true;
    return as<T>(buffer.span.start());
  }

  void release(const volatile void* pointer) {
    Buffer* const buffer = find(pointer);
    if (!buffer || !buffer->is_own || buffer->is_on_host) return;
    by_end_.erase(buffer->span.end);
    give_back(buffer->span.start());
    give_back(buffer->twin);
  }

  void copy(void* to, const void* from, size_t bytes) {
    if (bytes == 0) return;
    if (holder(to, bytes, true).is_on_host)
      return is_at_hand(from) ? static_cast<void>(memmove(to, from, bytes)) : download(to, from, bytes);
    if (goes_round(*this, to, from, bytes, [&](char* third) { copy(third, from, bytes), copy(to, third, bytes); }))
      return;
    const Buffer* const source = find(from);
    source && source->is_on_host && source->is_own ? upload(to, from, bytes) : transfer(to, from, bytes);
  }

  void fill(void* to, int byte, size_t bytes) {
    if (bytes == 0) return;
    holder(to, bytes, true).is_on_host ? static_cast<void>(memset(to, byte, bytes))
                                       : check(cudaMemsetAsync(to, byte, bytes, context_.stream));
  }

  void copy_derivative(void* to, const void* from, size_t bytes, const Reals& reals, unsigned /*how*/ = 0) {
    if (bytes == 0 || to == from) return;
    if (goes_round(*this, to, from, bytes, [&](char* third) {
          copy_derivative(third, from, bytes, reals), copy_derivative(to, third, bytes, reals);
        }))
      return;
    const Buffer& source = holder(from, bytes, false);
    if (!source.twin) return clear_derivative(to, bytes, reals);
    const Buffer& target = with_twin(holder(to, bytes, true));
    char* const staging = source.is_twin_on_host && !target.is_twin_on_host ? from_pool(bytes) : nullptr;
    combine(Combine::kCopy, reals, target, to, source, from, bytes, staging);
    give_back(staging);
  }

  void clear_derivative(void* to, size_t bytes, const Reals& reals) {
    if (bytes == 0) return;
    if (const Buffer& target = holder(to, bytes, true); target.twin)
      combine(Combine::kClear, reals, target.twin_of(to), nullptr, bytes, target.is_twin_on_host);
  }

  template <class T>
  T read(const T* element) {
    T value{};
    is_at_hand(element) ? static_cast<void>(value = *element) : download(&value, element, sizeof value);
    return value;
  }

  template <class T>
  void write(T* element, std::remove_cv_t<T> value) {
    holder(element, sizeof value, true).is_on_host ? static_cast<void>(*element = value)
                                                   : upload(element, &value, sizeof value);
  }

  template <class T>
  T derivative_at(const T* element) {
    const Buffer& buffer = holder(element, sizeof(T), false);
    const T* const tangent = as<T>(buffer.twin_of(element));
    T value{};
    if (tangent) buffer.is_twin_on_host ? static_cast<void>(value = *tangent) : download(&value, tangent, sizeof value);
    return value;
  }

  template <class T>
  void set_derivative(T* element, std::remove_cv_t<T> value) {
    const Buffer& buffer = with_twin(holder(element, sizeof value, true));
    T* const tangent = as<T>(buffer.twin_of(element));
    buffer.is_twin_on_host ? static_cast<void>(*tangent = value) : upload(tangent, &value, sizeof value);
  }

  template <class Kernel, class... Arguments>
  void launch(const char* where, Uses uses, Kernel kernel, const Launch& launch, Arguments... arguments) {
    locate(where, uses, true);
    if (!is_empty(launch)) check(start(kernel, on_stream(launch), arguments...), where);
  }

  template <class Work>
  void call(const char* where, Uses uses, Work work) {
    locate(where, uses, false);
    call_library(where, work);
    if (writes_to_host(uses)) wait();
  }

  // These differ only in reverse mode.
  template <class... Arguments>
  void launch_once(const char* where, Uses uses, Arguments... arguments) {
    launch(where, std::move(uses), arguments...);
  }
  template <class Work>
  void call_once(const char* where, Uses uses, Work work) {
    call(where, std::move(uses), work);
  }
  template <class Status>
  void configure(Status status, const char* where) {
    check(status, where);
  }

  // What a kernel's tangent, or a supplied one, is called with.
  class Step {
   public:
    AnyPointer derivative(size_t use) const { return {tangents_[use]}; }
    long long size(size_t use) const { return size_of(uses_[use]); }

    template <class Dispatch, class... Arguments>
    void launch(Dispatch dispatch, const Launch& launch, const Arguments&... arguments) const {
      const Launch own = sweep_.on_stream(launch);
      Call call(where_, own, Call::kRun, Call::kTrustArguments);
      dispatch(call, own, arguments...);
      sweep_.check(call);
    }

    template <class Function, class... Arguments>
    void call(Function function, Arguments&&... arguments) const {
      sweep_.call_library(where_, [&] { return function(arguments...); });
      if (writes_to_host(uses_)) sweep_.wait();
    }

   private:
    friend Sweep;
    Step(Sweep& sweep, const char* where, const Uses& uses) : sweep_(sweep), where_(where), uses_(uses) {}

    Sweep& sweep_;
    const char* where_;
    const Uses& uses_;
    std::vector<char*> tangents_;
  };

  template <class Work>
  void derive(const char* where, bool is_kernel, Uses uses, Work work) {
    locate(where, uses, is_kernel);
    find_aliases(where, uses);
    Step step(*this, where, uses);
    std::vector<char*> copies;
    // The copy keeps the array's alignment.
    const auto set_apart = [&](const char* pointer, const Use& use) {
      const char* const first = pointer + (use.span.start() - static_cast<const char*>(use.pointer));
      char* const copy = copies.emplace_back(from_pool(use.span.bytes() + 256)) + use.span.first % 256;
      transfer(copy, first, use.span.bytes());
      return copy + (pointer - first);
    };
    for (const Use& use : uses) {
      char*& tangent = step.tangents_.emplace_back(
          use.buffer && use.is(kActive) ? with_twin(*use.buffer).twin_of(use.pointer) : nullptr);
      if (!use.is_aliased) continue;
      if (tangent) tangent = set_apart(tangent, use);
      if (!use.variable)
        fail(cudaErrorNotSupported, where,
             use.name +
                 std::string(
                     " is also written through a pointer; reach it only by its name, or only through the pointer"));
      const char* const apart = set_apart(static_cast<const char*>(use.pointer), use);
      memcpy(use.variable, &apart, sizeof apart);
    }
    work(step);
    for (char* copy : copies) give_back(copy);
  }

 private:
  Buffer& with_twin(Buffer& buffer) {
    if (buffer.twin) return buffer;
    buffer.twin = buffer.is_twin_on_host ? room_on_host(buffer.span.bytes())
                                         : from_pool(buffer.span.bytes() + 256) + buffer.span.first % 256;
    if (!buffer.is_twin_on_host) check(cudaMemsetAsync(buffer.twin, 0, buffer.span.bytes(), context_.stream));
    return buffer;
  }

  void give_back(const char* block) {
    const auto found = std::find(pooled_.begin(), pooled_.end(), block);
    if (found == pooled_.end()) return;
    pooled_.erase(found);
    check(return_to_pool(const_cast<char*>(block), context_.stream));
  }
};
