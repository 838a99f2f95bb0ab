// Clears floats through a view of them as integers.

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8)
__global__ void cleared_as_integers(const float* x, float* y) {
  int t = threadIdx.x;
  __shared__ int raw[16];
  float* sum = (float*)raw; int* cnt = raw + 8;
  sum[t] = x[t]; __syncthreads();
  float v = sum[7 - t]; __syncthreads();
  raw[t] = 0; raw[t + 8] = 0; __syncthreads();
  atomicAdd(&sum[t / 2], v);  // expect-error: last stored
  atomicAdd(&cnt[t / 2], 1); __syncthreads();
  y[t] = sum[t / 2] / cnt[t / 2];
}
