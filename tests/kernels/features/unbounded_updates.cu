// Loops whose length only the device knows, which overwrite the same elements of memory on every trip.

#pragma adgen reverse in(x, w) inout(h) size(x: 200, w: width, h: 3 * width, length: 3)
#pragma adgen check grid(1) block(3) let(width = 3) fill(length: 4 * index())
#pragma adgen check grid(3) block(1) let(width = 2) fill(length: 31 + 35 * index())
__global__ void ragged_recurrence(const float* x, const float* w, const int* length, float* h, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float* state = h + i * width;
  for (int t = 0; t < length[i]; ++t)
    for (int j = 0; j < width; ++j) state[j] = 0.9f * state[j] + 0.2f * tanhf(w[j] * state[(j + 1) % width] + x[t]);
  state[0] *= state[width - 1];
}

#pragma adgen reverse in(b) out(u) size(b: 4 * n, u: 4 * n)
#pragma adgen check grid(2) block(2) let(n = 5)
__global__ void relax_until_settled(const double* b, double* u, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, systems = gridDim.x * blockDim.x;
  for (int j = 0; j < n; ++j) u[j * systems + i] = b[j * systems + i];
  double change;
  do {
    change = 0;
    for (int j = 1; j < n - 1; ++j) {
      const double next = 0.45 * sin(u[(j - 1) * systems + i] + u[(j + 1) * systems + i]) + b[j * systems + i];
      change = fmax(change, fabs(next - u[j * systems + i]));
      u[j * systems + i] = next;
    }
  } while (change > 1e-3);
}

#pragma adgen reverse in(x) inout(z) size(x: 8, z: 16, rounds: 2)
#pragma adgen check grid(2) block(8) fill(rounds: 3 + 34 * index())
__global__ void block_exchanges_globally(const float* x, const int* rounds, float* z) {
  float* ring = z + 8 * blockIdx.x;
  const int t = threadIdx.x;
  for (int round = 0; round < rounds[blockIdx.x]; ++round) {
    const float mixed = 0.8f * ring[t] + 0.3f * sinf(ring[(t + 1) % 8] * x[t]);
    __syncthreads();
    ring[t] = mixed;
    __syncthreads();
  }
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4, rounds: 4)
#pragma adgen check grid(1) block(4) fill(rounds: 13 * index())
__global__ void own_slots_in_shared(const float* x, const int* rounds, float* y) {
  __shared__ float slots[2][4];
  const int t = threadIdx.x;
  slots[0][t] = x[t];
  slots[1][t] = 1.0f;
  for (int round = 0; round < rounds[t]; ++round) slots[round & 1][t] += 0.2f * sinf(slots[0][t] * slots[1][t]);
  __syncthreads();
  y[t] = slots[0][3 - t] * slots[1][t];
}

#pragma adgen reverse in(x) out(y) size(x: 16, y: 16)
#pragma adgen check grid(1) block(16)
__global__ void tests_what_it_updates(const float* x, float* y) {
  __shared__ float s[16];
  int t = threadIdx.x;
  s[t] = 1;
  while (s[t] > 0.1f) s[t] *= 0.6f + 0.1f * x[t];
  __syncthreads();
  y[t] = s[15 - t];
}
