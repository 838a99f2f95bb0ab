// Rounding the sine's argument to float moves the gradient by more than the usual tolerance.

#pragma adgen reverse in(x) out(y) size(x: 16, y: 16)
#pragma adgen check grid(1) block(16) fill(x: random(1, 2))
__global__ void ill_conditioned(const float* x, float* y) {
  const float a = x[threadIdx.x];
  y[threadIdx.x] = 1000.0f + 0.01f * sinf(2100.0f * a * a);
}

// The gradient for the old value is far too small for a difference to show.
#pragma adgen reverse inout(z) size(z: 4)
#pragma adgen check grid(1) block(4)
__global__ void forgets_its_start(double* z) {
  for (int k = 0; k < 60; ++k) z[threadIdx.x] = 1 + 0.1 * sin(z[threadIdx.x]);
}

// The gain is exactly a float, which must not make the cast look like a jump.
#pragma adgen reverse in(gain) out(y) size(y: 4)
#pragma adgen check grid(1) block(4) let(gain = 0.75)
__global__ void narrows_a_round_number(double gain, float* y) { y[threadIdx.x] = sinf((float)gain * (threadIdx.x + 1)); }

// When only the depth is stepped, the product is x again, exactly or nearly.
#pragma adgen reverse in(x, depth) out(y) size(x: 32, depth: 32, y: 32)
#pragma adgen check grid(1) block(32) fill(depth: random(1, 4))
__global__ void cancelled(const float* x, const float* depth, float* y) {
  const float z = depth[threadIdx.x];
  y[threadIdx.x] = sinf(z * (x[threadIdx.x] * (1 / z)) * 1.1f) / z;
}
