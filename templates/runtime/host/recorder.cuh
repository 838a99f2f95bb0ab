// Reverse mode: lists a host function's work, and then has a Schedule reverse it. Nothing runs while the list is made,
// unless host code needs a result.
class Recorder : public Replay {
 public:
  using Replay::Replay;

  template <class Body>
  cudaError_t complete(Body body) {
    attempt([&] {
      body();
      reverse();
    });
    for (const Schedule::Saved& each : originals_)
      attempt([&] { transfer(each.span.start(), each.copy, each.span.bytes()); });
    for (const Schedule::Saved& each : host_originals_) memcpy(each.span.start(), each.copy, each.span.bytes());
    return end();
  }

  size_t workspace_bytes() const { return workspace_bytes_; }

  template <size_t kCount>
  void accept(const Argument (&arguments)[kCount]) {
    add_arguments(arguments);
    const Argument::Span workspace{"the workspace", runs_ ? context_.workspace : nullptr, context_.workspace_bytes};
    if (workspace.start && kind_of(workspace.start) == cudaMemoryTypeUnregistered)
      fail(cudaErrorInvalidValue, workspace.name,
           "it is a plain host pointer; allocate it with cudaMalloc, or pass none");
    for (const Argument& argument : arguments) {
      for (const Argument::Span& span : {argument.primal, argument.adjoint})
        if (workspace.overlaps(span))
          fail(cudaErrorInvalidValue, workspace.name, std::string("it must not overlap ") + span.name);
      if (argument.is_overwritten && argument.adjoint.start)
        assigned_adjoints_.push_back({argument.adjoint.start, argument.adjoint.bytes});
      if (argument.role == Argument::kOut && argument.primal.start) {
        Buffer& buffer = *find(argument.primal.start);
        buffer.seed = std::exchange(buffer.twin, nullptr);
      }
    }
    for (const Buffer& buffer : buffers_) {
      if (!buffer.is_on_host || !buffer.is_written) continue;
      host_originals_.push_back({buffer.span, room_on_host(buffer.span.bytes())});
      memcpy(host_originals_.back().copy, buffer.span.start(), buffer.span.bytes());
    }
  }

  // A block that was freed serves again, so that a loop that allocates needs no more than one that doesn't.
  template <class T>
  T* allocate(const char* name, size_t bytes) {
    if (bytes == 0) return nullptr;
    const auto freed = freed_.find(bytes);
    const bool is_reused = freed != freed_.end();
    Buffer& buffer = is_reused ? *freed->second : add(name, {take(bytes + 1), bytes});
    buffer.name = name;
    buffer.is_own = buffer.is_written = true;
    Work& work = work_.emplace_back();
    work.writes.add(buffer.span);
    work.replaces = true;
    if (is_reused) {
      freed_.erase(freed);
      backward([this, &buffer] {
        if (buffer.twin) check(cudaMemsetAsync(buffer.twin, 0, buffer.span.bytes(), context_.stream));
      });
    }
    return as<T>(buffer.span.start());
  }

  void release(const volatile void* pointer) {
    Buffer* const buffer = find(pointer);
    if (buffer && buffer->is_own && !buffer->is_on_host) freed_.emplace(buffer->span.bytes(), buffer);
  }

  void copy(void* to, const void* from, size_t bytes) {
    if (bytes == 0) return;
    if (holder(to, bytes, true).is_on_host) return fetch(to, from, bytes);
    if (goes_round(*this, to, from, bytes, [&](char* third) { copy(third, from, bytes), copy(to, third, bytes); }))
      return;
    // Host memory isn't put back as the work is, so the work keeps what it held.
    const Buffer* const source = find(from);
    const bool is_from_host = is_on_host(from);
    const bool is_passing = is_from_host && source && source->is_written;
    if (is_passing) from = memcpy(room_on_host(bytes), from, bytes);
    Work& work = replace(to, bytes, [=, recorder = this] {
      is_passing ? recorder->upload(to, from, bytes) : recorder->transfer(to, from, bytes);
    });
    if (!is_from_host) work.reads.add({from, bytes});
  }

  void fill(void* to, int byte, size_t bytes) {
    if (bytes == 0) return;
    if (holder(to, bytes, true).is_on_host) return static_cast<void>(memset(to, byte, bytes));
    replace(to, bytes,
            [=, recorder = this] { recorder->check(cudaMemsetAsync(to, byte, bytes, recorder->context_.stream)); });
  }

  // `how` is kReplaced if `to` may have had a derivative.
  void copy_derivative(void* to, const void* from, size_t bytes, const Reals& reals, unsigned how = 0) {
    if (bytes == 0 || to == from) return;
    if (goes_round(*this, to, from, bytes, [&](char* third) {
          copy_derivative(third, from, bytes, reals), copy_derivative(to, third, bytes, reals, kReplaced);
        }))
      return;
    if (how & kReplaced) clear_derivative(to, bytes, reals);
    Buffer &target = holder(to, bytes, true), &source = holder(from, bytes, false);
    target.wants_twin = source.wants_twin = source.twin_changes = true;
    const size_t staged = target.is_twin_on_host && !source.is_twin_on_host ? bytes : 0;
    scratch_bytes_ = (std::max)(scratch_bytes_, padded(staged));
    backward([=, recorder = this, &target, &source] {
      recorder->combine(Combine::kAdd, reals, source, from, target, to, bytes, recorder->scratch_);
    });
  }

  void clear_derivative(void* to, size_t bytes, const Reals& reals) {
    if (bytes == 0) return;
    Buffer& target = holder(to, bytes, true);
    target.twin_changes = true;
    backward([=, recorder = this, &target] {
      if (target.twin)
        recorder->combine(Combine::kClear, reals, target.twin_of(to), nullptr, bytes, target.is_twin_on_host);
    });
  }

  template <class T>
  T read(const T* element) {
    T value{};
    fetch(&value, element, sizeof value);
    return value;
  }

  template <class T>
  void write(T* element, std::remove_cv_t<T> value) {
    if (holder(element, sizeof value, true).is_on_host) return static_cast<void>(*element = value);
    replace(element, sizeof value, [=, recorder = this] { recorder->upload(element, &value, sizeof value); });
  }

  template <class T>
  Slope derivative_at(const T* element) {
    Buffer& buffer = holder(element, sizeof(T), false);
    buffer.wants_twin = buffer.twin_changes = true;
    Slope slope;
    slope.graph = &graph_;
    slope.node = static_cast<std::ptrdiff_t>(graph_.size());
    graph_.emplace_back();
    backward([this, &buffer, element, node = graph_.size() - 1] {
      if (graph_[node].adjoint != 0)
        add_to(as<T>(buffer.twin_of(element)), graph_[node].adjoint, buffer.is_twin_on_host);
    });
    return slope;
  }

  template <class T>
  void set_derivative(T* element, const Slope& slope) {
    Buffer& buffer = holder(element, sizeof(T), true);
    buffer.wants_twin = buffer.twin_changes = true;
    backward([this, &buffer, element, slope] {
      T* const adjoint = as<T>(buffer.twin_of(element));
      if (buffer.is_twin_on_host) return hand_down(slope, std::exchange(*adjoint, T{}));
      hand_down(slope, adjoint);
      check(cudaMemsetAsync(adjoint, 0, sizeof(T), context_.stream));
    });
  }

  template <class Kernel, class... Arguments>
  void launch(const char* where, Uses uses, Kernel kernel, const Launch& launch, Arguments... arguments) {
    locate(where, uses, true);
    if (is_empty(launch)) return;
    forward(uses,
            [=, recorder = this] { recorder->check(start(kernel, recorder->on_stream(launch), arguments...), where); });
  }

  // For a kernel whose results depend on the order of its threads.
  template <class... Arguments>
  void launch_once(const char* where, Uses uses, Arguments... arguments) {
    const size_t count = work_.size();
    launch(where, std::move(uses), arguments...);
    if (work_.size() > count) run_once();
  }

  template <class Function>
  void call(const char* where, Uses uses, Function function) {
    locate(where, uses, false);
    if (writes_to_host(uses)) return call_once(where, std::move(uses), function);
    for (const Use& use : uses) lend(use);
    calls_libraries_ = true;
    forward(uses, [=, recorder = this] { recorder->call_library(where, function); });
  }

  template <class Function>
  void call_once(const char* where, Uses uses, Function function) {
    locate(where, uses, false);
    forward(uses, [&] { call_library(where, function); });
    run_once();
    if (writes_to_host(uses)) wait();
  }

  // Recorded calls run later, when the library's last setting holds.
  template <class Status>
  void configure(Status status, const char* where) {
    check(status, where);
    if (calls_libraries_)
      fail(cudaErrorNotSupported, where,
           "a library is set up after its first call; do that first, or inside a function with a supplied adjoint");
  }

  // What a kernel's adjoint, or a supplied one, is called with. It is called first only to measure its scratch memory.
  class Step {
   public:
    AnyPointer derivative(size_t position) {
      const Use& use = (*uses_)[position];
      if (!use.buffer) return {nullptr};
      if (!use.is_aliased) return {use.buffer->twin_of(use.pointer)};
      // The adjoint of what is written must be taken before this one is added to it.
      char* const apart = zeros(use.span.bytes() + 256) + use.span.first % 256;
      afterwards_.emplace_back([this, &use, apart] {
        recorder_.combine(Combine::kAdd, use.reals, use.buffer->twin_of(use.span.start()), apart, use.span.bytes(),
                          false);
      });
      return {apart + (static_cast<const char*>(use.pointer) - use.span.start())};
    }

    AnyPointer derivative(size_t bytes, const Slopes& members) {
      char* const adjoint = zeros(bytes);
      afterwards_.emplace_back([this, adjoint, members] {
        for (const MemberSlope& member : members)
          member.is_double ? recorder_.hand_down(member.slope, as<double>(adjoint + member.offset))
                           : recorder_.hand_down(member.slope, as<float>(adjoint + member.offset));
      });
      return {adjoint};
    }

    long long size(size_t position) const { return size_of((*uses_)[position]); }

    template <class Dispatch, class... Arguments>
    void launch(Dispatch dispatch, Launch launch, const Arguments&... arguments) {
      launch = recorder_.on_stream(launch);
      launch.workspace = at(taken_);
      launch.workspace_bytes = recorder_.scratch_bytes_ - taken_;
      Call call(where_, launch, runs_ ? Call::kRun : Call::kMeasure, Call::kTrustArguments);
      if (share_earlier_elements(*uses_)) call.assume_overlap();
      dispatch(call, launch, arguments...);
      recorder_.check(call);
      most_ = (std::max)(most_, taken_ + padded(call.workspace_bytes()));
    }

    // The arguments are evaluated even when it only measures.
    template <class Function, class... Arguments>
    void call(Function function, const Arguments&... arguments) {
      if (runs_) recorder_.call_library(where_, [&] { return function(arguments...); });
    }

   private:
    friend Recorder;
    Step(Recorder& recorder, const char* where, const Uses* uses, bool runs)
        : recorder_(recorder), where_(where), uses_(uses), runs_(runs) {}

    char* at(size_t offset) const {
      return reinterpret_cast<char*>(reinterpret_cast<uintptr_t>(recorder_.scratch_) + offset);
    }

    char* zeros(size_t bytes) {
      char* const start = at(taken_);
      most_ = (std::max)(most_, taken_ += padded(bytes));
      if (runs_) recorder_.check(cudaMemsetAsync(start, 0, bytes, recorder_.context_.stream));
      return start;
    }

    void finish() {
      for (const Use& use : *uses_)
        if (use.buffer && use.is(kReplaced) && !use.is(kKeepsSeed) && use.is(kActive))
          recorder_.combine(Combine::kClear, use.reals, use.buffer->twin_of(use.span.start()), nullptr,
                            use.span.bytes(), use.buffer->is_twin_on_host);
      for (const std::function<void()>& work : afterwards_) work();
    }

    Recorder& recorder_;
    const char* where_;
    const Uses* uses_;
    bool runs_;
    size_t taken_ = 0, most_ = 0;
    std::vector<std::function<void()>> afterwards_;
  };

  // Comes before the work that it is the adjoint of.
  void derive(const char* where, bool is_kernel, Uses uses, std::function<void(Step&)> adjoint) {
    locate(where, uses, is_kernel);
    find_aliases(where, uses);
    calls_libraries_ = calls_libraries_ || !is_kernel;
    Spans needs;
    for (const Use& use : uses) {
      if (!use.buffer) continue;
      if (use.is(kNeeded) && !use.is(kWritten)) lend(use);
      if (use.is(kNeeded) && use.is(kWritten) && use.buffer->is_on_host)
        fail(cudaErrorNotSupported, where,
             use.name + std::string(" is updated in host memory; pass its old and new values apart"));
      if (use.is(kNeeded) && !use.buffer->is_on_host) needs.add(use.span);
      use.buffer->wants_twin |= use.is(kActive);
      use.buffer->twin_changes |= use.is(kActive) && !use.is(kKeepsSeed);
    }
    const Adjoint& kept = adjoints_.emplace_back(Adjoint{where, std::move(uses), std::move(adjoint)});
    backward([this, &kept] {
      Step step(*this, kept.where, &kept.uses, true);
      kept.call(step);
      step.finish();
    }).needs = std::move(needs);
  }

 private:
  struct Adjoint {
    const char* where;
    Uses uses;
    std::function<void(Step&)> call;
  };

  static void lend(const Use& use) {
    if (use.buffer && use.buffer->is_on_host) use.buffer->is_lent = true;
  }

  // By then, the numbers that were computed later have handed down their adjoints.
  template <class Function>
  Work& backward(Function run) {
    Work& work = work_.emplace_back();
    work.backward = [this, run, nodes = graph_.size()] {
      for (; graph_.size() > nodes; graph_.pop_back()) {
        const SlopeNode& node = graph_.back();
        if (node.left >= 0) graph_[static_cast<size_t>(node.left)].adjoint += times(node.adjoint, node.by_left);
        if (node.right >= 0) graph_[static_cast<size_t>(node.right)].adjoint += times(node.adjoint, node.by_right);
      }
      run();
    };
    return work;
  }

  template <class T>
  void add_to(T* adjoint, double term, bool on_host) {
    check(
        real_at<T>(0).combine(Combine::kAdd, as<char>(adjoint), nullptr, term, sizeof(T), 1, on_host, context_.stream));
  }

  void hand_down(const Slope& slope, double adjoint) {
    if (slope.graph) graph_[static_cast<size_t>(slope.node)].adjoint += adjoint;
    for (const Slope::Term& term : slope.terms) totals_[{term.adjoint, term.is_double}] += times(term.factor, adjoint);
  }

  // From an adjoint in device memory.
  template <class T>
  void hand_down(const Slope& slope, T* adjoint) {
    if (slope.graph) {
      T value{};
      download(&value, adjoint, sizeof value);
      return hand_down(slope, static_cast<double>(value));
    }
    const Launch one(1, 1, 0, context_.stream);
    for (const Slope::Term& term : slope.terms)
      check(term.is_double ? start(add_scaled_kernel<double, T>, one, as<double>(term.adjoint), adjoint, term.factor)
                           : start(add_scaled_kernel<float, T>, one, as<float>(term.adjoint), adjoint, term.factor));
  }

  void reverse() {
    Schedule schedule(work_, [this](void* to, const void* from, size_t bytes) { transfer(to, from, bytes); });
    const Schedule::Stretch whole = schedule.examine(0, work_.size());
    const Spans overwritten = unsaved(whole.written);
    const std::vector<Buffer*> owned = find_twins();
    constexpr uintptr_t kNowhere = uintptr_t{1} << 60;
    const size_t twin_bytes = place_twins(owned, kNowhere);
    scratch_ = reinterpret_cast<char*>(kNowhere + twin_bytes);
    for (const Adjoint& adjoint : adjoints_) {
      Step step(*this, adjoint.where, &adjoint.uses, false);
      adjoint.call(step);
      scratch_bytes_ = (std::max)(scratch_bytes_, step.most_);
    }
    const size_t least = taken_ + overwritten.room() + twin_bytes + scratch_bytes_;
    workspace_bytes_ = choose_size(least, least + whole.undo_bytes);
    if (!runs_) return;

    const size_t free_bytes = (workspace_bytes_ - least) / 256 * 256;
    if (!context_.workspace) check(keep_in_pool(workspace_bytes_, context_.stream));
    save_originals(overwritten);
    char* const memory = take(twin_bytes + scratch_bytes_ + free_bytes);
    scratch_ = memory + place_twins(owned, reinterpret_cast<uintptr_t>(memory));
    for (const Buffer* buffer : owned)
      buffer->seed ? transfer(buffer->twin, buffer->seed, buffer->span.bytes())
                   : check(cudaMemsetAsync(buffer->twin, 0, buffer->span.bytes(), context_.stream));
    for (const Span& span : assigned_adjoints_)
      kind_of(span.start()) == cudaMemoryTypeUnregistered
          ? static_cast<void>(memset(span.start(), 0, span.bytes()))
          : check(cudaMemsetAsync(span.start(), 0, span.bytes(), context_.stream));
    schedule.reverse(scratch_ + scratch_bytes_, free_bytes, originals_, done_ > 0);
    for (const auto& [adjoint, total] : totals_)
      adjoint.second ? add_to(as<double>(adjoint.first), total, false) : add_to(as<float>(adjoint.first), total, false);
  }

  std::deque<Adjoint> adjoints_;
  std::vector<SlopeNode> graph_;
  std::map<std::pair<void*, bool>, double> totals_;  // that the host owes the adjoints of parameters
  std::multimap<size_t, Buffer*> freed_;
  std::vector<Span> assigned_adjoints_;
  char* scratch_ = nullptr;
  size_t scratch_bytes_ = 0, workspace_bytes_ = 0;
  bool calls_libraries_ = false;
};
