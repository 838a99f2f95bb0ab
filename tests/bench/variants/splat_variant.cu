// Front-to-back blending of 2-D Gaussians over a grey background, into a planar [3][H][W] image. A flat block of 256
// threads renders a 16 x 16 tile, whose Gaussians are ids[offsets[tile]] to ids[offsets[tile + 1] - 1]. Only their
// shapes are staged in shared memory; colours are read where they are needed.
//
// The check and bench scenes scatter Gaussians around every tile corner; a tile lists those of its four corners.

#define SIDE 16
#define THREADS (SIDE * SIDE)
#define CHANNELS 3

struct Footprint {
  float x, y, a, b, c, opacity;
  int id;
};

__device__ inline float coverage(const Footprint& f, float px, float py) {
  const float u = px - f.x, v = py - f.y;
  const float sigma = 0.5f * (f.a * u * u + f.c * v * v) + f.b * u * v;
  return min(0.999f, f.opacity * __expf(-sigma));
}

// bench: grid(8160) block(256) let(W = 1920, H = 1080, count = 121 * 69 * 128, listed = 8160 * 512, background = 0.5f) fill(xy: 16 * (index() % 2 ? index() / 256 / 121 : index() / 256 % 121) + random(-8, 8), conic: index() % 3 == 1 ? random(-0.05f, 0.05f) : random(0.06f, 0.25f), opacity: random(0.1f, 1), rgb: random(0, 1), offsets: 512 * index(), ids: ((index() / 512 / 120 + index() / 2 % 2) * 121 + index() / 512 % 120 + index() % 2) * 128 + index() % 512 / 4)
#pragma adgen reverse in(xy, conic, opacity, rgb) out(image) \
    size(xy: 2 * count, conic: 3 * count, opacity: count, rgb: 3 * count, \
         offsets: ((W + 15) / 16) * ((H + 15) / 16) + 1, ids: listed, image: 3 * W * H)
#pragma adgen check grid(2) block(256) let(W = 19, H = 5, count = 6 * 4, listed = 2 * 16, background = 0.5f) \
    fill(xy: 16 * (index() % 2 ? index() / 8 / 3 : index() / 8 % 3) + random(-8, 8), \
         conic: index() % 3 == 1 ? random(-0.01f, 0.01f) : random(0.02f, 0.08f), \
         opacity: random(0.1f, 1.1f), rgb: random(0, 1), offsets: 16 * index(), \
         ids: (index() / 2 % 2 * 3 + index() / 16 + index() % 2) * 4 + index() % 16 / 4)
__global__ void splat_variant(int W, int H, int count, int listed, const int* __restrict__ offsets,
                              const int* __restrict__ ids, const float* __restrict__ xy,
                              const float* __restrict__ conic, const float* __restrict__ opacity,
                              const float* __restrict__ rgb, float background, float* __restrict__ image) {
  __shared__ Footprint staged[THREADS];

  const int tiles_across = (W + SIDE - 1) / SIDE;
  const int col = blockIdx.x % tiles_across * SIDE + threadIdx.x % SIDE;
  const int row = blockIdx.x / tiles_across * SIDE + threadIdx.x / SIDE;
  const bool visible = col < W && row < H;
  const int first = offsets[blockIdx.x];
  const int total = offsets[blockIdx.x + 1] - first;
  const int rounds = (total + THREADS - 1) / THREADS;

  bool finished = !visible;
  float remaining = 1.0f;
  float colour[CHANNELS] = {0.0f};

  for (int round = 0; round < rounds; round++) {
    if (__syncthreads_count(finished) == THREADS) break;
    const int mine = round * THREADS + threadIdx.x;
    if (mine < total) {
      const int id = ids[first + mine];
      staged[threadIdx.x] = {xy[2 * id], xy[2 * id + 1], conic[3 * id], conic[3 * id + 1], conic[3 * id + 2],
                             opacity[id], id};
    }
    __syncthreads();

    for (int k = 0; !finished && k < min(THREADS, total - round * THREADS); k++) {
      const float alpha = coverage(staged[k], col + 0.5f, row + 0.5f);
      if (alpha >= 1.0f / 255.0f) {
        const float next = remaining * (1.0f - alpha);
        if (next <= 1e-4f) {
          finished = true;
          break;
        }
        for (int ch = 0; ch < CHANNELS; ch++) colour[ch] += alpha * remaining * rgb[staged[k].id * CHANNELS + ch];
        remaining = next;
      }
    }
  }

  if (visible)
    for (int ch = 0; ch < CHANNELS; ch++) image[(ch * H + row) * W + col] = colour[ch] + remaining * background;
}
