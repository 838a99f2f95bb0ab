__device__ inline unsigned block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ inline unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__device__ inline int lane() { return static_cast<int>(thread_rank() % 32); }

// The lanes of this warp that exist. A block's last warp may be short.
__device__ inline unsigned warp_lanes() {
  const unsigned left = block_threads() - thread_rank() / 32 * 32;
  return left < 32 ? (1u << left) - 1 : 0xffffffffu;
}
