// Counts on the lanes of a warp running in step, which they need not.

#pragma adgen reverse in(x) out(y)
__global__ void warp_sum(const float* x, float* y) {
  __shared__ volatile float sums[64];
  const int t = threadIdx.x;
  sums[t] = x[t];
  __syncthreads();
  if (t < 32) {
    for (int distance = 32; distance > 0; distance /= 2) sums[t] += sums[t + distance];  // expect-error: volatile
  }
  if (t == 0) y[0] = sums[0];
}
