// A value that is written as one member of a union and read as another would lose its derivative.

union Bits {
  float real;
  unsigned word;
};

#pragma adgen reverse in(x) out(y)
__global__ void clear_sign(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Bits bits;  // expect-error: Bits
  bits.real = x[i];
  bits.word &= 0x7fffffffu;
  y[i] = bits.real;
}
