// Threads may pass different buffers, so only the calling kernel's adjoint can give those adjoints of their own.

#pragma adgen reverse in(value) scratch(buffer) size(buffer: 32)
__device__ float times_neighbour(float value, float* buffer) {
  buffer[threadIdx.x] = value * value;  // expect-error: launcher
  __syncthreads();
  return value * buffer[(threadIdx.x + 1) % 32];
}
