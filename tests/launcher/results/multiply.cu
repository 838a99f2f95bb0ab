#pragma adgen reverse in(a, b, gain) out(y) size(a: n, b: n, y: n)
#pragma adgen reverse in(a, b, gain) out(y) size(a: n, b: n, y: n) overwrite(a) name(multiply_overwrite)
#pragma adgen reverse in(a, b, gain) out(y) size(a: n, b: n, y: n) optional(b, gain, y) name(multiply_optional)
__global__ void multiply(const float* a, const float* b, float gain, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = gain * a[i] * b[i];
}
