// Atomic updates in the forward kernel, of global and of shared memory.

#pragma adgen reverse in(x, rest) inout(force) size(x: nodes, edge: n, rest: n, force: nodes)
#pragma adgen check grid(2) block(16) let(n = 30, nodes = 8) fill(edge.x: random(0, 4), edge.y: random(4, 8))
__global__ void spring_forces(const double* x, const int2* edge, const float* rest, float* force, int nodes, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || edge[i].y >= nodes) return;
  float pull = tanh(x[edge[i].y] - x[edge[i].x]) - rest[i];
  atomicAdd(&force[edge[i].x], pull);
  atomicAdd(&force[edge[i].y], -pull);
}

#pragma adgen reverse in(weight) inout(histogram) size(weight: n, bin: n, histogram: 8)
#pragma adgen check grid(2) block(32) let(n = 100) fill(bin: random(0, 8))
__global__ void private_histogram(const float* weight, const int* bin, float* histogram, int n) {
  __shared__ float bins[8];
  int t = threadIdx.x;
  if (t < 8) bins[t] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[bin[i]], expf(weight[i]));
  __syncthreads();
  if (t < 8) atomicAdd(&histogram[t], bins[t] * bins[t]);
}

#pragma adgen reverse in(x) out(y) size(x: 32, label: 32, y: 32, calls: 1)
#pragma adgen check grid(1) block(32) fill(label: random(1, 6))
__global__ void integer_statistics(const float* x, const int* label, float* y, int* calls) {
  __shared__ int largest, remaining;
  __shared__ unsigned seen;
  int t = threadIdx.x;
  if (t == 0) largest = 0, remaining = 200, seen = 0;
  __syncthreads();
  atomicMax(&largest, label[t]);
  atomicSub(&remaining, label[t]);
  atomicOr(&seen, 1u << label[t]);
  atomicAdd(calls, 1);
  __syncthreads();
  y[t] = x[t] * x[largest] * remaining / __popc(seen);
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8)
__global__ void adds_zero(const float* x, float* y) {
  int t = threadIdx.x;
  __shared__ int c[8];
  c[t] = t; __syncthreads();
  atomicAdd(&c[0], 0); __syncthreads();
  y[t] = x[c[7 - t]];
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(8)
__global__ void atomic_repeats_a_sum(const float* x, float* y) {
  int t = threadIdx.x;
  __shared__ float s[8];
  s[t] = x[t];
  __syncthreads();
  float v = x[t + 8];
  float w = s[t] + v;
  atomicAdd(&s[t], v);
  __syncthreads();
  y[t] = s[7 - t] * s[t] * w * w;
}
