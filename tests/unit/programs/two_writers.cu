// Several threads store one value to one element, which is no race.
#pragma adgen reverse in(x) out(in_block) size(x: 2, in_block: 2)
#pragma adgen check grid(2) block(40)
__global__ void by_every_thread(const float* x, float* in_block) { in_block[blockIdx.x] = sinf(x[blockIdx.x]); }

#pragma adgen reverse in(x) inout(across_blocks) size(x: 8, across_blocks: 8)
#pragma adgen check grid(2) block(8)
__global__ void by_every_block(const float* x, float* across_blocks) {
  across_blocks[threadIdx.x] = sinf(x[threadIdx.x]);
}

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8)
__global__ void in_shared_memory(const float* x, float* y) {
  __shared__ float staged[1];
  staged[0] = sinf(x[0]);
  __syncthreads();
  y[threadIdx.x] = staged[0] * x[threadIdx.x];
}

#pragma adgen forward in(x) out(with_tangent) size(x: 1, with_tangent: 1)
#pragma adgen check grid(1) block(8)
__global__ void in_forward_mode(const float* x, float* with_tangent) { with_tangent[0] = sinf(x[0]); }
