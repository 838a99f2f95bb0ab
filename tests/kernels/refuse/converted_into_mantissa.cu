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

__device__ int exp_bits(float v) { return static_cast<int>(12102203.0f * v); }
__device__ int clamped(int bits) { return bits < 0 ? 0 : bits; }

#pragma adgen reverse in(x) out(y)
__global__ void through_helpers(const float* x, float* y) {
  y[threadIdx.x] = __int_as_float(clamped(exp_bits(x[threadIdx.x]) + 1064866805));  // expect-error: converted to an integer
}

#pragma adgen reverse in(x) out(y)
__global__ void fixed_point_atomics(const float* x, float* y) {
  __shared__ unsigned long long sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, (unsigned long long)(long long)(x[threadIdx.x] * 0x100000000));  // expect-error: in fixed point
  __syncthreads();
  if (threadIdx.x == 0) y[0] = (long long)sum / 4294967296.0f;
}

__device__ long long to_fixed(float v) {
  const float scale = 1 << 24;
  return llrintf(v * scale);
}
__device__ float from_fixed(long long v) { return v / 16777216.0f; }

#pragma adgen forward in(x) out(y)
__global__ void fixed_point_shuffles(const float* x, float* y) {
  long long sum = to_fixed(x[threadIdx.x]);
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);  // expect-error: in fixed point
  y[threadIdx.x] = from_fixed(sum);
}

#pragma adgen reverse in(x) out(y)
__global__ void fixed_point_loop(const double* x, double* y, int n) {
  long long sum = 0;
  for (int i = 0; i < n; ++i) {
    const double micros = round(x[i] * 1e6);
    sum += static_cast<long long>(micros);  // expect-error: in fixed point
  }
  y[0] = sum * 1e-6;
}

__device__ int biased_bits(float v) { return static_cast<int>(nearbyintf(12102203.0f * v)) + 1064866805; }

#pragma adgen reverse in(x) out(y)
__global__ void wholly_in_a_helper(const float* x, float* y) {
  y[threadIdx.x] = __int_as_float(biased_bits(x[threadIdx.x]));  // expect-error: converted to an integer
}

#pragma adgen reverse in(x) out(y)
__global__ void fixed_point_clamped(const float* x, float* y, int n) {
  long long sum = 0;
  for (int i = 0; i < n; ++i)
    sum = sum + 1 + static_cast<long long>(fminf(fmaf(x[i], 16777216.0f, 0.5f) / n, 1e12f));  // expect-error: in fixed point
  y[0] = sum / 16777216.0f;
}
