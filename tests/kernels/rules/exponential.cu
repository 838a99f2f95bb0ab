// The rules of rules/exponential.json.
// Each call has input elements of its own, so that no derivative hides behind another.

#pragma adgen reverse in(a) out(y) size(a: 14 * n, y: 14 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void exponential_double(const double* a, double* y, int n) {
  const int i = 14 * threadIdx.x;
  if (i >= 14 * n) return;
  y[i] = exp(a[i]);
  y[i + 1] = exp2(a[i + 1]);
  y[i + 2] = exp10(a[i + 2]);
  y[i + 3] = expm1(a[i + 3]);
  y[i + 4] = log(a[i + 4] + 1.5);
  y[i + 5] = log2(a[i + 5] + 1.5);
  y[i + 6] = log10(a[i + 6] + 1.5);
  y[i + 7] = log1p(0.8 * a[i + 7]);
  y[i + 8] = sinh(2 * a[i + 8]);
  y[i + 9] = cosh(2 * a[i + 9]);
  y[i + 10] = tanh(2 * a[i + 10]);
  y[i + 11] = asinh(2 * a[i + 11]);
  y[i + 12] = acosh(a[i + 12] + 2.5);
  y[i + 13] = atanh(0.8 * a[i + 13]);
}

#pragma adgen reverse in(a) out(y) size(a: 20 * n, y: 20 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void exponential_float(const float* a, float* y, int n) {
  const int i = 20 * threadIdx.x;
  if (i >= 20 * n) return;
  y[i] = expf(a[i]);
  y[i + 1] = exp2f(a[i + 1]);
  y[i + 2] = exp10f(a[i + 2]);
  y[i + 3] = expm1f(a[i + 3]);
  y[i + 4] = logf(a[i + 4] + 1.5f);
  y[i + 5] = log2f(a[i + 5] + 1.5f);
  y[i + 6] = log10f(a[i + 6] + 1.5f);
  y[i + 7] = log1pf(0.8f * a[i + 7]);
  y[i + 8] = sinhf(2 * a[i + 8]);
  y[i + 9] = coshf(2 * a[i + 9]);
  y[i + 10] = tanhf(2 * a[i + 10]);
  y[i + 11] = asinhf(2 * a[i + 11]);
  y[i + 12] = acoshf(a[i + 12] + 2.5f);
  y[i + 13] = atanhf(0.8f * a[i + 13]);
  y[i + 14] = __expf(a[i + 14]);
  y[i + 15] = __exp10f(a[i + 15]);
  y[i + 16] = __logf(a[i + 16] + 1.5f);
  y[i + 17] = __log2f(a[i + 17] + 1.5f);
  y[i + 18] = __log10f(a[i + 18] + 1.5f);
  y[i + 19] = __tanhf(2 * a[i + 19]);
}
