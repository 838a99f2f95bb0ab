// Numbers that come back from the device: to steer a loop, to scale a later launch, and as the result.
#include <cuda_runtime.h>

#include <cmath>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

static void check(cudaError_t status, const std::string& what) {
  if (status != cudaSuccess) throw std::runtime_error(what + ": " + cudaGetErrorString(status));
}

__global__ void relax(const float* from, const float* source, float* to, float* change, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  to[i] = 0.3f * tanhf(from[(i + 1) % n] + from[i]) + source[i];
  atomicAdd(change, (to[i] - from[i]) * (to[i] - from[i]));
}

#pragma adgen reverse in(source) inout(u) size(source: n, u: n)
#pragma adgen forward in(source) inout(u) size(source: n, u: n)
#pragma adgen check let(n = 20, tolerance = 0.01f)
int settle(float* u, const float* source, float tolerance, int n) {
  float *other = nullptr, *change = nullptr;
  check(cudaMalloc(&other, n * sizeof *other), "other");
  check(cudaMalloc(&change, sizeof *change), "change");
  float* buffers[2] = {u, other};
  int sweeps = 0;
  for (float residual = 1e9f; residual > tolerance; ++sweeps) {
    cudaMemset(change, 0, sizeof(float));
    relax<<<1, 32>>>(buffers[sweeps % 2], source, buffers[(sweeps + 1) % 2], change, n);
    check(cudaMemcpy(&residual, change, sizeof residual, cudaMemcpyDeviceToHost), "residual");
    residual = std::sqrt(residual);
    std::cout << "sweep " << sweeps << ": " << residual << std::endl;
  }
  if (sweeps % 2 == 1) cudaMemcpy(u, other, n * sizeof(float), cudaMemcpyDeviceToDevice);
  cudaFree(other);
  cudaFree(change);
  return sweeps;
}

template <class T>
__global__ void block_squares(const T* x, T* sums, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&sums[blockIdx.x], x[i] * x[i]);
}

template <class T>
__global__ void scale(T* x, T factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}

template <class T>
static T norm_of(const T* x, int n) {
  const int blocks = (n + 15) / 16;
  T* sums;
  cudaMallocAsync(&sums, blocks * sizeof(T), 0);
  cudaMemsetAsync(sums, 0, blocks * sizeof(T));
  block_squares<<<blocks, 16>>>(x, sums, n);
  std::vector<T> partial(blocks);
  cudaMemcpy(partial.data(), sums, partial.size() * sizeof(T), cudaMemcpyDeviceToHost);
  cudaFreeAsync(sums, 0);
  T total = 0;
  for (T part : partial) total += part;
  return std::sqrt(total);
}

#pragma adgen reverse inout(x) in(length) out(last) size(x: n) instantiate(<float>)
#pragma adgen forward inout(x) in(length) out(last) size(x: n) instantiate(<float>)
#pragma adgen check let(n = 40, length = 3)
template <class T>
T approach(T* x, T length, int n, T& last) {
  T product = 1;
  for (int round = 0; round < 3; ++round) {
    last = norm_of(x, n);
    product *= last;
    scale<<<2, 32>>>(x, std::pow(length / last, T(0.5)), n);
  }
  return std::log(product) * length;
}

// The only read of the old gain is a launch's argument, and that alone makes it `inout`.
__global__ void amplify_once(float* y, float gain) { y[threadIdx.x] *= gain; }

#pragma adgen reverse size(y: 4, gain: 1)
#pragma adgen check
void spend_gain(float* y, float* gain) {
  amplify_once<<<1, 4>>>(y, gain[0]);
  cudaDeviceSynchronize();
  gain[0] = 2;
}
