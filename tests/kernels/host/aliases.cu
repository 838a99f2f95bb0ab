// One buffer passed twice: in place, as slices, and under pointers that outlive their allocation's loop trip.
#include <cuda_runtime.h>

__global__ void product(const float* a, const float* b, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = sinf(a[i]) * b[i] + 0.5f;
}

__global__ void soften(const float* x, float* y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] = tanhf(x[i]);
}

#pragma adgen reverse inout(x) in(w) size(x: n, w: n)
#pragma adgen forward inout(x) in(w) size(x: n, w: n)
#pragma adgen check let(n = 21)
void in_place(float* x, const float* w, int n) {
  product<<<1, 32>>>(x, w, x, n);
  soften<<<2, 4>>>(x, x, n);
  product<<<1, 32>>>(x, x, x, n);
}

#pragma adgen reverse in(x) out(history) size(x: n, history: n * steps)
#pragma adgen forward in(x) out(history) size(x: n, history: n * steps)
#pragma adgen check let(n = 6, steps = 7)
void slices(const float* x, float* history, int n, int steps) {
  soften<<<1, 4>>>(x, history, n);
  for (int t = 1; t < steps; ++t) {
    product<<<1, 32>>>(history + (t - 1) * n, x, history + t * n, n);
    soften<<<1, 4>>>(history + t * n, &history[(t - 1) * n], n);
  }
}

#pragma adgen reverse in(x) out(y) optional(y) overwrite(x) size(x: n, y: n)
#pragma adgen forward in(x) out(y) optional(y) size(x: n, y: n)
#pragma adgen check let(n = 9, layers = 6)
void fresh_buffers(const float* x, float* y, int n, int layers) {
  const float* input = x;
  float* owned = nullptr;
  for (int layer = 0; layer < layers; ++layer) {
    float* output;
    cudaMalloc(&output, n * sizeof(float));
    product<<<1, 32>>>(input, x, output, n);
    if (owned) cudaFree(owned);
    input = owned = output;
  }
  cudaMemcpy(y, input, n * sizeof(float), cudaMemcpyDeviceToDevice);
  cudaFree(owned);
}

// The order in which threads take their slots must be the same whenever a step is run again.
__global__ void shuffle(int* next, int* order) { order[atomicAdd(next, 1)] = threadIdx.x; }
__global__ void gather(const float* x, const int* order, float* y) { y[threadIdx.x] = sinf(x[order[threadIdx.x]]); }
__global__ void scatter(const float* x, const int* order, float* y) { y[order[threadIdx.x]] = 2 * x[threadIdx.x]; }

// expect-output: launch_once
#pragma adgen reverse inout(x) scratch(sorted) size(x: 8, sorted: 8, order: 9)
#pragma adgen forward inout(x) scratch(sorted) size(x: 8, sorted: 8, order: 9)
#pragma adgen check
void sorted_steps(float* x, float* sorted, int* order) {
  for (int step = 0; step < 4; ++step) {
    cudaMemset(order + 8, 0, sizeof(int));
    shuffle<<<1, 8>>>(order + 8, order);
    gather<<<1, 8>>>(x, order, sorted);
    scatter<<<1, 8>>>(sorted, order, x);
  }
}
