// One kernel for each way that adgen derives, all right for more than 2^31 elements.
#pragma adgen reverse in(x) out(y) overwrite(x) size(x: rows * cols, y: rows * cols)
__global__ void by_rows(const float* x, float* y, int rows, int cols) {
  for (int col = threadIdx.x; col < cols; col += blockDim.x) {
    const size_t at = static_cast<size_t>(blockIdx.x) * cols + col;
    if (static_cast<int>(blockIdx.x) < rows) y[at] = sinf(x[at]);
  }
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
__global__ void by_unsigned(const float* x, float* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = sinf(x[i]);
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
__global__ void by_strides(const float* x, float* y, size_t n) {
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < n; i += size_t{gridDim.x} * blockDim.x)
    y[i] = sinf(x[i]);
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
__global__ void neighbours(const float* x, float* y, long long n) {
  const long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i + 1 < n) y[i] = x[i] * x[i + 1];
}

// Nothing proves that one thread stores each element, so seeds are claimed.
#pragma adgen reverse in(x) out(y) size(x: n, y: n)
__global__ void shuffled(const float* x, float* y, size_t n) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i < n) y[i ^ 5] = sinf(x[i]);
}

// It reads what another thread stored, so the adjoint needs a copy of the array.
#pragma adgen reverse inout(x) size(x: rows * cols)
__global__ void in_place(float* x, int rows, int cols) {
  float* const row = x + static_cast<size_t>(blockIdx.x) * cols;
  if (static_cast<int>(blockIdx.x) >= rows) return;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) row[col] = sinf(row[col]);
  __syncthreads();
  for (int col = threadIdx.x; col < cols; col += blockDim.x) row[cols - 1 - col] = sinf(row[cols - 1 - col]);
}

#pragma adgen reverse in(x) out(y) size(x: rows * cols, y: rows)
__global__ void row_squares(const float* x, float* y, int rows, int cols) {
  float total = 0;
  for (int col = threadIdx.x; col < cols; col += 32) {
    const float value = x[static_cast<size_t>(blockIdx.x) * cols + col];
    total += value * value;
  }
  for (int distance = 16; distance > 0; distance /= 2) total += __shfl_down_sync(0xffffffffu, total, distance);
  if (threadIdx.x == 0 && static_cast<int>(blockIdx.x) < rows) y[blockIdx.x] = total;
}

#pragma adgen reverse in(x) out(y) size(x: rows * cols, weights: cols * outputs, y: rows * outputs)
__global__ void project(const float* x, const float* weights, float* y, int rows, int cols, int outputs) {
  const size_t row = blockIdx.x * size_t{blockDim.y} + threadIdx.y;
  const int output = blockIdx.y * blockDim.x + threadIdx.x;
  if (row >= static_cast<size_t>(rows) || output >= outputs) return;
  float total = 0;
  for (int col = 0; col < cols; ++col) total += x[row * cols + col] * weights[col * outputs + output];
  y[row * outputs + output] = total;
}

// It stores at each step, so no Jacobian can stand in for its tape.
#pragma adgen reverse in(x) out(y) size(x: n, y: n * 16)
__global__ void drift(const double* x, double* y, int n, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double value = x[i];
  for (int step = 0; step < steps; ++step) {
    value += (1 - value * value) / steps;
    if (step >= steps - 16) y[(steps - 1 - step) * n + i] = value;
  }
}
