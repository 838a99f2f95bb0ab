// Calls whose derivatives the user supplies. The library here is a few kernels that adgen is never shown.
#include <cuda_runtime.h>

__global__ void axpy_kernel(float a, const float* x, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

__global__ void dot_kernel(const float* x, const float* y, float* sum, int n) {
  for (int i = 0; i < n; ++i) *sum += x[i] * y[i];
}

__global__ void square_kernel(const float* x, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
}

void scaled_copy(float a, const float* x, float* y, int n) {
  cudaMemset(y, 0, n * sizeof(float));
  axpy_kernel<<<1, 32>>>(a, x, y, n);
}

#pragma adgen adjoint of(scaled_copy) in(a, x) out(y) size(y: n)
void scaled_copy_adjoint(float a, float* d_a, const float* x, float* d_x, [[maybe_unused]] float* y,
                         const float* d_y, int n) {
  axpy_kernel<<<1, 32>>>(a, d_y, d_x, n);
  dot_kernel<<<1, 1>>>(x, d_y, d_a, n);
}

#pragma adgen tangent of(scaled_copy) in(a, x) out(y) size(y: n)
void scaled_copy_tangent(float a, float d_a, const float* x, const float* d_x, float* y, float* d_y, int n) {
  scaled_copy(a, x, y, n);
  scaled_copy(a, d_x, d_y, n);
  axpy_kernel<<<1, 32>>>(d_a, x, d_y, n);
}

float dot(const float* x, const float* y, int n) {
  float *sum, result;
  cudaMalloc(&sum, sizeof(float));
  cudaMemset(sum, 0, sizeof(float));
  dot_kernel<<<1, 1>>>(x, y, sum, n);
  cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
  cudaFree(sum);
  return result;
}

#pragma adgen adjoint of(dot) in(x, y)
void dot_adjoint(const float* x, float* d_x, const float* y, float* d_y, int n, float d_result) {
  axpy_kernel<<<1, 32>>>(d_result, y, d_x, n);
  axpy_kernel<<<1, 32>>>(d_result, x, d_y, n);
}

#pragma adgen tangent of(dot) in(x, y)
void dot_tangent(const float* x, const float* d_x, const float* y, const float* d_y, int n, float& result,
                 float& d_result) {
  result = dot(x, y, n);
  d_result = dot(d_x, y, n) + dot(x, d_y, n);
}

// expect-output: scaled_copy_adjoint
// expect-output: dot_tangent
#pragma adgen reverse inout(x) in(w, gain) scratch(t) size(x: n, w: n, t: n)
#pragma adgen forward inout(x) in(w, gain) scratch(t) size(x: n, w: n, t: n)
#pragma adgen check let(n = 7, gain = 0.6f)
void iterate(float* x, const float* w, float* t, float gain, int n) {
  for (int step = 0; step < 3; ++step) {
    square_kernel<<<1, 32>>>(x, t, n);
    scaled_copy(gain + 0.2f * dot(t, w, n), t, x, n);
  }
}
