// Updates an array in place, passes values through a buffer, and has a counter that must not run twice.
#pragma adgen reverse inout(z) scratch(buffer) size(z: n, buffer: n, calls: 1)
__global__ void update(float* z, float* buffer, float* calls, int n, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  atomicAdd(calls, 1.0f);
  for (int step = 0; step < steps; ++step) {
    buffer[i] = z[i];
    z[i] = sinf(buffer[i]);
  }
}
