// The threads along y store the same values, in a loop that ends on data.
#pragma adgen reverse inout(z) size(z: 8, trips: 1)
#pragma adgen check grid(1) block(2, 2) fill(trips: 3)
__global__ void twins(float* z, const int* trips) {
  for (int trip = 0; trip < trips[0]; ++trip) {
    const float value = z[threadIdx.x * 4 + trip % 4];
    __syncthreads();
    z[threadIdx.x * 4 + trip % 4] = sinf(value);
    __syncthreads();
  }
}
