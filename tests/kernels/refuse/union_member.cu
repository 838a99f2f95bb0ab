// Arithmetic on another member of a union would lose the derivative.

union Bits {
  float real;
  unsigned word;
};

#pragma adgen reverse in(x) out(y)
__global__ void clear_sign(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Bits bits;
  bits.real = x[i];
  bits.word &= 0x7fffffffu;  // expect-error: bits of
  y[i] = bits.real;
}
