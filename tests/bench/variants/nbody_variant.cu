// Gravitational accelerations of all pairs. pos and acc are [3][n], and masses are apart. Sources pass through shared
// memory in chunks, and the last chunk is padded with massless ones. Launch with CHUNK threads a block.

#define CHUNK 128

struct Vec3 {
  float x, y, z;
};

__device__ inline void attract(Vec3& a, const Vec3& target, const Vec3& source, float mass, float softening) {
  const Vec3 r = {source.x - target.x, source.y - target.y, source.z - target.z};
  const float dist2 = softening * softening + r.x * r.x + r.y * r.y + r.z * r.z;
  const float strength = mass * rsqrtf(dist2 * dist2 * dist2);
  a.x += strength * r.x;
  a.y += strength * r.y;
  a.z += strength * r.z;
}

// bench: grid(512) block(128) let(n = 65536, softening = 0.1f) fill(pos: random(0, 2), mass: random(0.1f, 2))
#pragma adgen reverse in(pos, mass) out(acc) size(pos: 3 * n, mass: n, acc: 3 * n)
#pragma adgen check grid(2) block(128) let(n = 131, softening = 0.3f) fill(pos: random(0, 2), mass: random(0.1f, 2))
__global__ void nbody_variant(int n, const float* pos, const float* mass, float softening, float* acc) {
  __shared__ float sx[CHUNK], sy[CHUNK], sz[CHUNK], sm[CHUNK];

  const int tid = threadIdx.x;
  const int me = blockIdx.x * CHUNK + tid;
  const int safe = min(me, n - 1);
  const Vec3 p = {pos[safe], pos[n + safe], pos[2 * n + safe]};
  Vec3 a = {0.f, 0.f, 0.f};

  for (int chunk = 0; chunk * CHUNK < n; chunk++) {
    const int src = chunk * CHUNK + tid;
    const bool real = src < n;
    __syncthreads();
    sx[tid] = real ? pos[src] : 0.f;
    sy[tid] = real ? pos[n + src] : 0.f;
    sz[tid] = real ? pos[2 * n + src] : 0.f;
    sm[tid] = real ? mass[src] : 0.f;
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < CHUNK; j++) attract(a, p, Vec3{sx[j], sy[j], sz[j]}, sm[j], softening);
  }

  if (me < n) {
    acc[me] = a.x;
    acc[n + me] = a.y;
    acc[2 * n + me] = a.z;
  }
}
