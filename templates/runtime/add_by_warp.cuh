// An atomicAdd to shared memory in which the lanes that happen to name one element make one atomic between them.
template <class T>
__device__ void add_by_warp(T* element, T value) {
  const unsigned present = __activemask();
  const unsigned peers = __match_any_sync(present, reinterpret_cast<unsigned long long>(element));
  if (peers == 0xffffffffu) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(peers, value, distance);
  } else {
    // Each lane adds in its next peer's sum and takes over that peer's next, so the chains double in length.
    int next = __ffs(static_cast<int>(peers & 0xfffffffeu << lane())) - 1;
    while (__any_sync(present, next >= 0)) {
      const T term = __shfl_sync(present, value, next < 0 ? lane() : next);
      if (next >= 0) value += term;
      next = __shfl_sync(present, next, next < 0 ? lane() : next);
    }
  }
  if (lane() == __ffs(static_cast<int>(peers)) - 1) atomicAdd(element, value);
}
