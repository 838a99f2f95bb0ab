// The rules of rules/special.json.
// Each call has input elements of its own, so that no derivative hides behind another.

#pragma adgen reverse in(a) out(y) size(a: 22 * n, y: 22 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void special_double(const double* a, double* y, int n) {
  const int i = 22 * threadIdx.x;
  if (i >= 22 * n) return;
  y[i] = erf(2 * a[i]);
  y[i + 1] = erfc(2 * a[i + 1]);
  y[i + 2] = erfcx(a[i + 2]);
  y[i + 3] = 1000 * erfcx(a[i + 3] + 20);
  y[i + 4] = erfinv(0.8 * a[i + 4]);
  y[i + 5] = erfcinv(0.8 * a[i + 5] + 1);
  y[i + 6] = normcdf(2 * a[i + 6]);
  y[i + 7] = normcdfinv(0.4 * a[i + 7] + 0.5);
  y[i + 8] = lgamma(3 * a[i + 8] + 3.5);
  y[i + 9] = lgamma(0.3 * a[i + 9] - 2.5);
  y[i + 10] = tgamma(a[i + 10] + 1.5);
  y[i + 11] = tgamma(0.3 * a[i + 11] - 1.5);
  y[i + 12] = j0(4 * a[i + 12]);
  y[i + 13] = j1(4 * a[i + 13]);
  y[i + 14] = jn(0, 4 * a[i + 14]);
  y[i + 15] = jn(3, 4 * a[i + 15]);
  y[i + 16] = y0(2 * a[i + 16] + 3);
  y[i + 17] = y1(2 * a[i + 17] + 3);
  y[i + 18] = yn(0, 2 * a[i + 18] + 3);
  y[i + 19] = yn(2, 2 * a[i + 19] + 4);
  y[i + 20] = cyl_bessel_i0(2 * a[i + 20]);
  y[i + 21] = cyl_bessel_i1(2 * a[i + 21]);
}

#pragma adgen reverse in(a) out(y) size(a: 22 * n, y: 22 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void special_float(const float* a, float* y, int n) {
  const int i = 22 * threadIdx.x;
  if (i >= 22 * n) return;
  y[i] = erff(2 * a[i]);
  y[i + 1] = erfcf(2 * a[i + 1]);
  y[i + 2] = erfcxf(a[i + 2]);
  y[i + 3] = 1000 * erfcxf(a[i + 3] + 20);
  y[i + 4] = erfinvf(0.8f * a[i + 4]);
  y[i + 5] = erfcinvf(0.8f * a[i + 5] + 1);
  y[i + 6] = normcdff(2 * a[i + 6]);
  y[i + 7] = normcdfinvf(0.4f * a[i + 7] + 0.5f);
  y[i + 8] = lgammaf(3 * a[i + 8] + 3.5f);
  y[i + 9] = lgammaf(0.3f * a[i + 9] - 2.5f);
  y[i + 10] = tgammaf(a[i + 10] + 1.5f);
  y[i + 11] = tgammaf(0.3f * a[i + 11] - 1.5f);
  y[i + 12] = j0f(4 * a[i + 12]);
  y[i + 13] = j1f(4 * a[i + 13]);
  y[i + 14] = jnf(0, 4 * a[i + 14]);
  y[i + 15] = jnf(3, 4 * a[i + 15]);
  y[i + 16] = y0f(2 * a[i + 16] + 3);
  y[i + 17] = y1f(2 * a[i + 17] + 3);
  y[i + 18] = ynf(0, 2 * a[i + 18] + 3);
  y[i + 19] = ynf(2, 2 * a[i + 19] + 4);
  y[i + 20] = cyl_bessel_i0f(2 * a[i + 20]);
  y[i + 21] = cyl_bessel_i1f(2 * a[i + 21]);
}

#pragma adgen reverse in(a) out(y) size(a: 4 * n, y: 4 * n)
#pragma adgen check grid(1) block(8) let(n = 8) fill(a: 0)
__global__ void bessel_at_zero(const double* a, double* y, int n) {
  const int i = 4 * threadIdx.x;
  if (i >= 4 * n) return;
  y[i] = j1(a[i]);
  y[i + 1] = jn(1, a[i + 1]);
  y[i + 2] = jn(2, a[i + 2]) + a[i + 2];
  y[i + 3] = cyl_bessel_i1(a[i + 3]);
}
