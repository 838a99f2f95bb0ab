// A warp goes through 32 trips of a loop together, each lane starting at another. The sums of a trip are handed round
// with it, so that they meet every lane and end where they began, at one shuffle each a trip.
__device__ inline bool can_form_ring(Peers peers) { return peers.mask == 0xffffffffu && peers.firsts == 1; }

__device__ inline int place_in_ring(int turn) { return (lane() + turn) & 31; }

template <class... Sums>
__device__ void pass_on(Sums&... sums) {
  ((sums = __shfl_sync(0xffffffffu, sums, place_in_ring(1))), ...);
}

template <class... Sums>
__device__ bool all_are_numbers(Sums... sums) {
  return __all_sync(0xffffffffu, ((sums == sums) && ...));
}
