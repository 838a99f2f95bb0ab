// adgen-flags: --reproducible
#pragma adgen reverse in(x) out(y)
__global__ void normalize(const float* x, float* y) {
  __shared__ float total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, x[threadIdx.x]);  // expect-error: order of the threads
  __syncthreads();
  y[threadIdx.x] = x[threadIdx.x] / total;
}

#pragma adgen forward in(x) inout(total)
__global__ void tangent_of_sum(const float* x, float* total) {
  atomicAdd(total, x[threadIdx.x]);  // expect-error: order of the threads
}

#pragma adgen reverse in(table)
__device__ float entry(const float* table, int at) {
  return table[at];  // expect-error: only a launcher
}

#pragma adgen reverse in(table) out(y)  // expect-error: needs the size
__global__ void lookup(const float* table, const int* ids, float* y) { y[threadIdx.x] = table[ids[threadIdx.x]]; }

__global__ void divide(const float* x, const float* total, float* y) { y[threadIdx.x] = x[threadIdx.x] / *total; }

#pragma adgen reverse in(x) inout(total) out(y) size(x: 32, total: 1, y: 32)
void sum_then_divide(const float* x, float* total, float* y);

__global__ void add_up(const float* x, float* total) {
  atomicAdd(total, x[threadIdx.x]);  // expect-error: order of the threads
}

void sum_then_divide(const float* x, float* total, float* y) {
  add_up<<<1, 32>>>(x, total);
  divide<<<1, 32>>>(x, total, y);
}

#pragma adgen reverse in(x) inout(total) size(x: 32, total: 1)
float sum_then_root(const float* x, float* total);

__global__ void add_squares(const float* x, float* total) {
  atomicAdd(total, x[threadIdx.x] * x[threadIdx.x]);  // expect-error: order of the threads
}

float sum_then_root(const float* x, float* total) {
  float sum = 0;
  add_squares<<<1, 32>>>(x, total);
  cudaMemcpy(&sum, total, sizeof sum, cudaMemcpyDeviceToHost);
  return sqrtf(sum);
}
