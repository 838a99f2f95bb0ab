// Work that adgen can't list, and values that it can't repeat.
#include <chrono>

__global__ void square(const float* x, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
}

#pragma adgen reverse inout(x) size(x: n)
void replays(float* x, int n, cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, nullptr);  // expect-error: cudaGraphLaunch
  square<<<1, 32>>>(x, x, n);
}

#pragma adgen reverse inout(x) size(x: n)
void dispatches(float* x, int n, void (*kernel)(const float*, float*, int)) {
  kernel<<<1, 32>>>(x, x, n);  // expect-error: not supported
}

#pragma adgen reverse inout(x) size(x: n)
void runs_for_a_second(float* x, int n) {
  while (std::chrono::steady_clock::now().time_since_epoch().count() % 2)  // expect-error: depends on
    square<<<1, 32>>>(x, x, n);
}
