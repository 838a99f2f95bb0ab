// Only y[0] is stored before it is read, and a comparison would swallow a NaN.
#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void raise_floor(const float* x, float* y) {
  int i = threadIdx.x;
  if (i == 0) y[0] = 0;
  if (x[i] > y[i]) y[i] = x[i] * x[i];
}
