// The integers lie beyond the floats, unless the offset is 0.
#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) shared(64) let(offset = 8)
#pragma adgen check grid(1) block(8) shared(64) let(offset = 0)
__global__ void cleared(const float* x, float* y, int offset) {
  extern __shared__ float values[];
  int* counts = reinterpret_cast<int*>(values) + offset;
  const int t = threadIdx.x;
  values[t] = x[t];
  __syncthreads();
  counts[t] = 0;
  __syncthreads();
  y[t] = values[7 - t] + counts[t] + x[t];
}
