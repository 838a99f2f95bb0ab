#include <cuda_fp16.h>

// Each block reverses its row through dynamic shared memory.
#pragma adgen reverse in(x) out(y)
__global__ void mirror(const float* x, float* y) {
  extern __shared__ __align__(16) float row[];
  row[threadIdx.x] = x[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  y[blockIdx.x * blockDim.x + threadIdx.x] = row[blockDim.x - 1 - threadIdx.x] * row[0];
}

// A second thread reads an output that hasn't been stored, and its adjoint traps.
#pragma adgen reverse in(x) out(y) size(y: 2)
__global__ void doubtful(const float* x, float* y) {
  if (threadIdx.x == 0) y[0] = x[0];
  y[threadIdx.x] = y[threadIdx.x] * x[0];
}

#pragma adgen reverse in(x) out(y) size(x: 1, y: 1)
__global__ void to_half(const float* x, __half* y) { y[0] = x[0]; }
