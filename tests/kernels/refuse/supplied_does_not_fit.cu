__device__ float blend(float a, float b) { return a * b; }

#pragma adgen adjoint of(blend) in(a, b)
__device__ void blend_adjoint(float a, float b, float& d_a, float& d_b, float d_result) {}

#pragma adgen reverse in(x) out(y)
__global__ void mix(const float* x, float* y) { y[0] = blend(x[0], x[1]); }  // expect-error: doesn't fit
