// Time steps over buffers that take turns, with the error checks, timers and logging that such code has.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

#define CHECK(call)                                                                   \
  do {                                                                                \
    const cudaError_t status = (call);                                                \
    if (status != cudaSuccess) {                                                      \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status)); \
      exit(1);                                                                        \
    }                                                                                 \
  } while (0)

__global__ void leap(const float* before, const float* now, const float* speed, float* next, float dt, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 1 || i >= n - 1) return;
  next[i] = 2 * now[i] - before[i] + dt * dt * speed[i] * (now[i - 1] - 2 * sinf(now[i]) + now[i + 1]);
}

__global__ void listen(const float* field, float* sample, int where) { *sample = field[where]; }

#pragma adgen reverse in(start, speed, duration) out(trace) size(start: n, speed: n, trace: steps)
#pragma adgen forward in(start, speed, duration) out(trace) size(start: n, speed: n, trace: steps)
#pragma adgen check let(n = 40, steps = 30, duration = 9.0f) fill(speed: random(0.5, 1))
#pragma adgen check let(n = 5, steps = 1, duration = 0.5f)
#pragma adgen check let(n = 5, steps = 0, duration = 0.5f)
void simulate(const float* start, const float* speed, float* trace, float duration, int n, int steps) {
  const auto began = std::chrono::steady_clock::now();
  cudaEvent_t first, last;
  CHECK(cudaEventCreate(&first));
  CHECK(cudaEventCreate(&last));
  const size_t bytes = n * sizeof(float);
  float *before, *now, *next;
  CHECK(cudaMalloc(&before, bytes));
  CHECK(cudaMalloc((void**)&now, bytes));
  CHECK(cudaMalloc(&next, bytes));
  CHECK(cudaMemcpy(before, start, bytes, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemcpy(now, start, bytes, cudaMemcpyDeviceToDevice));
  CHECK(cudaMemset(next, 0, bytes));

  const float dt = duration / steps;
  CHECK(cudaEventRecord(first));
  for (int step = 0; step < steps; ++step) {
    leap<<<(n + 31) / 32, 32>>>(before, now, speed, next, dt, n);
    CHECK(cudaGetLastError());
    listen<<<1, 1>>>(next, trace + step, n / 2);
    std::swap(before, now);
    std::swap(now, next);
    if (step % 10 == 0) printf("step %d of %d, dt %g\n", step, steps, dt);
  }
  CHECK(cudaEventRecord(last));
  CHECK(cudaEventSynchronize(last));
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, first, last));
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - began;
  printf("%g ms on the device, %g s in all\n", milliseconds, wall.count());

  for (float* buffer : {before, now, next}) CHECK(cudaFree(buffer));
  CHECK(cudaEventDestroy(first));
  CHECK(cudaEventDestroy(last));
}
