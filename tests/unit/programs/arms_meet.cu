// The rows of this block share a warp.
#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
#pragma adgen check grid(1) block(16, 2)
__global__ void swap_rows(const float* x, float* y) {
  int i = threadIdx.y * 16 + threadIdx.x;
  float v;
  if (threadIdx.y == 0)
    v = __shfl_xor_sync(0xffffffff, x[i] * 2, 16);
  else
    v = __shfl_xor_sync(0xffffffff, x[i] * 3, 16);
  y[i] = v;
}
