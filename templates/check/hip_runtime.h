// What the executor reads in place of HIP's header: its device functions, on wavefronts of 64 lanes. Macros that give
// HIP's runtime CUDA's names come before this.
extern "C" __device__ unsigned long long adgen_wave(int is_ballot, unsigned value, int lane) asm("adgen.wave");

namespace adgen_hip_stand_in {
__device__ inline unsigned lane_id() {
  return ((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % 64;
}
__device__ inline unsigned long long ballot(int holds) { return adgen_wave(1, holds != 0, 0); }
__device__ inline unsigned shuffle(unsigned value, int lane, int width) {
  return static_cast<unsigned>(adgen_wave(0, value, lane + static_cast<int>(lane_id() & -width)));
}
}  // namespace adgen_hip_stand_in

#define __lane_id adgen_hip_stand_in::lane_id
#define __ballot adgen_hip_stand_in::ballot
#define __shfl adgen_hip_stand_in::shuffle

// The executor's lanes run apart, so they are brought together where a mask says that they meet. Only a wave's barrier
// orders their accesses to memory.
#define ADGEN_LANES_MEET(mask) [[maybe_unused]] const unsigned adgen_met = (__nvvm_vote_ballot_sync(mask, 1), mask)
#define ADGEN_LANES_IN_STEP __nvvm_activemask()
#define __builtin_amdgcn_wave_barrier() __nvvm_bar_warp_sync(adgen_met)
#define __builtin_amdgcn_fence(order, scope)
#define __builtin_amdgcn_is_private(pointer) false
#define __builtin_amdgcn_is_shared(pointer) false
#define HIP_VERSION_MAJOR 6
