// Library calls on active data, with no adjoint supplied.
#include <cublas_v2.h>

#pragma adgen reverse inout(x) size(x: n)
void halve(cublasHandle_t blas, float* x, int n) {
  const float half = 0.5f;
  cublasSscal(blas, n, &half, x, 1);  // expect-error: cublasSscal
}

#pragma adgen forward in(x) size(x: n)
float length(cublasHandle_t blas, const float* x, int n) {
  float result = 0;
  cublasSnrm2(blas, n, x, 1, &result);  // expect-error: no supplied tangent
  return result;
}

void defined_elsewhere(const float* x, float* y, int n);

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
void relay(const float* x, float* y, int n) {
  defined_elsewhere(x, y, n);  // expect-error: defined_elsewhere
}
