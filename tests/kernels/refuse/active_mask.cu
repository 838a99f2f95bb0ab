// The lanes that happen to run together may differ between the kernel and its adjoint.

#pragma adgen reverse in(x) out(y)
__global__ void times_leader(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned mask = __activemask();  // expect-error: __activemask
  y[i] = x[i] * __shfl_sync(mask, x[i], __ffs(mask) - 1);
}
