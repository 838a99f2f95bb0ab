// Copies in every direction, fills, device variables, and host code that works on arrays of its own.
#include <cuda_runtime.h>

#include <cmath>
#include <cstdlib>
#include <cstring>

__constant__ float taps[3];
__device__ float offset;

__global__ void filter(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= 1 && i < n - 1) y[i] = sinf(taps[0] * x[i - 1] + taps[1] * x[i] + taps[2] * x[i + 1]) + offset;
}

// The arrays are the host's, and the taps change between launches.
#pragma adgen reverse in(x, width) out(y) size(x: n, y: n)
#pragma adgen forward in(x, width) out(y) size(x: n, y: n)
#pragma adgen check let(n = 20, width = 0.8f)
cudaError_t smooth(const float* x, float* y, float width, int n) {
  float *a = nullptr, *b = nullptr;
  const size_t bytes = n * sizeof(float);
  cudaError_t status = cudaSetDevice(0);
  if (status != cudaSuccess) goto done;
  if (n < 3) return cudaErrorInvalidValue;
  status = cudaMalloc(&a, bytes);
  if (status != cudaSuccess) goto done;
  status = cudaMalloc(&b, bytes);
  if (status != cudaSuccess) goto done;
  cudaMemcpy(a, x, bytes, cudaMemcpyHostToDevice);
  for (int pass = 1; pass <= 3; ++pass) {
    float weights[3];
    for (int k = 0; k < 3; ++k) weights[k] = expf(-(k - 1) * (k - 1) / (width * pass));
    const float shift = 0.1f * width;
    cudaMemcpyToSymbol(taps, weights, sizeof weights);
    cudaMemcpyToSymbol(offset, &shift, sizeof shift);
    cudaMemset(b, 0, bytes);
    filter<<<1, 32>>>(a, b, n);
    cudaMemcpy(a + 1, b + 1, bytes - 2 * sizeof(float), cudaMemcpyDeviceToDevice);
  }
  status = cudaMemcpy(y, a, bytes, cudaMemcpyDeviceToHost);
done:
  cudaFree(a);
  cudaFree(b);
  return status;
}

#pragma adgen reverse in(x, taps) out(y) size(x: n, y: n)
#pragma adgen forward in(x, taps) out(y) size(x: n, y: n)
#pragma adgen check let(n = 12, offset = 0.5f)
void through_the_host(const float* x, float* y, int n) {
  float* staged = static_cast<float*>(malloc(n * sizeof(float)));
  double* squares = new double[n];
  float *pinned, *managed;
  cudaMallocHost(&pinned, n * sizeof(float));
  cudaMallocManaged(&managed, n * sizeof(float));
  cudaMemcpy(staged, x, n * sizeof(float), cudaMemcpyDefault);
  for (int i = 0; i < n; ++i) squares[i] = staged[i] * staged[n - 1 - i];
  memset(staged, 0, 2 * sizeof(float));
  for (int i = 0; i < n; ++i) pinned[i] = static_cast<float>(squares[i]) + staged[i];
  cudaMemcpy(managed, pinned, n * sizeof(float), cudaMemcpyDefault);
  float middle;
  cudaMemcpyFromSymbol(&middle, taps, sizeof middle, sizeof(float));
  managed[3] *= middle;
  filter<<<1, 32>>>(managed, y, n);
  cudaDeviceSynchronize();
  free(staged);
  delete[] squares;
  cudaFreeHost(pinned);
  cudaFree(managed);
}

struct Particle {
  float position;
  int kind;
  double mass;
};

__global__ void drift(Particle* particles) {
  Particle& own = particles[threadIdx.x];
  own.position += static_cast<float>(own.mass * own.mass) * own.position * (1 + own.kind);
}

#pragma adgen reverse inout(particles) size(particles: n)
#pragma adgen forward inout(particles) size(particles: n)
#pragma adgen check let(n = 5) fill(particles.kind: index() % 2)
void of_structs(Particle* particles, int n) {
  Particle* copy;
  cudaMalloc(&copy, n * sizeof *copy);
  cudaMemcpy(copy, particles, n * sizeof *copy, cudaMemcpyDefault);
  drift<<<1, n>>>(copy);
  cudaMemcpy(particles, copy + 1, (n - 1) * sizeof *copy, cudaMemcpyDefault);
  cudaFree(copy);
}

__global__ void cube(float* rows, size_t pitch) {
  float& own = reinterpret_cast<float*>(reinterpret_cast<char*>(rows) + blockIdx.x * pitch)[threadIdx.x];
  own *= own * own;
}

#pragma adgen reverse inout(x) size(x: rows * 3)
#pragma adgen forward inout(x) size(x: rows * 3)
#pragma adgen check let(rows = 2)
void in_rows(float* x, int rows) {
  float* padded;
  size_t pitch;
  const size_t width = 3 * sizeof(float);
  cudaMallocPitch(&padded, &pitch, width, rows);
  cudaMemcpy2D(padded, pitch, x, width, width, rows, cudaMemcpyDefault);
  cube<<<rows, 3>>>(padded, pitch);
  cudaMemcpy2D(x, width, padded, pitch, width, rows, cudaMemcpyDefault);
  cudaFree(padded);
}
