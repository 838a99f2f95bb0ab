#pragma adgen reverse in(x)  // expect-error: no output
__global__ void forgets_out(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }

#pragma adgen reverse in(x) out(y) size(x: blockDim.x)  // expect-error: only device code
__global__ void sized_by_launch(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
