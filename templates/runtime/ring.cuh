// Lanes that go through `width` trips of a loop together, each starting at another. The sums of a trip are handed
// round with it, so that they meet every lane and end where they began, at one shuffle each a trip.
struct Ring {
  unsigned mask;
  int width;
};

__device__ inline Ring ring_of(Peers peers) {
  int width = peers.mask == 0xffffffffu ? 32 : 1;
  for (unsigned starts = 1; width > 1 && (peers.firsts & ~starts) != 0; starts |= starts << width) width /= 2;
  return {peers.mask, width};
}

// The last trips go to ever narrower rings, so that no lane is ever without one.
__device__ inline void narrow(Ring& ring, long long trips_left) {
  while (ring.width > trips_left) ring.width /= 2;
}

__device__ inline int width_of(Ring ring) { return ring.width; }
__device__ inline int place_in(Ring ring, int turn) { return (lane() + turn) & (ring.width - 1); }

template <class... Sums>
__device__ void pass_on(Ring ring, Sums&... sums) {
  ((sums = __shfl_sync(ring.mask, sums, (lane() & -ring.width) | place_in(ring, 1))), ...);
}

// A lane may go on to use an element that another has added to for it.
__device__ inline void leave(Ring ring) { __syncwarp(ring.mask); }
