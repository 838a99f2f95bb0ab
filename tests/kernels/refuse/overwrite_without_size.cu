// The launcher can only assign all of an adjoint if it knows how long that is.

#pragma adgen reverse in(x) out(y) overwrite(x)  // expect-error: size
__global__ void every_other(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[2 * i];
}
