// A warp goes through 32 trips of a loop together, each lane starting at another. The sums of a trip are handed round
// with it, so that they meet every lane and end where they began, at one shuffle each a trip.
__device__ inline bool can_form_ring(Peers peers) { return peers.mask == 0xffffffffu && peers.firsts == 1; }

__device__ inline int place_in_ring(int turn) { return lane() ^ turn; }

template <class... Sums>
__device__ void pass_on(int turn, Sums&... sums) {
  ((sums = __shfl_xor_sync(0xffffffffu, sums, (turn ^ (turn + 1)) & 31)), ...);
}

template <class... Sums>
__device__ bool all_are_numbers(Sums... sums) {
  return __all_sync(0xffffffffu, ((sums == sums) && ...));
}

// An element that gets nothing may not exist.
template <class T, class Total, int kCount>
__device__ void add_each(const Term<T, Total> (&terms)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    if (terms[i].value != 0) atomicAdd(terms[i].array + terms[i].index, terms[i].value);
}

// An atomic add to a shared float is a loop, and several would wait for one another. Exchanges can overlap: a lane
// takes each total and puts it back larger, and then adds whatever another warp has put there meanwhile.
template <int kCount>
__device__ void add_to_shared(const Term<float> (&terms)[kCount]) {
  const auto element = [&](int i) { return terms[i].array + terms[i].index; };
  float held[kCount];
  bool all_exist = true;  // an element that gets nothing may not
#pragma unroll
  for (int i = 0; i < kCount; ++i) all_exist &= (held[i] = terms[i].value) != 0;
  if (all_exist) {
    bool has_more = false;
#pragma unroll
    for (int i = 0; i < kCount; ++i) held[i] += atomicExch(element(i), 0.0f);
#pragma unroll
    for (int i = 0; i < kCount; ++i) has_more |= (held[i] = atomicExch(element(i), held[i])) != 0;
    if (!has_more) return;
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    if (held[i] != 0) atomicAdd(element(i), held[i]);
}
