// Trilinear interpolation of a voxel grid, [D][H][W][C], at coordinates in [-1, 1] that are clamped to its border.
// coords is [P][3] and out is [P][C]. threadIdx.x runs over the channels, and threadIdx.y over a block's points.

__device__ inline float mix(float a, float b, float t) { return a + t * (b - a); }

// Finds the two voxels around a coordinate, and returns how far it lies towards the upper one.
__device__ inline float locate(float coord, int size, int* lo, int* hi) {
  const float position = fminf(fmaxf(0.5f * (coord + 1.0f), 0.0f), 1.0f) * (size - 1);
  *lo = static_cast<int>(position);
  *hi = min(*lo + 1, size - 1);
  return position - *lo;
}

// bench: grid(131072) block(8, 32) let(P = 4194304, D = 192, H = 192, W = 192, C = 8)
#pragma adgen reverse in(voxels, coords) out(out) size(voxels: D * H * W * C, coords: 3 * P, out: P * C)
#pragma adgen check grid(3) block(4, 8) let(P = 21, D = 3, H = 4, W = 3, C = 5) fill(coords: random(-1.1f, 1.1f))
__global__ void grid_sample_variant(const float* __restrict__ voxels, const float* __restrict__ coords,
                                    float* __restrict__ out, int P, int D, int H, int W, int C) {
  const int p = blockIdx.x * blockDim.y + threadIdx.y;
  if (p >= P) return;

  int w0, w1, h0, h1, d0, d1;
  const float tw = locate(coords[3 * p + 0], W, &w0, &w1);
  const float th = locate(coords[3 * p + 1], H, &h0, &h1);
  const float td = locate(coords[3 * p + 2], D, &d0, &d1);

  for (int c = threadIdx.x; c < C; c += blockDim.x) {
    auto voxel = [&](int d, int h, int w) { return voxels[c + C * (w + W * (h + H * d))]; };
    const float front = mix(mix(voxel(d0, h0, w0), voxel(d0, h0, w1), tw),
                            mix(voxel(d0, h1, w0), voxel(d0, h1, w1), tw), th);
    const float back = mix(mix(voxel(d1, h0, w0), voxel(d1, h0, w1), tw),
                           mix(voxel(d1, h1, w0), voxel(d1, h1, w1), tw), th);
    out[p * C + c] = mix(front, back, td);
  }
}
