// A static local is one variable for all threads, which would talk to each other through it.

#pragma adgen reverse in(x) out(y)
__global__ void running_total(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  static float total;  // expect-error: total
  total += x[i];
  y[i] = total;
}
