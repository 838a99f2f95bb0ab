// An item for each index from `first` up to `end`, in the workspace. Any other index gets a spare item behind those.
// Where many threads would queue for few items, blocks spread over several copies.
template <class Item>
struct Table {
  static constexpr long long kSpare = 4;  // as many as a pack reaches

  Item* items;
  long long first;
  unsigned long long count;
  unsigned copies;  // a power of two

  Table(Item* start, long long lowest, long long end)
      : items(start), first(lowest), count(static_cast<unsigned long long>(end - lowest)), copies(1) {}
  explicit Table(const Memory& memory) : Table(static_cast<Item*>(memory.address), memory.first, memory.end) {
    copies = static_cast<unsigned>(memory.bytes / sizeof(Item) / (count + kSpare));
  }

  __device__ Item& at(unsigned copy, unsigned long long place) const { return items[copy * (count + kSpare) + place]; }
  __device__ Item& operator[](long long index) const {
    const auto place = static_cast<unsigned long long>(index - first);
    return at((blockIdx.x + blockIdx.y) & (copies - 1), place < count ? place : count);
  }
};

template <class Item>
Memory table(long long end, long long first, long long most_copies) {
  constexpr size_t kBytesForCopies = 4 << 20;
  if (end < first) end = first;
  const long long items = end - first + Table<Item>::kSpare;
  long long copies = most_copies;
  while (copies > 1 && bytes_for(items, sizeof(Item)) > kBytesForCopies / static_cast<size_t>(copies)) copies /= 2;
  return {bytes_for(copies * items, sizeof(Item)), Memory::kOnce, Memory::kZeros, nullptr, first, end};
}
