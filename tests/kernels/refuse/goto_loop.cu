// A loop made with goto has no structure to reverse.

#pragma adgen reverse in(x) out(y)
__global__ void halve(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  again:  // expect-error: goto
  v *= 0.5f;
  if (v > 1.0f) goto again;
  y[i] = v;
}
