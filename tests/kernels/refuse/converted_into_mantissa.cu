// Each of these is smooth to its author, and would get a gradient of zero.
#pragma adgen reverse in(x) out(y)
__global__ void schraudolph_exp(const float* x, float* y) {
  const int bits = static_cast<int>(12102203.0f * x[threadIdx.x]) + 1064866805;
  y[threadIdx.x] = __int_as_float(bits);  // expect-error: converted to an integer
}

#pragma adgen forward in(x) out(y)
__global__ void through_a_union(const float* x, float* y) {
  union {
    int bits;
    float value;
  } word;
  word.bits = max(0, __float2int_rn(8388608.0f * (x[threadIdx.x] + 127)));  // expect-error: converted to an integer
  y[threadIdx.x] = word.value;
}

#pragma adgen reverse in(x) out(y)
__global__ void in_the_high_word(const double* x, double* y) {
  long long high = 1072632447;
  if (x[threadIdx.x] > -700) high += static_cast<long long>(1512775 * x[threadIdx.x]);
  y[threadIdx.x] = __longlong_as_double(high << 32);  // expect-error: converted to an integer
}

#pragma adgen reverse in(x) out(y)
__global__ void field_by_field(const float* x, float* y) {
  const float whole = floorf(x[threadIdx.x]);
  const int mantissa = static_cast<int>((x[threadIdx.x] - whole) * (1 << 23));
  y[threadIdx.x] = __int_as_float((static_cast<int>(whole) + 127) << 23 | mantissa);  // expect-error: converted to an integer
}
