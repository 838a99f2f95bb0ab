// A run of bytes in memory.
struct Span {
  uintptr_t first = 0, end = 0;

  Span() = default;
  Span(uintptr_t from, uintptr_t to) : first(from), end(to < from ? from : to) {}
  Span(const void* start, size_t count) : first(reinterpret_cast<uintptr_t>(start)), end(first + count) {}

  char* start() const { return reinterpret_cast<char*>(first); }
  size_t bytes() const { return end - first; }
  Span operator&(const Span& other) const {
    return {first < other.first ? other.first : first, end < other.end ? end : other.end};
  }
};

inline size_t padded(size_t bytes) { return (bytes + 255) / 256 * 256; }

// A set of bytes, as runs that are sorted and don't touch.
class Spans {
 public:
  std::vector<Span>::const_iterator begin() const { return runs_.begin(); }
  std::vector<Span>::const_iterator end() const { return runs_.end(); }
  bool empty() const { return runs_.empty(); }

  // What it takes to keep a copy.
  size_t room() const {
    size_t bytes = 0;
    for (const Span& run : runs_) bytes += padded(run.bytes());
    return bytes;
  }

  void add(Span span) {
    if (span.bytes() == 0) return;
    const auto from = first_reaching(span.first);
    auto to = from;
    for (; to != runs_.end() && to->first <= span.end; ++to)
      span = {to->first < span.first ? to->first : span.first, to->end < span.end ? span.end : to->end};
    runs_.insert(runs_.erase(from, to), span);
  }

  void remove(const Span& span) {
    if (span.bytes() == 0) return;
    const auto from = first_reaching(span.first + 1);
    auto to = from;
    while (to != runs_.end() && to->first < span.end) ++to;
    if (from == to) return;
    const Span before(from->first, span.first), after(span.end, to[-1].end);
    runs_.erase(from, to);
    add(before);
    add(after);
  }

  void add(const Spans& other) {
    for (const Span& run : other) add(run);
  }
  void remove(const Spans& other) {
    for (const Span& run : other) remove(run);
  }

  Spans operator&(const Spans& other) const {
    Spans common;
    for (const Span& span : other)
      for (auto run = first_reaching(span.first); run != runs_.end() && run->first < span.end; ++run)
        common.add(*run & span);
    return common;
  }

 private:
  std::vector<Span>::const_iterator first_reaching(uintptr_t address) const {
    return std::partition_point(runs_.begin(), runs_.end(), [&](const Span& run) { return run.end < address; });
  }

  std::vector<Span> runs_;
};
