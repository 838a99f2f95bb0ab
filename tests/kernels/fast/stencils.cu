// Scatters that become gathers, at the edges of their ranges.

// expect-output: forward_difference_grad_box_kernel
#pragma adgen reverse in(x) out(y) size(x: n, y: n) overwrite(x)
#pragma adgen check grid(2) block(32) let(n = 50)
#pragma adgen check grid(1) block(32) let(n = 50)
#pragma adgen check grid(1) block(32) let(n = 1)
__global__ void forward_difference(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n - 1) y[i] = sinf(x[i + 1] - x[i]);
}

// With n = 1 the range's end would be negative, which an unsigned number can't be.
#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(2) block(32) let(n = 50)
#pragma adgen check grid(1) block(32) let(n = 1)
__global__ void unsigned_taps(const float* x, float* y, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i + 2 < n) y[i] = x[i] * x[i + 1] - x[i + 2];
}

#pragma adgen reverse in(x, weight) out(y) size(x: n, weight: n, y: n) optional(x)
#pragma adgen check grid(2) block(32) let(n = 50)
#pragma adgen check grid(1) block(32) let(n = 2)
__global__ void optional_wrapped(const float* x, const float* weight, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = weight[i] * x[(i + n - 1) % n] * x[(i + 1) % n] + x[n - 1 - i];
}

// expect-output: gated_grad_box_kernel
#pragma adgen reverse in(x, gate) out(y) size(x: n, gate: n, y: n)
#pragma adgen check grid(3) block(32) let(n = 70)
#pragma adgen check grid(3) block(32) let(n = 70) alias(x, gate)
__global__ void gated(const float* x, const float* gate, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * tanhf(gate[i]);
}
