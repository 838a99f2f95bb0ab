#include <cuda_runtime.h>

#include <cstdlib>
#include <utility>

__global__ void bend(const float* x, float* y, float gain, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = gain * sinf(x[i]);
}

// Step `broken` has a block that no GPU can launch, and `spare` is an allocation that the function may not get.
#pragma adgen reverse inout(x) in(gain) size(x: n)
#pragma adgen forward inout(x) in(gain) size(x: n)
void iterate(float* x, float gain, int n, int steps, int broken, size_t spare, cudaStream_t stream) {
  if (steps < 0) exit(1);
  float *now = x, *next, *other;
  cudaMallocAsync(&next, n * sizeof(float), stream);
  cudaMallocAsync(&other, spare, stream);
  float* const owned = next;
  for (int step = 0; step < steps; ++step) {
    bend<<<(n + 63) / 64, step == broken ? 2048 : 64, 0, stream>>>(now, next, gain, n);
    std::swap(now, next);
  }
  if (now != x) cudaMemcpyAsync(x, now, n * sizeof(float), cudaMemcpyDeviceToDevice, stream);
  cudaFreeAsync(owned, stream);
  cudaFreeAsync(other, stream);
}

__global__ void diffuse(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = 0.5f * (x[i] + x[(i + 1) % n]);
}

#pragma adgen reverse inout(x) scratch(t) size(x: n, t: n)
void linear(float* x, float* t, int n, int steps) {
  for (int step = 0; step < steps; ++step) {
    diffuse<<<(n + 63) / 64, 64>>>(x, t, n);
    diffuse<<<(n + 63) / 64, 64>>>(t, x, n);
  }
}

// The supplied adjoint keeps adgen from looking into it, so that it can count its own calls.
int steps_run = 0;
void counted_step(float* x, int n) {
  ++steps_run;
  bend<<<(n + 63) / 64, 64>>>(x, x, 1, n);
}

__global__ void bend_back(const float* x, float* d_x, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) d_x[i] *= cosf(x[i]);
}

#pragma adgen adjoint of(counted_step) inout(x)
void counted_step_adjoint(float* x, float* d_x, int n) { bend_back<<<(n + 63) / 64, 64>>>(x, d_x, n); }

#pragma adgen reverse inout(x) size(x: n)
void counted(float* x, int n, int steps) {
  for (int step = 0; step < steps; ++step) counted_step(x, n);
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen forward in(x) out(y) size(x: n, y: n)
float from_the_host(const float* x, float* y, int n) {
  float* work;
  cudaMalloc(&work, n * sizeof(float));
  cudaMemcpy(work, x, n * sizeof(float), cudaMemcpyHostToDevice);
  bend<<<(n + 63) / 64, 64>>>(work, work, 2, n);
  cudaMemcpy(y, work, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(work);
  return y[0] * x[1];
}

__global__ void spread(const float* x, float* y, int n) {
  if (threadIdx.x >= n) return;
  y[threadIdx.x] = 1;
  y[threadIdx.x] += x[threadIdx.x];
}

#pragma adgen reverse inout(x) size(x: 2 * n)
void overlapping(float* x, int n, int shift) { spread<<<1, 64>>>(x + shift, x, n); }

#pragma adgen reverse inout(x) size(x: n, gain: 1)
void between_events(float* x, const float* gain, int n, cudaEvent_t ready, cudaEvent_t done) {
  float on_host;
  cudaStreamWaitEvent(nullptr, ready);
  cudaMemcpyAsync(&on_host, gain, sizeof on_host, cudaMemcpyDefault);
  cudaStreamSynchronize(nullptr);
  bend<<<1, n>>>(x, x, on_host, n);
  cudaEventRecord(done);
}

#pragma adgen reverse inout(x) size(x: n)
void uploads(float* x, int n, cudaStream_t stream) {
  const float first[] = {0.5f, 0.25f};
  cudaMemcpyAsync(x, first, sizeof first, cudaMemcpyHostToDevice, stream);
  bend<<<1, n, 0, stream>>>(x, x, 1, n);
}

#pragma adgen reverse inout(x) size(x: n)
void draws(float* x, int n, bool seeds) {
  if (seeds) srand(1);
  bend<<<1, n>>>(x, x, static_cast<float>(rand() % 5), n);
}

#pragma adgen reverse inout(x) size(x: n)
void after_everything(float* x, int n) {
  cudaDeviceSynchronize();
  bend<<<1, n>>>(x, x, 1, n);
}

#pragma adgen reverse inout(x) size(x: n)
void after_polling(float* x, int n, cudaEvent_t ready) {
  while (cudaEventQuery(ready) == cudaErrorNotReady) {
  }
  bend<<<1, n>>>(x, x, 1, n);
}

#pragma adgen reverse inout(x) size(x: n)
void with_less_shared_memory(float* x, int n) {
  for (int kilobytes = 60; kilobytes >= 50; kilobytes -= 10) {
    cudaFuncSetAttribute(bend, cudaFuncAttributeMaxDynamicSharedMemorySize, kilobytes << 10);
    bend<<<1, n, kilobytes << 10>>>(x, x, 1, n);
  }
}
