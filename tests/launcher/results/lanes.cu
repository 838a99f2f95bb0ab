// A device function's adjoint, called after some lanes that its mask names have exited.
#pragma adgen reverse in(x)
__device__ float scale_by_lane(float x) { return x * __shfl_sync(0xffffffffu, x, 16); }

__device__ void scale_by_lane_grad(float x, float& d_x, float d_result);

__global__ void some_lanes(const float* x, float* d_x, int lanes) {
  if (static_cast<int>(threadIdx.x) >= lanes) return;
  scale_by_lane_grad(x[threadIdx.x], d_x[threadIdx.x], 1);
}

cudaError_t scale_by_lane_in_some(const float* x, float* d_x, int lanes) {
  some_lanes<<<1, 32>>>(x, d_x, lanes);
  return cudaGetLastError();
}
