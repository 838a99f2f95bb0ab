#pragma adgen reverse in(x) out(y)
__global__ void magnitude(const float* x, float* y) {
  int bits = reinterpret_cast<const int*>(x)[threadIdx.x];  // expect-error: bits of
  y[threadIdx.x] = __int_as_float(bits & 0x7fffffff);
}
