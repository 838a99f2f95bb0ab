// The rules of rules/powers.json.
// Each call has input elements of its own, so that no derivative hides behind another.
#include <cmath>

__device__ inline double away_from_zero(double x) { return x < 0 ? x - 0.5 : x + 0.5; }
__device__ inline float away_from_zero(float x) { return x < 0 ? x - 0.5f : x + 0.5f; }

#pragma adgen reverse in(a, b, c) out(y) size(a: 20 * n, b: 20 * n, c: 20 * n, y: 20 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void powers_double(const double* a, const double* b, const double* c, double* y, int n) {
  const int i = 20 * threadIdx.x;
  if (i >= 20 * n) return;
  y[i] = sqrt(a[i] + 1.5);
  y[i + 1] = rsqrt(a[i + 1] + 1.5);
  y[i + 2] = cbrt(away_from_zero(a[i + 2]));
  y[i + 3] = rcbrt(away_from_zero(a[i + 3]));
  y[i + 4] = pow(a[i + 4] + 1.5, 2 * b[i + 4]);
  y[i + 5] = pow(a[i + 5] - 1.5, 3.0);
  y[i + 6] = pow(a[i + 6] - 1.5, -2.0);
  y[i + 7] = pow(a[i + 7] - 1.5, floor(3 * b[i + 7]));
  y[i + 8] = pow(0.0, b[i + 8] + 2);
  y[i + 9] = std::pow(a[i + 9], 2);
  y[i + 10] = hypot(a[i + 10], away_from_zero(b[i + 10]));
  y[i + 11] = rhypot(a[i + 11], away_from_zero(b[i + 11]));
  y[i + 12] = norm3d(a[i + 12], away_from_zero(b[i + 12]), c[i + 12]);
  y[i + 13] = rnorm3d(a[i + 13], away_from_zero(b[i + 13]), c[i + 13]);
  y[i + 14] = norm4d(a[i + 14], away_from_zero(b[i + 14]), c[i + 14], a[i + 14] * c[i + 14]);
  y[i + 15] = rnorm4d(a[i + 15], away_from_zero(b[i + 15]), c[i + 15], a[i + 15] * c[i + 15]);
  y[i + 16] = __dsqrt_rn(a[i + 16] + 1.5);
  y[i + 17] = __dsqrt_rz(a[i + 17] + 1.5);
  y[i + 18] = __dsqrt_ru(a[i + 18] + 1.5);
  y[i + 19] = __dsqrt_rd(a[i + 19] + 1.5);
}

#pragma adgen reverse in(a, b, c) out(y) size(a: 23 * n, b: 23 * n, c: 23 * n, y: 23 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void powers_float(const float* a, const float* b, const float* c, float* y, int n) {
  const int i = 23 * threadIdx.x;
  if (i >= 23 * n) return;
  y[i] = sqrtf(a[i] + 1.5f);
  y[i + 1] = rsqrtf(a[i + 1] + 1.5f);
  y[i + 2] = cbrtf(away_from_zero(a[i + 2]));
  y[i + 3] = rcbrtf(away_from_zero(a[i + 3]));
  y[i + 4] = powf(a[i + 4] + 1.5f, 2 * b[i + 4]);
  y[i + 5] = powf(a[i + 5] - 1.5f, 3.0f);
  y[i + 6] = powf(a[i + 6] - 1.5f, -2.0f);
  y[i + 7] = powf(a[i + 7] - 1.5f, floorf(3 * b[i + 7]));
  y[i + 8] = powf(0.0f, b[i + 8] + 2);
  y[i + 9] = std::pow(a[i + 9], 2);
  y[i + 10] = hypotf(a[i + 10], away_from_zero(b[i + 10]));
  y[i + 11] = rhypotf(a[i + 11], away_from_zero(b[i + 11]));
  y[i + 12] = norm3df(a[i + 12], away_from_zero(b[i + 12]), c[i + 12]);
  y[i + 13] = rnorm3df(a[i + 13], away_from_zero(b[i + 13]), c[i + 13]);
  y[i + 14] = norm4df(a[i + 14], away_from_zero(b[i + 14]), c[i + 14], a[i + 14] * c[i + 14]);
  y[i + 15] = rnorm4df(a[i + 15], away_from_zero(b[i + 15]), c[i + 15], a[i + 15] * c[i + 15]);
  y[i + 16] = __fsqrt_rn(a[i + 16] + 1.5f);
  y[i + 17] = __fsqrt_rz(a[i + 17] + 1.5f);
  y[i + 18] = __fsqrt_ru(a[i + 18] + 1.5f);
  y[i + 19] = __fsqrt_rd(a[i + 19] + 1.5f);
  y[i + 20] = __frsqrt_rn(a[i + 20] + 1.5f);
  y[i + 21] = __powf(a[i + 21] + 1.5f, 2 * b[i + 21]);
  y[i + 22] = __powf(a[i + 22] + 1.5f, 1.0f);
}

#pragma adgen reverse in(a) out(y) size(a: 4 * n, y: 4 * n)
#pragma adgen check grid(1) block(8) let(n = 8) fill(a: 0)
__global__ void powers_of_zero(const double* a, double* y, int n) {
  const int i = 4 * threadIdx.x;
  if (i >= 4 * n) return;
  y[i] = pow(a[i], 0.0) + a[i];
  y[i + 1] = pow(a[i + 1], 1.0);
  y[i + 2] = pow(a[i + 2], 2.0) + a[i + 2];
  y[i + 3] = pow(a[i + 3], 3.0) + a[i + 3];
}
