// Reads a sum that other threads are still adding to, so the result depends on their order.

#pragma adgen reverse in(x) inout(total) out(y) size(total: 1)
__global__ void share(const float* x, float* total, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, x[i]);
  y[i] = x[i] / *total;  // expect-error: total
}
