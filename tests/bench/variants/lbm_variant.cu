// D3Q19 lattice Boltzmann in the pull scheme: a node gathers from its periodic neighbours, collides, and keeps the
// result. Populations are [19][NZ][NY][NX], the launch is flat, and tau is the relaxation time.

#define NDIR 19

__constant__ int dirs[NDIR][3] = {{0, 0, 0},  {1, 0, 0},   {-1, 0, 0}, {0, 1, 0},  {0, -1, 0}, {0, 0, 1},   {0, 0, -1},
                                  {1, 1, 0},  {-1, -1, 0}, {1, 0, 1},  {-1, 0, -1}, {0, 1, 1}, {0, -1, -1}, {1, -1, 0},
                                  {-1, 1, 0}, {1, 0, -1},  {-1, 0, 1}, {0, 1, -1}, {0, -1, 1}};

__device__ __forceinline__ int wrap(int i, int n) { return i < 0 ? i + n : (i >= n ? i - n : i); }

__device__ __forceinline__ float equilibrium(int d, float density, float3 vel) {
  const float w = d == 0 ? 1.f / 3.f : (d < 7 ? 1.f / 18.f : 1.f / 36.f);
  const float eu = 3.f * (dirs[d][0] * vel.x + dirs[d][1] * vel.y + dirs[d][2] * vel.z);
  return w * density * (1.f + eu + 0.5f * eu * eu - 1.5f * (vel.x * vel.x + vel.y * vel.y + vel.z * vel.z));
}

// bench: grid(55296) block(128) let(NX = 192, NY = 192, NZ = 192, tau = 0.625f) fill(src: random(0.02f, 0.08f))
#pragma adgen reverse in(src, tau) out(dst) size(src: NDIR * NX * NY * NZ, dst: NDIR * NX * NY * NZ)
#pragma adgen check grid(2) block(32) let(NX = 4, NY = 3, NZ = 3, tau = 0.625f) fill(src: random(0.02f, 0.08f))
__global__ void lbm_variant(const float* __restrict__ src, float* __restrict__ dst, int NX, int NY, int NZ,
                            float tau) {
  const int nodes = NX * NY * NZ;
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= nodes) return;
  const int ix = node % NX, iy = (node / NX) % NY, iz = node / (NX * NY);

  float pop[NDIR];
  float density = 0.f;
  float3 momentum = make_float3(0.f, 0.f, 0.f);
#pragma unroll
  for (int d = 0; d < NDIR; d++) {
    const int from = wrap(ix - dirs[d][0], NX) + NX * (wrap(iy - dirs[d][1], NY) + NY * wrap(iz - dirs[d][2], NZ));
    pop[d] = src[from + d * nodes];
    density += pop[d];
    momentum.x += pop[d] * dirs[d][0];
    momentum.y += pop[d] * dirs[d][1];
    momentum.z += pop[d] * dirs[d][2];
  }

  const float inv_density = 1.f / density;
  const float3 vel = make_float3(momentum.x * inv_density, momentum.y * inv_density, momentum.z * inv_density);
  const float rate = 1.f / tau;
#pragma unroll
  for (int d = 0; d < NDIR; d++) dst[node + d * nodes] = (1.f - rate) * pop[d] + rate * equilibrium(d, density, vel);
}
