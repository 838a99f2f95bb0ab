#include <cublas_v2.h>

// y = w x, where w is stored by columns.
cublasStatus_t product(cublasHandle_t blas, const float* w, const float* x, float* y, int n) {
  const float one = 1, zero = 0;
  return cublasSgemv(blas, CUBLAS_OP_N, n, n, &one, w, n, x, 1, &zero, y, 1);
}

#pragma adgen adjoint of(product) in(w, x) out(y) size(y: n)
cublasStatus_t product_adjoint(cublasHandle_t blas, const float* w, float* d_w, const float* x, float* d_x,
                               [[maybe_unused]] float* y, const float* d_y, int n) {
  const float one = 1;
  const cublasStatus_t status = cublasSger(blas, n, n, &one, d_y, 1, x, 1, d_w, n);
  if (status != CUBLAS_STATUS_SUCCESS) return status;
  return cublasSgemv(blas, CUBLAS_OP_T, n, n, &one, w, n, d_y, 1, &one, d_x, 1);
}

// For the library's own function, whose factor is in host memory.
#pragma adgen adjoint of(cublasSscal_v2) inout(x)
cublasStatus_t scale_adjoint(cublasHandle_t blas, int n, const float* factor, [[maybe_unused]] float* x, float* d_x,
                             int stride) {
  return cublasSscal(blas, n, factor, d_x, stride);
}

__global__ void squash(const float* x, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = tanhf(x[threadIdx.x]);
}

// x -> (1 + step / 10) tanh(w x), so many times. Each step also scales `trace`, on which nothing depends.
#pragma adgen reverse in(w) inout(x) size(w: n * n, x: n, trace: n)
void recur(const float* w, float* x, float* trace, int n, int steps, cudaStream_t stream) {
  cublasHandle_t blas;
  cublasCreate(&blas);
  cublasSetStream(blas, stream);
  float* sums;
  cudaMallocAsync(&sums, n * sizeof(float), stream);
  for (int step = 0; step < steps; ++step) {
    product(blas, w, x, sums, n);
    squash<<<1, 32, 0, stream>>>(sums, x, n);
    const float factor = 1 + 0.1f * static_cast<float>(step);
    cublasSscal(blas, n, &factor, x, 1);
    cublasSscal(blas, n, &factor, trace, 1);
  }
  cudaFreeAsync(sums, stream);
  cublasDestroy(blas);
}
