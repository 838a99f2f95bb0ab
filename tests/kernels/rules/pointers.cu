// The math functions that take pointers, which adgen defines in terms of those that have rules.

#pragma adgen reverse in(a) out(y) size(a: 11 * n, y: 11 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void pointers_double(const double* a, double* y, int n) {
  const int i = 11 * threadIdx.x;
  if (i >= 11 * n) return;
  double sine, cosine, whole;
  int exponent, quotient;
  sincos(3 * a[i], &sine, &cosine);
  y[i] = sine + 2 * cosine;
  sincospi(a[i + 1], &y[i + 1], &y[i + 2]);
  const double fraction = modf(3 * a[i + 2], &whole);
  y[i + 3] = fraction + whole * a[i + 2];
  const double mantissa = frexp(3 * a[i + 3] - 4, &exponent);
  y[i + 4] = mantissa;
  y[i + 5] = exponent * a[i + 3];
  const double rest = remquo(4 * a[i + 4], a[i + 5] + 2, &quotient);
  y[i + 6] = rest;
  y[i + 7] = quotient * a[i + 4];
  y[i + 8] = norm(3, a + i + 6);
  const double point[2] = {a[i + 9], a[i + 10] + 2};
  y[i + 9] = rnorm(2, point);
  y[i + 10] = norm(2, point);
}

#pragma adgen reverse in(a) out(y) size(a: 13 * n, y: 13 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void pointers_float(const float* a, float* y, int n) {
  const int i = 13 * threadIdx.x;
  if (i >= 13 * n) return;
  float sine, cosine, whole;
  int exponent, quotient;
  sincosf(3 * a[i], &sine, &cosine);
  y[i] = sine + 2 * cosine;
  sincospif(a[i + 1], &y[i + 1], &y[i + 2]);
  const float fraction = modff(3 * a[i + 2], &whole);
  y[i + 3] = fraction + whole * a[i + 2];
  const float mantissa = frexpf(3 * a[i + 3] - 4, &exponent);
  y[i + 4] = mantissa;
  y[i + 5] = exponent * a[i + 3];
  const float rest = remquof(4 * a[i + 4], a[i + 5] + 2, &quotient);
  y[i + 6] = rest;
  y[i + 7] = quotient * a[i + 4];
  y[i + 8] = normf(3, a + i + 6);
  const float point[2] = {a[i + 9], a[i + 10] + 2};
  y[i + 9] = rnormf(2, point);
  y[i + 10] = normf(2, point);
  __sincosf(3 * a[i + 11], &sine, &cosine);
  y[i + 11] = sine;
  y[i + 12] = cosine * a[i + 12];
}
