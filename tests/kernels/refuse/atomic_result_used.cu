// The slot depends on the order in which threads arrive, which the adjoint can't repeat.

#pragma adgen reverse in(x) out(y) size(y: 1024)
__global__ void append_positive(const float* x, float* y, int* count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (x[i] > 0) y[atomicAdd(count, 1)] = x[i];  // expect-error: atomic
}
