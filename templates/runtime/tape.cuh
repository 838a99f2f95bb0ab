// Slots for each resident thread, laid out [slot][thread] so that a warp's accesses are adjacent.
template <class T>
struct Tape {
  T* slots;

  explicit Tape(const Memory& memory) : slots(static_cast<T*>(memory.address)) {}
  __device__ T& operator[](long long slot) const {
    return slots[slot * (gridDim.x * block_threads()) + (blockIdx.x * block_threads() + thread_rank())];
  }
  __device__ T& operator[](long slot) const { return (*this)[static_cast<long long>(slot)]; }
  __device__ T& operator[](int slot) const {  // one instruction, where the other takes several
    char* own = reinterpret_cast<char*>(slots + (blockIdx.x * block_threads() + thread_rank()));
    return *reinterpret_cast<T*>(own + size_t{static_cast<unsigned>(slot)} *
                                           (gridDim.x * block_threads() * unsigned{sizeof(T)}));
  }
};

template <class T>
Memory tape(long long slots) {
  return {bytes_for(slots, sizeof(T)), Memory::kPerThread};
}
