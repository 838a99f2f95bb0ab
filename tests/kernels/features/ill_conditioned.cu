// Rounding the sine's argument to float moves the gradient by more than the usual tolerance.

#pragma adgen reverse in(x) out(y) size(x: 16, y: 16)
#pragma adgen check grid(1) block(16) fill(x: random(1, 2))
__global__ void ill_conditioned(const float* x, float* y) {
  const float a = x[threadIdx.x];
  y[threadIdx.x] = 1000.0f + 0.01f * sinf(2100.0f * a * a);
}
