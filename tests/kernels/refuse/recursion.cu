// A recursive helper would need a tape of unknown depth.

__device__ float power(float base, int n) {
  if (n == 0) return 1.0f;
  return base * power(base, n - 1);  // expect-error: recursive
}

#pragma adgen reverse in(x) out(y)
__global__ void raise(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = power(x[i], n);
}
