// The rules of rules/kinks.json, on both sides of each kink and beside a NaN.
// Each call has input elements of its own, so that no derivative hides behind another.
#include <cmath>

#pragma adgen reverse in(a, b) out(y) size(a: 15 * n, b: 15 * n, y: 15 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void kinks_double(const double* a, const double* b, double* y, int n) {
  const int i = 15 * threadIdx.x;
  if (i >= 15 * n) return;
  y[i] = fabs(a[i]);
  y[i + 1] = abs(a[i + 1]);
  y[i + 2] = std::abs(a[i + 2]);
  y[i + 3] = fmax(a[i + 3], b[i + 3]);
  y[i + 4] = max(a[i + 4], b[i + 4]);
  y[i + 5] = fmax(a[i + 5], a[i + 5]);
  y[i + 6] = fmax(a[i + 6], nan(""));
  y[i + 7] = fmax(nan(""), b[i + 7]);
  y[i + 8] = fmin(a[i + 8], b[i + 8]);
  y[i + 9] = min(a[i + 9], b[i + 9]);
  y[i + 10] = fmin(a[i + 10], a[i + 10]);
  y[i + 11] = fmin(a[i + 11], nan(""));
  y[i + 12] = fmin(nan(""), b[i + 12]);
  y[i + 13] = fdim(a[i + 13], b[i + 13]);
  y[i + 14] = copysign(a[i + 14], b[i + 14]);
}

#pragma adgen reverse in(a, b) out(y) size(a: 16 * n, b: 16 * n, y: 16 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void kinks_float(const float* a, const float* b, float* y, int n) {
  const int i = 16 * threadIdx.x;
  if (i >= 16 * n) return;
  y[i] = fabsf(a[i]);
  y[i + 1] = abs(a[i + 1]);
  y[i + 2] = std::abs(a[i + 2]);
  y[i + 3] = fmaxf(a[i + 3], b[i + 3]);
  y[i + 4] = max(a[i + 4], b[i + 4]);
  y[i + 5] = fmaxf(a[i + 5], a[i + 5]);
  y[i + 6] = fmaxf(a[i + 6], nanf(""));
  y[i + 7] = fmaxf(nanf(""), b[i + 7]);
  y[i + 8] = fminf(a[i + 8], b[i + 8]);
  y[i + 9] = min(a[i + 9], b[i + 9]);
  y[i + 10] = fminf(a[i + 10], a[i + 10]);
  y[i + 11] = fminf(a[i + 11], nanf(""));
  y[i + 12] = fminf(nanf(""), b[i + 12]);
  y[i + 13] = fdimf(a[i + 13], b[i + 13]);
  y[i + 14] = copysignf(a[i + 14], b[i + 14]);
  y[i + 15] = __saturatef(2 * a[i + 15] + 0.5f);
}
