// One piece of a host function's work, or of its adjoint.
struct Work {
  Spans reads, writes;    // of `forward`
  bool replaces = false;  // it stores every byte of `writes`
  Spans needs;            // what `backward` reads, as it was before `forward`
  std::function<void()> forward, backward;
};

// Runs the `backward` of a list of work, last first, in a fixed amount of memory.
//
// A stretch is reversed in one sweep if there is room to save what each piece overwrites and an adjoint needs. A longer
// one gets a checkpoint and is split as binomial checkpointing splits it, with such stretches in place of single steps.
// Throughout, only the bytes that an adjoint depends on are computed, saved or put back.
class Schedule {
 public:
  using Copy = std::function<void(void* to, const void* from, size_t bytes)>;

  struct Saved {
    Span span;
    char* copy;
  };

  // What it takes to reverse the work from `first` up to `end`.
  struct Stretch {
    size_t first, end;
    std::vector<bool> runs;  // whether each piece's results matter
    Spans inputs;            // what must hold its value at `first`
    Spans written;
    size_t undo_bytes = 0;
    std::vector<size_t> step_ends;  // a step ends with a piece that overwrites what an adjoint needs

    Spans state() const { return inputs & written; }
  };

  Schedule(const std::deque<Work>& work, Copy copy) : work_(work), copy_(std::move(copy)) {}

  // `wanted` must hold its value at `end`. Without `reverses`, that is all.
  Stretch examine(size_t first, size_t end, Spans wanted = {}, bool reverses = true) const {
    Stretch stretch{first, end, std::vector<bool>(end - first), std::move(wanted), {}, 0, {}};
    for (size_t i = end; i-- > first;) {
      const Work& work = work_[i];
      if (!(stretch.inputs & work.writes).empty()) {
        stretch.runs[i - first] = work.forward != nullptr;
        if (work.forward) stretch.written.add(work.writes);
        if (work.replaces) stretch.inputs.remove(work.writes);
        stretch.inputs.add(work.reads);
      }
      if (reverses) stretch.inputs.add(work.needs);
    }
    if (!reverses) return stretch;
    sweep(stretch, [&](size_t i, const Spans& lost) {
      stretch.undo_bytes += lost.room();
      if (!lost.empty()) stretch.step_ends.push_back(i + 1);
    });
    return stretch;
  }

  // `originals` hold all that was there before the first piece, and is overwritten.
  void reverse(char* memory, size_t bytes, const std::vector<Saved>& originals, bool has_run) {
    Stretch whole = examine(0, work_.size());
    if (has_run) put_back(originals, whole.inputs);
    whole.undo_bytes <= bytes ? reverse_in_one_sweep(whole, memory)
                              : split(std::move(whole), originals, memory, memory, memory + bytes);
  }

 private:
  // Visits each piece that runs, with what it overwrites of what adjoints need.
  template <class Visit>
  void sweep(const Stretch& stretch, Visit visit) const {
    Spans needed;
    for (size_t i = stretch.first; i < stretch.end; ++i) {
      needed.add(work_[i].needs);
      if (!stretch.runs[i - stretch.first]) continue;
      const Spans lost = needed & work_[i].writes;
      needed.remove(lost);
      visit(i, lost);
    }
  }

  std::vector<Saved> save(const Spans& spans, char*& free) const {
    std::vector<Saved> saved;
    for (const Span& span : spans) {
      saved.push_back({span, free});
      copy_(free, span.start(), span.bytes());
      free += padded(span.bytes());
    }
    return saved;
  }

  void put_back(const std::vector<Saved>& saved, const Spans& wanted) const {
    for (const Saved& each : saved) {
      Spans own;
      own.add(each.span);
      for (const Span& part : wanted& own)
        copy_(part.start(), each.copy + (part.first - each.span.first), part.bytes());
    }
  }

  void reverse_in_one_sweep(const Stretch& stretch, char* free) const {
    std::vector<std::vector<Saved>> undo(stretch.end - stretch.first);
    sweep(stretch, [&](size_t i, const Spans& lost) {
      undo[i - stretch.first] = save(lost, free);
      work_[i].forward();
    });
    for (size_t i = stretch.end; i-- > stretch.first;) {
      for (const Saved& each : undo[i - stretch.first]) copy_(each.span.start(), each.copy, each.span.bytes());
      if (work_[i].backward) work_[i].backward();
    }
  }

  // The stretch's checkpoint lies from `own` up to `free`.
  void split(Stretch stretch, const std::vector<Saved>& checkpoint, char* own, char* free, char* end) const {
    while (stretch.undo_bytes > static_cast<size_t>(end - own)) {
      Stretch last = last_part_of(stretch, static_cast<size_t>(end - free));
      const size_t middle = last.first;
      const Stretch ahead = examine(stretch.first, middle, last.inputs, false);
      for (size_t i = ahead.first; i < ahead.end; ++i)
        if (ahead.runs[i - ahead.first]) work_[i].forward();
      if (last.undo_bytes <= static_cast<size_t>(end - free)) {
        reverse_in_one_sweep(last, free);
      } else {
        char* beyond = free;
        const std::vector<Saved> next = save(last.state(), beyond);
        split(std::move(last), next, free, beyond, end);
      }
      stretch = examine(stretch.first, middle);
      put_back(checkpoint, stretch.inputs);
    }
    reverse_in_one_sweep(stretch, own);
  }

  // It can be reversed in `bytes`, as a single piece always can.
  Stretch last_part_of(const Stretch& stretch, size_t bytes) const {
    const std::vector<size_t>& ends = stretch.step_ends;
    const size_t state = examine(ends[ends.size() / 2], stretch.end).state().room();
    const size_t first_part = best_first_part(ends.size() + 1, bytes, state, stretch.undo_bytes / ends.size());
    for (size_t count = stretch.end - ends[first_part - 1];; count -= count / 8 + 1) {
      Stretch last = examine(stretch.end - count, stretch.end);
      if (last.undo_bytes <= bytes || last.state().room() <= bytes) return last;
    }
  }

  // reach[c] is the most steps that can be reversed with c further checkpoints taken, if none runs more than t times.
  // It is reach[c] for t - 1, which goes before the next checkpoint, plus reach[c + 1] for t, which follows it.
  static size_t best_first_part(size_t steps, size_t bytes, size_t state, size_t undo_each) {
    const size_t levels = state && bytes / state < steps ? bytes / state : steps;
    std::vector<size_t> reach(levels + 1, 1);
    reach.push_back(0);
    for (size_t after = 1;;) {
      const size_t before = reach[0], was_after = after;
      for (size_t c = levels + 1; c-- > 0;) {
        after = (std::min)((std::max)((bytes - c * state) / undo_each + 1, reach[c + 1]), steps);
        reach[c] += after;
      }
      if (reach[0] >= steps) return (std::min)(before, steps - was_after);
    }
  }

  const std::deque<Work>& work_;
  Copy copy_;
};
