// The list of a host function's forward work, and the budget from which its results are kept.
class Replay : public Run {
 public:
  using Run::Run;

 protected:
  Work& forward(const Uses& uses, std::function<void()> run) {
    Work& work = work_.emplace_back();
    work.replaces = true;
    for (const Use& use : uses) {
      if (!use.buffer || use.buffer->is_on_host) continue;
      if (use.is(kRead)) work.reads.add(use.span);
      if (use.is(kWritten)) work.writes.add(use.span);
      if (use.is(kWritten) && !use.is(kReplaced)) work.replaces = false;
    }
    work.forward = std::move(run);
    return work;
  }

  Work& replace(void* to, size_t bytes, std::function<void()> run) {
    Work& work = forward({}, std::move(run));
    work.writes.add({to, bytes});
    return work;
  }

  // From the caller's workspace while that lasts. If it doesn't, the list is still finished, to find the size that
  // would.
  char* take(size_t bytes) {
    const size_t offset = taken_ - reinterpret_cast<uintptr_t>(context_.workspace) % 256;
    taken_ += padded(bytes);
    if (runs_ && context_.workspace && taken_ <= context_.workspace_bytes)
      return static_cast<char*>(context_.workspace) + offset;
    return bytes ? from_pool(bytes) : nullptr;
  }

  // What of the caller's memory has not been saved yet.
  Spans unsaved(Spans spans) {
    Spans callers;
    for (const Buffer& buffer : buffers_) {
      if (buffer.is_own) break;
      callers.add(buffer.span);
    }
    spans.remove(saved_);
    return callers & spans;
  }

  void save_originals(const Spans& spans) {
    for (const Span& span : spans) {
      char* const copy = take(span.bytes());
      transfer(copy, span.start(), span.bytes());
      originals_.push_back({span, copy});
    }
    saved_.add(spans);
  }

  void catch_up() {
    for (; done_ < work_.size(); ++done_) {
      if (!work_[done_].forward) continue;
      save_originals(unsaved(work_[done_].writes));
      work_[done_].forward();
    }
  }

  // Runs the last piece now, and has it put back its results from then on.
  void run_once() {
    catch_up();
    Work& work = work_.back();
    std::vector<Schedule::Saved> results;
    for (const Span& span : work.writes) {
      results.push_back({span, take(span.bytes())});
      transfer(results.back().copy, span.start(), span.bytes());
    }
    work.reads = {};
    work.replaces = true;
    work.forward = [this, results] {
      for (const Schedule::Saved& each : results) transfer(each.span.start(), each.copy, each.span.bytes());
    };
  }

  void fetch(void* to, const void* from, size_t bytes) {
    if (is_at_hand(from)) return static_cast<void>(memmove(to, from, bytes));
    if (const Buffer* const source = find(from); source && source->is_written) catch_up();
    download(to, from, bytes);
  }

  // Lays out the twins that need device memory from `start`, and returns their size.
  size_t place_twins(const std::vector<Buffer*>& owned, uintptr_t start) {
    size_t bytes = 0;
    for (Buffer* buffer : owned) {
      buffer->twin = reinterpret_cast<char*>(start + bytes + buffer->span.first % 256);
      bytes += padded(buffer->span.bytes() + buffer->span.first % 256);
    }
    return bytes;
  }

  // Those that still need device memory.
  std::vector<Buffer*> find_twins() {
    std::vector<Buffer*> owned;
    for (Buffer& buffer : buffers_) {
      if (buffer.twin || !buffer.wants_twin) continue;
      if (buffer.seed && !buffer.twin_changes) {
        buffer.twin = const_cast<char*>(buffer.seed);
      } else if (buffer.is_twin_on_host) {
        buffer.twin = room_on_host(buffer.span.bytes());
        if (buffer.seed) memcpy(buffer.twin, buffer.seed, buffer.span.bytes());
      } else {
        owned.push_back(&buffer);
      }
    }
    return owned;
  }

  // With no budget, everything is kept if that takes no more than half of the free memory.
  size_t choose_size(size_t least, size_t most) {
    constexpr size_t kSlight = 256 << 20;
    size_t budget = context_.workspace || context_.workspace_bytes ? context_.workspace_bytes : most, total = 0;
    if (!context_.workspace && !context_.workspace_bytes && most - least > kSlight) {
      check(cudaMemGetInfo(&budget, &total));
      budget = (std::max)(budget / 2, least);
    }
    if (runs_ && budget < least)
      fail(cudaErrorInvalidValue, "workspace_bytes",
           "the budget is too small; the least that would do is " + std::to_string(least) + " bytes");
    return std::clamp(budget, least, most);
  }

  std::deque<Work> work_;
  size_t done_ = 0;  // of the pieces, while they are listed
  std::vector<Schedule::Saved> originals_, host_originals_;
  Spans saved_;
  size_t taken_ = 256;  // which pays for aligning the caller's pointer
};
