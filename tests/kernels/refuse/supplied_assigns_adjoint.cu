__device__ float first(const float* v) { return v[0]; }

#pragma adgen adjoint of(first) in(v)
__device__ void first_adjoint(const float* v, float* d_v, float d_result) {
  d_v[0] = d_result;  // expect-error: assigns to the adjoint
}

#pragma adgen reverse in(x) out(y)
__global__ void pick(const float* x, float* y) { y[threadIdx.x] = first(x); }
