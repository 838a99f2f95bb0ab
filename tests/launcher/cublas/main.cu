// A host function that calls cuBLAS, with supplied adjoints.
#include <cublas_v2.h>

#include "functions.grad.h"
#include "harness.h"

#ifndef __NVCC__
// The CPU executor has no cuBLAS.
namespace {
int handles = 0;

__global__ void add_products(int rows, int columns, int depth, float factor, const float* a, int a_row, int a_depth,
                             const float* b, float kept, float* c) {
  for (int i = 0; i < rows * columns; ++i) {
    float total = 0;
    for (int k = 0; k < depth; ++k) total += a[i % rows * a_row + k * a_depth] * b[i / rows * depth + k];
    c[i] = factor * total + (kept == 0 ? 0 : kept * c[i]);
  }
}
}  // namespace

cublasStatus_t cublasCreate(cublasHandle_t*) { return ++handles, CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasDestroy(cublasHandle_t) { return --handles, CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) { return CUBLAS_STATUS_SUCCESS; }

cublasStatus_t cublasSscal(cublasHandle_t, int n, const float* factor, float* x, int) {
  add_products<<<1, 1>>>(n, 1, 0, 0, nullptr, 0, 0, nullptr, *factor, x);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSger(cublasHandle_t, int rows, int columns, const float* factor, const float* x, int,
                          const float* y, int, float* a, int) {
  add_products<<<1, 1>>>(rows, columns, 1, *factor, x, 1, 0, y, 1, a);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemv(cublasHandle_t, cublasOperation_t how, int n, int, const float* factor, const float* a, int,
                           const float* x, int, const float* kept, float* y, int) {
  add_products<<<1, 1>>>(n, 1, n, *factor, a, how == CUBLAS_OP_N ? 1 : n, how == CUBLAS_OP_N ? n : 1, x, *kept, y);
  return CUBLAS_STATUS_SUCCESS;
}
#endif

namespace {

constexpr int kCount = 5, kSteps = 6;

// The seeds times the results. `inputs` holds w, and then x.
double objective(const std::vector<double>& inputs, const Array<>& seeds) {
  std::vector<double> x(inputs.end() - kCount, inputs.end()), next(kCount);
  for (int step = 0; step < kSteps; ++step, x = next)
    for (int i = 0; i < kCount; ++i)
      next[i] = (1 + 0.1 * step) * std::tanh(sum(kCount, [&](int j) { return inputs[j * kCount + i] * x[j]; }));
  return sum(kCount, [&](int i) { return seeds.first(i) * x[i]; });
}

void require_gradient(cudaStream_t own, cudaStream_t given, bool is_tight) {
  Array<> w(kCount * kCount, 0), d_w(kCount * kCount, 1), x(kCount, 2), d_x(kCount, 3), trace(kCount, 4);
  adgen::Context context(own);
  if (is_tight)
    context.workspace_bytes = recur_grad_workspace({own, nullptr, 1}, w, d_w, x, d_x, trace, kCount, kSteps, given);
  REQUIRE(recur_grad(context, w, d_w, x, d_x, trace, kCount, kSteps, given) == cudaSuccess);

  const auto slope = [&](int position) {
    std::vector<double> inputs;
    for (int i = 0; i < kCount * kCount; ++i) inputs.push_back(w.first(i));
    for (int i = 0; i < kCount; ++i) inputs.push_back(x.first(i));
    inputs[position] += 1e-6;
    const double above = objective(inputs, d_x);
    inputs[position] -= 2e-6;
    return (above - objective(inputs, d_x)) / 2e-6;
  };
  REQUIRE(d_w.gained(slope));
  REQUIRE(d_x.holds([&](int i) { return slope(kCount * kCount + i); }));
  REQUIRE(unchanged(w, x, trace));
}

}  // namespace

int main() {
  cudaStream_t own, given;
  REQUIRE(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaStreamCreateWithFlags(&given, cudaStreamNonBlocking) == cudaSuccess);
  for (const bool is_tight : {false, true}) {
    require_gradient(nullptr, nullptr, is_tight);
    require_gradient(own, nullptr, is_tight);
    require_gradient(own, given, is_tight);
    require_gradient(nullptr, given, is_tight);
  }
#ifndef __NVCC__
  REQUIRE(handles == 0);
#endif
}
