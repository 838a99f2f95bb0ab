// The rules of rules/arithmetic.json.
// Each call has input elements of its own, so that no derivative hides behind another.

__device__ inline double away_from_zero(double x) { return x < 0 ? x - 0.5 : x + 0.5; }
__device__ inline float away_from_zero(float x) { return x < 0 ? x - 0.5f : x + 0.5f; }

#pragma adgen reverse in(a, b, c) out(y) size(a: 32 * n, b: 32 * n, c: 32 * n, y: 32 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void arithmetic_double(const double* a, const double* b, const double* c, double* y, int n) {
  const int i = 32 * threadIdx.x;
  if (i >= 32 * n) return;
  y[i] = fma(a[i], b[i], c[i]);
  y[i + 1] = fmod(5 * a[i + 1], away_from_zero(b[i + 1]));
  y[i + 2] = remainder(5 * a[i + 2], away_from_zero(b[i + 2]));
  y[i + 3] = ldexp(a[i + 3], 3);
  y[i + 4] = scalbn(a[i + 4], -2);
  y[i + 5] = scalbln(a[i + 5], 2L);
  y[i + 6] = nextafter(a[i + 6], 2.0);
  y[i + 7] = fdivide(a[i + 7], away_from_zero(b[i + 7]));
  y[i + 8] = __dadd_rn(a[i + 8], b[i + 8]);
  y[i + 9] = __dadd_rz(a[i + 9], b[i + 9]);
  y[i + 10] = __dadd_ru(a[i + 10], b[i + 10]);
  y[i + 11] = __dadd_rd(a[i + 11], b[i + 11]);
  y[i + 12] = __dsub_rn(a[i + 12], b[i + 12]);
  y[i + 13] = __dsub_rz(a[i + 13], b[i + 13]);
  y[i + 14] = __dsub_ru(a[i + 14], b[i + 14]);
  y[i + 15] = __dsub_rd(a[i + 15], b[i + 15]);
  y[i + 16] = __dmul_rn(a[i + 16], b[i + 16]);
  y[i + 17] = __dmul_rz(a[i + 17], b[i + 17]);
  y[i + 18] = __dmul_ru(a[i + 18], b[i + 18]);
  y[i + 19] = __dmul_rd(a[i + 19], b[i + 19]);
  y[i + 20] = __ddiv_rn(a[i + 20], away_from_zero(b[i + 20]));
  y[i + 21] = __ddiv_rz(a[i + 21], away_from_zero(b[i + 21]));
  y[i + 22] = __ddiv_ru(a[i + 22], away_from_zero(b[i + 22]));
  y[i + 23] = __ddiv_rd(a[i + 23], away_from_zero(b[i + 23]));
  y[i + 24] = __drcp_rn(away_from_zero(a[i + 24]));
  y[i + 25] = __drcp_rz(away_from_zero(a[i + 25]));
  y[i + 26] = __drcp_ru(away_from_zero(a[i + 26]));
  y[i + 27] = __drcp_rd(away_from_zero(a[i + 27]));
  y[i + 28] = __fma_rn(a[i + 28], b[i + 28], c[i + 28]);
  y[i + 29] = __fma_rz(a[i + 29], b[i + 29], c[i + 29]);
  y[i + 30] = __fma_ru(a[i + 30], b[i + 30], c[i + 30]);
  y[i + 31] = __fma_rd(a[i + 31], b[i + 31], c[i + 31]);
}

#pragma adgen reverse in(a, b, c) out(y) size(a: 41 * n, b: 41 * n, c: 41 * n, y: 41 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void arithmetic_float(const float* a, const float* b, const float* c, float* y, int n) {
  const int i = 41 * threadIdx.x;
  if (i >= 41 * n) return;
  y[i] = fmaf(a[i], b[i], c[i]);
  y[i + 1] = fmodf(5 * a[i + 1], away_from_zero(b[i + 1]));
  y[i + 2] = remainderf(5 * a[i + 2], away_from_zero(b[i + 2]));
  y[i + 3] = ldexpf(a[i + 3], 3);
  y[i + 4] = scalbnf(a[i + 4], -2);
  y[i + 5] = scalblnf(a[i + 5], 2L);
  y[i + 6] = nextafterf(a[i + 6], 2.0f);
  y[i + 7] = fdividef(a[i + 7], away_from_zero(b[i + 7]));
  y[i + 8] = __fdividef(a[i + 8], away_from_zero(b[i + 8]));
  y[i + 9] = __fadd_rn(a[i + 9], b[i + 9]);
  y[i + 10] = __fadd_rz(a[i + 10], b[i + 10]);
  y[i + 11] = __fadd_ru(a[i + 11], b[i + 11]);
  y[i + 12] = __fadd_rd(a[i + 12], b[i + 12]);
  y[i + 13] = __fsub_rn(a[i + 13], b[i + 13]);
  y[i + 14] = __fsub_rz(a[i + 14], b[i + 14]);
  y[i + 15] = __fsub_ru(a[i + 15], b[i + 15]);
  y[i + 16] = __fsub_rd(a[i + 16], b[i + 16]);
  y[i + 17] = __fmul_rn(a[i + 17], b[i + 17]);
  y[i + 18] = __fmul_rz(a[i + 18], b[i + 18]);
  y[i + 19] = __fmul_ru(a[i + 19], b[i + 19]);
  y[i + 20] = __fmul_rd(a[i + 20], b[i + 20]);
  y[i + 21] = __fdiv_rn(a[i + 21], away_from_zero(b[i + 21]));
  y[i + 22] = __fdiv_rz(a[i + 22], away_from_zero(b[i + 22]));
  y[i + 23] = __fdiv_ru(a[i + 23], away_from_zero(b[i + 23]));
  y[i + 24] = __fdiv_rd(a[i + 24], away_from_zero(b[i + 24]));
  y[i + 25] = __frcp_rn(away_from_zero(a[i + 25]));
  y[i + 26] = __frcp_rz(away_from_zero(a[i + 26]));
  y[i + 27] = __frcp_ru(away_from_zero(a[i + 27]));
  y[i + 28] = __frcp_rd(away_from_zero(a[i + 28]));
  y[i + 29] = __fmaf_rn(a[i + 29], b[i + 29], c[i + 29]);
  y[i + 30] = __fmaf_rz(a[i + 30], b[i + 30], c[i + 30]);
  y[i + 31] = __fmaf_ru(a[i + 31], b[i + 31], c[i + 31]);
  y[i + 32] = __fmaf_rd(a[i + 32], b[i + 32], c[i + 32]);
  y[i + 33] = __fmaf_ieee_rn(a[i + 33], b[i + 33], c[i + 33]);
  y[i + 34] = __fmaf_ieee_rz(a[i + 34], b[i + 34], c[i + 34]);
  y[i + 35] = __fmaf_ieee_ru(a[i + 35], b[i + 35], c[i + 35]);
  y[i + 36] = __fmaf_ieee_rd(a[i + 36], b[i + 36], c[i + 36]);
  y[i + 37] = __double2float_rn(a[i + 37]);
  y[i + 38] = __double2float_rz(a[i + 38]);
  y[i + 39] = __double2float_ru(a[i + 39]);
  y[i + 40] = __double2float_rd(a[i + 40]);
}
