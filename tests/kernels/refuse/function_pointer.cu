// The function behind a pointer is only known at run time, and so is its derivative.

__device__ float (*activation)(float);

#pragma adgen reverse in(x) out(y)
__global__ void activate(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = activation(x[i]);  // expect-error: pointer
}
