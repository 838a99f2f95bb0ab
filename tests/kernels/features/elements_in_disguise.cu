// Accesses that look apart and meet, or look alike and don't; and threads that look alike and aren't.

#pragma adgen reverse in(x) out(y) size(x: 64, y: 32)
#pragma adgen check grid(1) block(32)
__global__ void flat_and_by_rows(const float* x, float* y) {
  __shared__ float tile[2][32];
  const int t = threadIdx.x;
  const float* flat = &tile[0][0];
  tile[0][t] = x[t];
  tile[1][t] = x[t + 32];
  __syncthreads();
  const float v = flat[t + 32];
  tile[1][t] = v * v;
  __syncthreads();
  y[t] = tile[1][31 - t] * tile[0][(t + 1) % 32];
}

#pragma adgen reverse in(x) out(y) size(x: 512, y: 32)
#pragma adgen check grid(1) block(32) let(n = 8)
__global__ void row_runs_into_the_next(const float* x, float* y, int n) {
  float a[4][4];
  for (int i = 0; i < 16; ++i) a[i / 4][i % 4] = x[threadIdx.x * 16 + i];
  for (int r = 0; r < 3; ++r) {
    float* row = a[r];
    for (int j = 0; j < n; ++j) row[j] = 2 * sinf(row[j]);
  }
  float sum = 0;
  for (int i = 0; i < 16; ++i) sum += a[i / 4][i % 4] * (i + 1);
  y[threadIdx.x] = sum;
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32 * n, keys: 32)
#pragma adgen check grid(1) block(32) let(n = 7) fill(keys: 4294967296.0 * 3 + index())
__global__ void narrowed_key(const float* x, const size_t* keys, float* y, size_t n) {
  const int t = threadIdx.x;
  const size_t key = keys[t];
  y[t * n + key % n] = x[t];
  y[t * n + (unsigned)key % n] = x[t] * x[t];
}

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32 * n, keys: 32)
#pragma adgen check grid(1) block(32) let(n = 7) fill(keys: -1 - (int)index())
__global__ void key_without_its_sign(const float* x, const int* keys, float* y, size_t n) {
  const int t = threadIdx.x, key = keys[t];
  y[t * n + key % n] = x[t];
  y[t * n + (unsigned)key % n] = x[t] * x[t];
}

// The kernel is free to read what it has just stored.
#pragma adgen reverse in(x) out(y) scratch(history) size(x: 32, y: 32, history: 72)
#pragma adgen check grid(1) block(32) let(pitch = 40)
#pragma adgen check grid(1) block(32) let(pitch = 0)
__global__ void read_back_by_some_launches(const float* x, float* y, float* history, int pitch) {
  const int i = threadIdx.x;
  history[pitch + i] = x[i];
  y[i] = x[i] * history[i];
}

__device__ inline unsigned lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

#pragma adgen reverse in(x, g) out(y, scales) size(x: 64, g: 2, y: 64, scales: 2)
#pragma adgen check grid(2) block(32)
__global__ void lane_from_a_register(const float* x, const float* g, float* y, float* scales) {
  __shared__ float scale;
  const unsigned lane = lane_id(), i = blockIdx.x * 32 + lane;
  scale = 1;
  __syncwarp();
  if (lane == 0) scales[blockIdx.x] = scale = expf(g[blockIdx.x]);
  __syncwarp();
  y[i] = scale * x[i] + scales[blockIdx.x];
}

#pragma adgen reverse in(x, g) out(y) size(x: 32, g: 16, y: 32)
#pragma adgen check grid(1) block(16, 2)
__global__ void row_from_a_shuffle(const float* x, const float* g, float* y) {
  __shared__ float scales[16];
  const int c = threadIdx.x;
  const int r = __shfl_sync(~0U, __shfl_up_sync(~0U, c, 1) == 15 ? 1 : 0, 0, 16);
  scales[c] = 1;
  __syncthreads();
  if (r == 0) scales[c] = expf(g[c]);
  __syncthreads();
  y[r * 16 + c] = scales[c] * x[r * 16 + c];
}

// A thread's own element in one phase is read by another in the phase before.
#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(64)
__global__ void fold_in_place(const float* x, float* y) {
  __shared__ float s[64];
  const int t = threadIdx.x;
  s[t] = x[t];
  __syncthreads();
  float v = 1;
  if (t < 32) v = s[t] + s[t + 32];
  __syncthreads();
  s[t] = v * v;
  __syncthreads();
  y[t] = s[63 - t];
}

// These loops would never end without their guards, which no thread passes in the first case.
#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(64) let(n = 0, warps = 0)
#pragma adgen check grid(1) block(64) let(n = 5, warps = 1)
__global__ void loops_that_need_their_guards(const float* x, float* y, unsigned n, int warps) {
  float v = x[threadIdx.x];
  if (threadIdx.x / 32 < n)
    for (unsigned j = 0; j < n - 1; ++j) v = sinf(v + __shfl_xor_sync(~0U, v, 1));
  if (threadIdx.x / 32 < n)
    for (unsigned j = n - 1; j > 0; --j) v = sinf(v + __shfl_xor_sync(~0U, v, 1));
  if ((int)threadIdx.x / 32 < warps)
    for (int j = 0; j < 4; j += warps) v = sinf(v + __shfl_xor_sync(~0U, v, 1));
  y[threadIdx.x] = v * v;
}

#pragma adgen reverse in(x) out(y) size(x: 128, y: 64)
#pragma adgen check grid(1) block(64) let(n = 40)
__global__ void long_counter(const float* x, float* y, long n) {
  float state = 0;
  for (long step = 0; step < n; ++step) state = tanhf(state + x[step] * x[threadIdx.x + 64]);
  y[threadIdx.x] = state;
}
