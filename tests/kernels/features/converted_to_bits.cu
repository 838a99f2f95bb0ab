// Integers that are made from floats and read as floats, where a derivative of zero is the true one.
#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void range_reduction(const float* x, float* y, int n) {
  const float t = 4 * x[threadIdx.x];
  const int whole = __float2int_rd(t);
  const float rest = t - whole;
  y[threadIdx.x] = __int_as_float((whole + 127) << 23) * (1 + rest * (0.6565f + 0.3435f * rest));
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void cell_noise(const float* x, float* y, int n) {
  const unsigned cell = static_cast<int>(floorf(3 * x[threadIdx.x]));
  const float noise = __uint_as_float(0x3f800000u | (cell * 2654435761u) >> 9);
  y[threadIdx.x] = noise * x[threadIdx.x];
}
