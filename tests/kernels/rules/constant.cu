// The rules of rules/constant.json. Each step function multiplies its input, so its value is what is checked.
// Each call has input elements of its own, so that no derivative hides behind another.
#include <cassert>
#include <cstdio>

#pragma adgen reverse in(a) out(y) size(a: 42 * n, y: 42 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void constant_double(const double* a, double* y, int n) {
  const int i = 42 * threadIdx.x;
  if (i >= 42 * n) return;
  y[i] = a[i] * floor(3 * a[i]);
  y[i + 1] = a[i + 1] * ceil(3 * a[i + 1]);
  y[i + 2] = a[i + 2] * trunc(3 * a[i + 2]);
  y[i + 3] = a[i + 3] * round(3 * a[i + 3]);
  y[i + 4] = a[i + 4] * rint(3 * a[i + 4]);
  y[i + 5] = a[i + 5] * nearbyint(3 * a[i + 5]);
  y[i + 6] = a[i + 6] * lrint(3 * a[i + 6]);
  y[i + 7] = a[i + 7] * llrint(3 * a[i + 7]);
  y[i + 8] = a[i + 8] * lround(3 * a[i + 8]);
  y[i + 9] = a[i + 9] * llround(3 * a[i + 9]);
  y[i + 10] = a[i + 10] * logb(a[i + 10] + 2);
  y[i + 11] = a[i + 11] * ilogb(a[i + 11] + 2);
  y[i + 12] = isnan(a[i + 12]) ? 2 * a[i + 12] : a[i + 12];
  y[i + 13] = isinf(a[i + 13]) ? 2 * a[i + 13] : a[i + 13];
  y[i + 14] = isfinite(a[i + 14]) ? 2 * a[i + 14] : a[i + 14];
  y[i + 15] = signbit(a[i + 15]) ? 2 * a[i + 15] : a[i + 15];
  y[i + 16] = a[i + 16] * __double2int_rn(3 * a[i + 16]);
  y[i + 17] = a[i + 17] * __double2int_rz(3 * a[i + 17]);
  y[i + 18] = a[i + 18] * __double2int_ru(3 * a[i + 18]);
  y[i + 19] = a[i + 19] * __double2int_rd(3 * a[i + 19]);
  y[i + 20] = a[i + 20] * __double2uint_rn(3 * a[i + 20] + 4);
  y[i + 21] = a[i + 21] * __double2uint_rz(3 * a[i + 21] + 4);
  y[i + 22] = a[i + 22] * __double2uint_ru(3 * a[i + 22] + 4);
  y[i + 23] = a[i + 23] * __double2uint_rd(3 * a[i + 23] + 4);
  y[i + 24] = a[i + 24] * __double2ll_rn(3 * a[i + 24]);
  y[i + 25] = a[i + 25] * __double2ll_rz(3 * a[i + 25]);
  y[i + 26] = a[i + 26] * __double2ll_ru(3 * a[i + 26]);
  y[i + 27] = a[i + 27] * __double2ll_rd(3 * a[i + 27]);
  y[i + 28] = a[i + 28] * __double2ull_rn(3 * a[i + 28] + 4);
  y[i + 29] = a[i + 29] * __double2ull_rz(3 * a[i + 29] + 4);
  y[i + 30] = a[i + 30] * __double2ull_ru(3 * a[i + 30] + 4);
  y[i + 31] = a[i + 31] * __double2ull_rd(3 * a[i + 31] + 4);
  y[i + 32] = a[i + 32] * __ll2double_rn(n);
  y[i + 33] = a[i + 33] * __ll2double_rz(n);
  y[i + 34] = a[i + 34] * __ll2double_ru(n);
  y[i + 35] = a[i + 35] * __ll2double_rd(n);
  y[i + 36] = a[i + 36] * __ull2double_rn(n);
  y[i + 37] = a[i + 37] * __ull2double_rz(n);
  y[i + 38] = a[i + 38] * __ull2double_ru(n);
  y[i + 39] = a[i + 39] * __ull2double_rd(n);
  y[i + 40] = a[i + 40] * __int2double_rn(n);
  y[i + 41] = a[i + 41] * __uint2double_rn(n);
}

#pragma adgen reverse in(a) out(y) size(a: 48 * n, y: 48 * n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void constant_float(const float* a, float* y, int n) {
  const int i = 48 * threadIdx.x;
  if (i >= 48 * n) return;
  y[i] = a[i] * floorf(3 * a[i]);
  y[i + 1] = a[i + 1] * ceilf(3 * a[i + 1]);
  y[i + 2] = a[i + 2] * truncf(3 * a[i + 2]);
  y[i + 3] = a[i + 3] * roundf(3 * a[i + 3]);
  y[i + 4] = a[i + 4] * rintf(3 * a[i + 4]);
  y[i + 5] = a[i + 5] * nearbyintf(3 * a[i + 5]);
  y[i + 6] = a[i + 6] * lrintf(3 * a[i + 6]);
  y[i + 7] = a[i + 7] * llrintf(3 * a[i + 7]);
  y[i + 8] = a[i + 8] * lroundf(3 * a[i + 8]);
  y[i + 9] = a[i + 9] * llroundf(3 * a[i + 9]);
  y[i + 10] = a[i + 10] * logbf(a[i + 10] + 2);
  y[i + 11] = a[i + 11] * ilogbf(a[i + 11] + 2);
  y[i + 12] = isnan(a[i + 12]) ? 2 * a[i + 12] : a[i + 12];
  y[i + 13] = isinf(a[i + 13]) ? 2 * a[i + 13] : a[i + 13];
  y[i + 14] = isfinite(a[i + 14]) ? 2 * a[i + 14] : a[i + 14];
  y[i + 15] = signbit(a[i + 15]) ? 2 * a[i + 15] : a[i + 15];
  y[i + 16] = a[i + 16] * __float2int_rn(3 * a[i + 16]);
  y[i + 17] = a[i + 17] * __float2int_rz(3 * a[i + 17]);
  y[i + 18] = a[i + 18] * __float2int_ru(3 * a[i + 18]);
  y[i + 19] = a[i + 19] * __float2int_rd(3 * a[i + 19]);
  y[i + 20] = a[i + 20] * __float2uint_rn(3 * a[i + 20] + 4);
  y[i + 21] = a[i + 21] * __float2uint_rz(3 * a[i + 21] + 4);
  y[i + 22] = a[i + 22] * __float2uint_ru(3 * a[i + 22] + 4);
  y[i + 23] = a[i + 23] * __float2uint_rd(3 * a[i + 23] + 4);
  y[i + 24] = a[i + 24] * __float2ll_rn(3 * a[i + 24]);
  y[i + 25] = a[i + 25] * __float2ll_rz(3 * a[i + 25]);
  y[i + 26] = a[i + 26] * __float2ll_ru(3 * a[i + 26]);
  y[i + 27] = a[i + 27] * __float2ll_rd(3 * a[i + 27]);
  y[i + 28] = a[i + 28] * __float2ull_rn(3 * a[i + 28] + 4);
  y[i + 29] = a[i + 29] * __float2ull_rz(3 * a[i + 29] + 4);
  y[i + 30] = a[i + 30] * __float2ull_ru(3 * a[i + 30] + 4);
  y[i + 31] = a[i + 31] * __float2ull_rd(3 * a[i + 31] + 4);
  y[i + 32] = a[i + 32] * __int2float_rn(n);
  y[i + 33] = a[i + 33] * __int2float_rz(n);
  y[i + 34] = a[i + 34] * __int2float_ru(n);
  y[i + 35] = a[i + 35] * __int2float_rd(n);
  y[i + 36] = a[i + 36] * __uint2float_rn(n);
  y[i + 37] = a[i + 37] * __uint2float_rz(n);
  y[i + 38] = a[i + 38] * __uint2float_ru(n);
  y[i + 39] = a[i + 39] * __uint2float_rd(n);
  y[i + 40] = a[i + 40] * __ll2float_rn(n);
  y[i + 41] = a[i + 41] * __ll2float_rz(n);
  y[i + 42] = a[i + 42] * __ll2float_ru(n);
  y[i + 43] = a[i + 43] * __ll2float_rd(n);
  y[i + 44] = a[i + 44] * __ull2float_rn(n);
  y[i + 45] = a[i + 45] * __ull2float_rz(n);
  y[i + 46] = a[i + 46] * __ull2float_ru(n);
  y[i + 47] = a[i + 47] * __ull2float_rd(n);
}

#pragma adgen reverse in(a) out(y) size(a: n, y: n)
#pragma adgen check grid(1) block(8) let(n = 8)
__global__ void reports(const float* a, float* y, int n) {
  const int i = threadIdx.x;
  if (i >= n) return;
  if (a[i] > 2) printf("%f is out of range\n", a[i]);
  if (a[i] > 3) __assert_fail("a[i] <= 3", "constant.cu", 1, "reports");
  y[i] = a[i] * a[i];
}
