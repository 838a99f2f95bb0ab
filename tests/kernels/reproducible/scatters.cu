// Each adjoint here adds to elements that threads share. `adgen check` runs the threads in two orders, and compares bits.
// adgen-flags: --reproducible
// expect-output: adgen::sums_for<double>
// expect-output: adgen::sums_for_previous<float>
// expect-output: adgen::lanes_alike
// expect-output: adgen::can_form_ring
// expect-output: adgen::ReproducibleProduct<float>
// expect-output: adgen::atomic_add_pack
#include <cuda_fp16.h>

struct Node {
  int label;
  float weight;
  double bias;
  float shift[2];
};

#pragma adgen reverse in(nodes, gain) out(y) optional(gain) size(nodes: 5, ids: n, y: n)
#pragma adgen check grid(3) block(48) let(n = 131, gain = 1.5f) fill(ids: random(0, 5))
__global__ void lookup(const Node* nodes, const int* ids, float gain, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const Node& node = nodes[ids[i]];
  y[i] = gain * node.weight * sinf(node.shift[i % 2] + i) + static_cast<float>(node.bias * node.bias);
}

#pragma adgen reverse in(table) out(y) size(table: 4, ids: 96, y: 96)
#pragma adgen check grid(2) block(48) fill(ids: random(0, 4))
__global__ void narrow_lookup(const __half* table, const int* ids, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = sinf(__half2float(table[ids[i]]) * (1 + i % 3));
}

// The adjoint of `state` is added to by several threads, taken by one, and returned.
#pragma adgen reverse inout(state) size(state: 40, ids: 40)
#pragma adgen check grid(1) block(40) fill(ids: random(0, 7))
__global__ void mix_in_place(float* state, const int* ids) {
  for (int round = 0; round < 2; ++round) {
    const float mixed = state[threadIdx.x] + sinf(state[ids[threadIdx.x]]);
    __syncthreads();
    state[ids[0] == 99 ? 0 : threadIdx.x] = mixed;
    __syncthreads();
  }
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(2) block(64) shared(64 * sizeof(float)) let(n = 100)
__global__ void all_pairs(const float* x, float* y, int n) {
  extern __shared__ float tile[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float own = i < n ? x[i] : 0;
  float sum = 0;
  for (int start = 0; start < n; start += blockDim.x) {
    if (start + threadIdx.x < n) tile[threadIdx.x] = x[start + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < min(static_cast<int>(blockDim.x), n - start); ++k) sum += sinf(own - tile[k]);
    __syncthreads();
  }
  if (i < n) y[i] = sum;
}

#pragma adgen reverse in(x, w) out(y) size(x: n, w: 40, y: n)
#pragma adgen check grid(2) block(80) let(n = 150)
__global__ void divergent_lanes(const float* x, const float* w, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  if (i % 3 != 0)
    for (int k = 0; k < 35 + i % 5; ++k) sum += sinf(w[k] * x[i]);
  else
    for (int k = 0; k < 1 + i % 2; ++k)
      for (int j = 0; j < 37; ++j) sum += cosf(w[j] + k * x[i]);
  y[i] = sum;
}

// The batches share `w`, and in the second case both factors are one array.
#pragma adgen reverse in(x, w) out(y) size(x: batches * n * n, w: batches * n * n, y: batches * n * n)
#pragma adgen check grid(1, 1, 3) block(6, 6) let(n = 6, batches = 3)
#pragma adgen check grid(1, 1, 3) block(6, 6) let(n = 6, batches = 3) alias(x, w)
__global__ void batched_layer(const float* x, const float* w, float* y, int n, int batches) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= n || column >= n || blockIdx.z >= batches) return;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += x[(blockIdx.z * n + row) * n + k] * w[k * n + column];
  y[(blockIdx.z * n + row) * n + column] = tanhf(sum);
}

#pragma adgen reverse in(x, bias) out(y) size(x: rows * columns, bias: columns, y: rows * columns)
#pragma adgen check grid(1, 9) block(16) let(rows = 9, columns = 16)
__global__ void add_bias(const float* x, const float* bias, float* y, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
  if (column < columns && row < rows) y[row * columns + column] = sinf(x[row * columns + column] + bias[column]);
}

// The sum varies from run to run, and no derivative depends on it.
__global__ void add_squares(const float* x, float* total, int n) {
  if (threadIdx.x < n) atomicAdd(total, x[threadIdx.x] * x[threadIdx.x]);
}

#pragma adgen reverse in(x) size(x: n)
#pragma adgen check let(n = 20)
float mean_square(const float* x, int n) {
  float *total = nullptr, result = 0;
  int device = 0;
  cudaGetDevice(&device);
  cudaMalloc(&total, sizeof(float));
  cudaMemset(total, 0, sizeof(float));
  add_squares<<<1, 32>>>(x, total, n);
  cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(total);
  return result / n;
}

// Each launch reads before the pointer that it is given, or might.
__global__ void neighbours(const float* row, const int* ids, float* y) {
  y[threadIdx.x] = row[static_cast<int>(threadIdx.x) - 1] * row[threadIdx.x + 1] + ids[0];
}
__global__ void pick(const float* row, const int* ids, float* y) { y[threadIdx.x] *= sinf(row[ids[threadIdx.x]]); }

#pragma adgen reverse in(x) out(y) size(x: 32, ids: 16, y: 16)
#pragma adgen check fill(ids: random(0, 4))
void inside_an_array(const float* x, const int* ids, float* y) {
  neighbours<<<1, 16>>>(x + 1, ids, y);
  pick<<<1, 16>>>(x + 16, ids, y);
}
