// Outputs that spare the adjoint a loop, and outputs that only look as if they could.

// expect-output: y_i = y[i];  // saved by the forward kernel
#pragma adgen reverse in(x, w) out(y) saved(y) size(x: k, w: n * k, y: n)
#pragma adgen check grid(2) block(32) let(n = 50, k = 7)
#pragma adgen check grid(2, 2) block(32) let(n = 50, k = 7)
__global__ void radial_layer(const float* x, const float* w, float* y, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float distance = 0;
  for (int j = 0; j < k; ++j) distance += (x[j] - w[i * k + j]) * (x[j] - w[i * k + j]);
  y[i] = expf(-0.1f * distance);
}

// The sum before the activation is a side output, stored after its last use.
// expect-output: = before[row * n + col];  // saved by the forward kernel
#pragma adgen reverse in(x, w, bias) out(y) saved(before) size(x: m * k, w: k * n, bias: n, y: m * n, before: m * n)
#pragma adgen check grid(3, 3) block(16, 16) let(m = 34, n = 35, k = 33) fill(w: random(-0.2, 0.2))
#pragma adgen check grid(1, 1) block(16, 16) let(m = 3, n = 5, k = 4)
__global__ void dense_silu(const float* x, const float* w, const float* bias, float* y, float* before, int m, int n,
                           int k) {
  int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = bias[col];
  for (int i = 0; i < k; ++i) sum += x[row * k + i] * w[i * n + col];
  float gate = 1 / (1 + expf(-sum));
  y[row * n + col] = sum * gate;
  before[row * n + col] = sum;
}

// expect-output: = mean[row];  // saved by the forward kernel
#pragma adgen reverse in(x) out(y) saved(mean, rstd) size(x: n * c, y: n * c, mean: n, rstd: n)
#pragma adgen check grid(2) block(32) let(n = 40, c = 9)
__global__ void standardize(const double* x, double* y, double* mean, double* rstd, int n, int c) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  double m = 0, v = 0;
  for (int j = 0; j < c; ++j) m += x[row * c + j];
  m /= c;
  for (int j = 0; j < c; ++j) v += (x[row * c + j] - m) * (x[row * c + j] - m);
  double s = rsqrt(v / c + 1e-5);
  for (int j = 0; j < c; ++j) y[row * c + j] = (x[row * c + j] - m) * s;
  mean[row] = m;
  rstd[row] = s;
}

// expect-output: = states[t * n + i];  // saved by the forward kernel
#pragma adgen reverse in(x, w) out(states) saved(states) size(x: steps * k, w: n * k, states: steps * n)
#pragma adgen check grid(1) block(32) let(n = 20, k = 5, steps = 40) fill(w: random(-0.3, 0.3))
__global__ void recurrent_unit(const double* x, const double* w, double* states, int n, int k, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double h = 0;
  for (int t = 0; t < steps; ++t) {
    double z = 0.5 * h;
    for (int j = 0; j < k; ++j) z += w[i * k + j] * x[t * k + j];
    h = tanh(z);
    states[t * n + i] = h;
  }
}

// Only the last trip's sum is left in the array.
#pragma adgen reverse in(x) out(y) saved(last) size(x: n * k, y: n * k, last: n)
#pragma adgen check grid(1) block(32) let(n = 20, k = 5)
__global__ void stored_again(const double* x, double* y, double* last, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  for (int t = 0; t < k; ++t) {
    double sum = 0;
    for (int j = 0; j <= t; ++j) sum += x[i * k + j];
    last[i] = sum;
    y[i * k + t] = sin(sum);
  }
}

// The variable moves on after it is stored, and only some threads store it.
#pragma adgen reverse in(x) out(y) saved(early, even) size(x: n * k, y: n, early: n, even: n)
#pragma adgen check grid(1) block(32) let(n = 20, k = 5)
__global__ void changed_after(const double* x, double* y, double* early, double* even, int n, int k) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double sum = 0, squares = 0;
  for (int j = 0; j < k; ++j) sum += x[i * k + j];
  early[i] = sum;
  sum *= sum;
  for (int j = 0; j < k; ++j) squares += x[i * k + j] * x[i * k + j];
  if (i % 2 == 0) even[i] = squares;
  y[i] = sin(sum) * cos(squares);
}
