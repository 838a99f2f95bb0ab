// The source was written for CUDA's warps of 32 lanes, so a wavefront of 64 is two warps. Its lanes run in step, and so
// need no mask to meet. adgen's checker, where they don't, defines these two.
#ifndef ADGEN_LANES_MEET
#define ADGEN_LANES_MEET(mask) static_cast<void>(mask)
#define ADGEN_LANES_IN_STEP ~0u
#endif

__device__ inline int own_lane() { return static_cast<int>(__lane_id() % 32); }

__device__ inline unsigned read_lane(unsigned mask, unsigned bits, int lane) {
  ADGEN_LANES_MEET(mask);
  return __shfl(bits, lane, 32);
}

__device__ inline unsigned lanes_where(unsigned mask, bool holds) {
  ADGEN_LANES_MEET(mask);
  return static_cast<unsigned>(__ballot(holds) >> (__lane_id() & 32)) & mask;
}

__device__ inline void sync_lanes(unsigned mask) {
  ADGEN_LANES_MEET(mask);
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

__device__ __forceinline__ unsigned lanes_here(unsigned) { return lanes_where(ADGEN_LANES_IN_STEP, true); }
