#include <cuda_bf16.h>

__device__ float quantize(float x) { return rintf(4 * x) / 4; }

#pragma adgen adjoint of(quantize) in(x)
__device__ void straight_through(float x, float& d_x, float d_result) {
  if (fabsf(x) < 0.75f) d_x += d_result;
}

#pragma adgen reverse in(x) out(y)
__global__ void encode(const float* x, float* y) { y[threadIdx.x] = sinf(quantize(x[threadIdx.x])); }

#pragma adgen reverse in(table) out(y)
__global__ void spread(const __nv_bfloat16* table, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = __bfloat162float(table[i % 2]);
}
