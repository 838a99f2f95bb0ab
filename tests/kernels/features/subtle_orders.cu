// Each kernel is right only if one fact about the order of its threads, or about its indices, is kept in mind.

// The guard would make the index distinct, but this is its other arm.
#pragma adgen reverse in(x) out(y) size(x: 24, y: 48)
#pragma adgen check grid(1) block(12, 4)
__global__ void other_arm(const float* x, float* y) {
  const int column = threadIdx.x, row = threadIdx.y;
  if (column < 4)
    y[row * 12 + column] = 1;
  else
    y[row * 12 + column] = sinf(x[row * 4 + column]);
}

// There is no barrier, and a thread's slots are not those that it clears.
#pragma adgen reverse in(x) out(y) size(x: 96, ids: 32, y: 32)
#pragma adgen check grid(1) block(32) fill(ids: random(0, 3))
__global__ void private_slots(const float* x, const int* ids, float* y) {
  __shared__ float slots[96];
  for (int k = 0; k < 3; ++k) slots[3 * threadIdx.x + k] = 2 * x[3 * threadIdx.x + k];
  y[threadIdx.x] = slots[3 * threadIdx.x + ids[threadIdx.x]];
}

// A block of the adjoint takes many of these in turn.
#pragma adgen reverse in(x, gain) out(y) size(x: 320, y: 320)
#pragma adgen check grid(40) block(8) let(gain = 1.5f)
__global__ void many_blocks(const float* x, float gain, float* y) {
  __shared__ float mirrored[8];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  mirrored[7 - threadIdx.x] = gain * x[i];
  __syncthreads();
  y[i] = mirrored[threadIdx.x];
}

// Whether a thread leaves depends on a constant that only some threads assign.
#pragma adgen reverse in(x) out(y) size(x: 16, y: 16)
#pragma adgen check grid(1) block(16)
__global__ void leaves_by_flag(const float* x, float* y) {
  __shared__ float staged[16];
  int leaves = 0;
  for (int k = 8; k <= threadIdx.x; ++k) leaves = 1;
  staged[threadIdx.x] = x[threadIdx.x];
  if (leaves) return;
  __syncthreads();
  y[threadIdx.x] = sinf(staged[threadIdx.x + 8]);
}

// Two threads store each element in one trip, one after the other.
#pragma adgen reverse inout(state) size(state: 8)
#pragma adgen check grid(1) block(8) let(steps = 3)
__global__ void passed_round(float* state, int steps) {
  for (int step = 0; step < steps; ++step) {
    const float first = state[threadIdx.x];
    __syncthreads();
    state[(threadIdx.x + 1) % 8] = sinf(first);
    __syncthreads();
    const float second = state[threadIdx.x];
    __syncthreads();
    state[(threadIdx.x + 3) % 8] = second * cosf(second);
    __syncthreads();
  }
}

// No thread reads back what it stored itself.
#pragma adgen reverse in(x) out(y) scratch(passed) size(x: 8, passed: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void reads_neighbour(const float* x, float* passed, float* y) {
  passed[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
  __syncthreads();
  if (threadIdx.x < 7) y[threadIdx.x] = sinf(passed[threadIdx.x + 1]);
}

// The loop may make no trip, and all threads then read one element.
#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) let(steps = 0)
__global__ void index_from_a_loop(const float* x, float* y, int steps) {
  int at = 0;
  for (int step = 0; step < steps; ++step) at = threadIdx.x;
  y[threadIdx.x] = sinf(x[at]);
}

// The two reads of `shift` look alike.
#pragma adgen reverse in(x) out(y) size(x: 9, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void shift_changes(const float* x, float* y) {
  __shared__ int shift;
  if (threadIdx.x == 0) shift = 0;
  __syncthreads();
  const float first = x[threadIdx.x + shift];
  __syncthreads();
  if (threadIdx.x == 0) shift = 1;
  __syncthreads();
  y[threadIdx.x] = first * x[threadIdx.x + shift];
}

// The barrier between the two reads may be skipped.
#pragma adgen reverse in(x) out(y) size(x: 9, y: 8)
#pragma adgen check grid(1) block(8) let(waits = false)
__global__ void optional_barrier(const float* x, float* y, bool waits) {
  __shared__ float staged[9];
  staged[threadIdx.x] = x[threadIdx.x];
  if (threadIdx.x == 0) staged[8] = x[8];
  __syncthreads();
  const float next = staged[threadIdx.x + 1];
  if (waits) __syncthreads();
  y[threadIdx.x] = next * staged[threadIdx.x];
}

// The product passes INT_MAX, so the remainder may be negative.
#pragma adgen reverse in(x) out(y) size(x: 50, hashes: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(hashes: index() % 2 ? 0xffffff0 + index() : 2 + index() * 3 % 5)
__global__ void negative_remainder(const float* x, const unsigned* hashes, float* y) {
  const int offset = static_cast<int>((hashes[threadIdx.x] & 0xfffffffu) * 16u) % 5;
  y[threadIdx.x] = sinf(x[static_cast<int>(threadIdx.x) * 5 + offset]);
}
