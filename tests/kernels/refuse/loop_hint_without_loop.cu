// A hint that has drifted away from its loop would be ignored in silence.

#pragma adgen reverse in(x) out(y)
__global__ void iterate(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  #pragma adgen loop trips(8)  // expect-error: loop
  float h = x[i];
  for (int j = 0; j < n; ++j) h = sinf(h);
  y[i] = h;
}
