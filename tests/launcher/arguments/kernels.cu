// The loop carries a value, so the adjoint needs a workspace.
#pragma adgen reverse in(x, bias, gain) out(y) overwrite(bias) size(x: n, bias: n, y: n, mask: n)
__global__ void iterate(const float* x, const float* bias, float gain, const float* mask, float* y, int n, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float value = x[i];
  for (int step = 0; step < steps; ++step) value += 0.01f * sinf(gain * value + (bias ? bias[(i + step) % n] : 0.0f));
  y[i] = value * mask[i];
}
