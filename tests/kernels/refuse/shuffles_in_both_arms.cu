// Lanes meet from the two arms of one branch.

#pragma adgen reverse in(x) out(y)
__global__ void butterfly(const float* x, float* y) {
  float value = x[threadIdx.x];
  if (threadIdx.x % 2 == 0) {
    y[threadIdx.x] = value + __shfl_xor_sync(0xffffffff, value, 1);
  } else {
    y[threadIdx.x] = __shfl_xor_sync(0xffffffff, value, 1) - value;  // expect-error: arm
  }
}
