#pragma adgen forward in(x, gain) out(y) size(x: n, y: n)
__global__ void grow(const float* x, float gain, float* y, int* stored, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || i % 2 == 1) return;
  y[i] = gain * x[i] * x[i];
  atomicAdd(stored, 1);
}

// Each term has a zero times an infinity in its tangent, at x = 200, and none depends on x there.
#pragma adgen forward in(x, gain) out(y)
__global__ void flat(const float* x, float gain, float* y) {
  const float masked = x[0] > 0 ? -INFINITY : x[0];
  y[0] = 1 / (1 + expf(x[0])) + acosf(fminf(x[0], 1)) + expf(gain * masked) + powf(fmaxf(-x[0], 0), 0.5f);
}
