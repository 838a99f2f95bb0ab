// The rules of rules/trigonometric.json.
// Each call has input elements of its own, so that no derivative hides behind another.

__device__ inline double away_from_zero(double x) { return x < 0 ? x - 0.5 : x + 0.5; }
__device__ inline float away_from_zero(float x) { return x < 0 ? x - 0.5f : x + 0.5f; }

#pragma adgen reverse in(a, b) out(y) size(a: 9 * n, b: 9 * n, y: 9 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void trigonometric_double(const double* a, const double* b, double* y, int n) {
  const int i = 9 * threadIdx.x;
  if (i >= 9 * n) return;
  y[i] = sin(4 * a[i]);
  y[i + 1] = cos(4 * a[i + 1]);
  y[i + 2] = tan(a[i + 2]);
  y[i + 3] = sinpi(a[i + 3]);
  y[i + 4] = cospi(a[i + 4]);
  y[i + 5] = asin(0.8 * a[i + 5]);
  y[i + 6] = acos(0.8 * a[i + 6]);
  y[i + 7] = atan(3 * a[i + 7]);
  y[i + 8] = atan2(away_from_zero(a[i + 8]), b[i + 8]);
}

#pragma adgen reverse in(a, b) out(y) size(a: 12 * n, b: 12 * n, y: 12 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void trigonometric_float(const float* a, const float* b, float* y, int n) {
  const int i = 12 * threadIdx.x;
  if (i >= 12 * n) return;
  y[i] = sinf(4 * a[i]);
  y[i + 1] = cosf(4 * a[i + 1]);
  y[i + 2] = tanf(a[i + 2]);
  y[i + 3] = sinpif(a[i + 3]);
  y[i + 4] = cospif(a[i + 4]);
  y[i + 5] = asinf(0.8f * a[i + 5]);
  y[i + 6] = acosf(0.8f * a[i + 6]);
  y[i + 7] = atanf(3 * a[i + 7]);
  y[i + 8] = atan2f(away_from_zero(a[i + 8]), b[i + 8]);
  y[i + 9] = __sinf(3 * a[i + 9]);
  y[i + 10] = __cosf(3 * a[i + 10]);
  y[i + 11] = __tanf(a[i + 11]);
}
