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

// Every point also reads one element, whose sum over the blocks must not meet an assignment to it.
#pragma adgen reverse in(u) out(next) overwrite(u) size(u: n, next: n)
#pragma adgen check grid(10) block(32) let(n = 300)
__global__ void edge_read_by_all(const float* u, float* next, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  if (x >= 1 && x < n - 1) next[x] = u[x - 1] - 2 * u[x] + u[x + 1] + 0.7f * u[0];
}
