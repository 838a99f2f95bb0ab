// Lanes that combine their terms, and lanes that must not.

__device__ int lane_id() {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// The helper takes no arguments, yet differs from lane to lane.
#pragma adgen reverse in(x, w) out(y) size(x: 64, w: 96, y: 64)
#pragma adgen check grid(1) block(64)
__global__ void weights_by_lane(const float* x, const float* w, float* y) {
  float sum = x[threadIdx.x] * lane_id() * w[lane_id()];
  for (int j = 0; j < 3; ++j) sum += x[threadIdx.x] * w[j * 32 + lane_id()];
  y[threadIdx.x] = sum;
}

// Beyond `k`, the list has no elements to load.
// expect-output: combine their terms before the atomic
#pragma adgen reverse in(x, v) out(y) size(x: n, v: 8, index: k, y: n)
#pragma adgen check grid(2) block(32) let(n = 50, k = 3, trips = 40) fill(index: random(0, 8))
__global__ void guarded_list(const float* x, const float* v, const int* index, float* y, int n, int k, int trips) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (int j = 0; j < trips; ++j)
    if (j < k) sum += sinf(x[i] * v[index[j]]);
  y[i] = sum;
}

// The lanes still add up all terms at once, though only one address takes a load, and that behind a guard.
// expect-output: any_adds_to_d_v ? index[
#pragma adgen reverse in(x, v, w) out(y) size(x: n, v: 8, w: trips, index: k, y: n)
#pragma adgen check grid(2) block(32) let(n = 50, k = 3, trips = 20) fill(index: random(0, 8))
__global__ void partly_listed(const float* x, const float* v, const float* w, const int* index, float* y, int n, int k,
                              int trips) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float state = x[i];
  for (int j = 0; j < trips; ++j) {
    state = sinf(state + w[j]);
    if (j < k) state *= v[index[j]];
  }
  y[i] = state;
}

// Breaking the tie must not lift the store out of its guard.
#pragma adgen reverse in(x) out(y) size(x: 32, y: 16)
#pragma adgen check grid(1) block(32)
__global__ void guarded_maximum(const float* x, float* y) {
  int lane = threadIdx.x;
  float own = x[lane], other = __shfl_xor_sync(0xffffffffu, own, 16);
  if (lane < 16) y[lane] = fmaxf(own, other);
}
