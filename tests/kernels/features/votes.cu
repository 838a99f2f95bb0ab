// Votes and counting barriers, whose results steer active values.

constexpr unsigned kAllLanes = 0xffffffff;

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(64)
__global__ void compact_positive(const float* x, float* y) {
  int lane = threadIdx.x % 32, start = threadIdx.x - lane;
  float value = x[threadIdx.x];
  unsigned kept = __ballot_sync(kAllLanes, value > 0);
  if (value > 0) y[start + __popc(kept & ((1u << lane) - 1))] = value * value;
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(64) fill(x: random(0.5, 2) * (index() < 32 ? 1 : 9))
__global__ void shrink_together(const float* x, float* y) {
  float value = x[threadIdx.x];
  if (__all_sync(kAllLanes, value < 3)) value *= value;
  while (__any_sync(kAllLanes, value > 1.5f)) value = sqrtf(value);
  y[threadIdx.x] = value;
}

#pragma adgen reverse in(x) out(y) size(x: 80, y: 80)
#pragma adgen check grid(2) block(40) fill(x: random(index() < 40 ? -1 : 0.1, 1))
__global__ void scale_by_count(const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int positive = __syncthreads_count(x[i] > 0);
  y[i] = __syncthreads_and(x[i] > 0) ? logf(x[i]) : x[i] * x[i] * positive;
}
