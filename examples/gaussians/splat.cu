// Tile-based alpha blending of 2-D Gaussians, front to back. A block renders one SPLAT_TILE x SPLAT_TILE tile.
// Tile t blends the Gaussians list[tile_start[t]], ... up to the next tile's start, fetched a batch at a time.
// Per Gaussian: means (x, y), conics (the inverse covariance's xx, xy, yy), opacities, colors (r, g, b).
//
// The check and bench scenes scatter Gaussians around every tile corner; a tile lists those of its four corners.

constexpr int SPLAT_TILE = 16;
constexpr int SPLAT_BATCH = SPLAT_TILE * SPLAT_TILE;

// bench: grid(120, 68) block(16, 16) let(width = 1920, height = 1080, n_gaussians = 121 * 69 * 128, n_entries = 120 *
// 68 * 512) fill(means: 16 * (index() % 2 ? index() / 256 / 121 : index() / 256 % 121) + random(-8, 8), conics: index()
// % 3 == 1 ? random(-0.05f, 0.05f) : random(0.06f, 0.25f), opacities: random(0.1f, 1), colors: random(0, 1),
// tile_start: 512 * index(), list: ((index() / 512 / 120 + index() / 2 % 2) * 121 + index() / 512 % 120 + index() % 2)
// * 128 + index() % 512 / 4)
#pragma adgen reverse in(means, conics, opacities, colors)out(image)                                           \
    size(means : 2 * n_gaussians, conics : 3 * n_gaussians, opacities : n_gaussians, colors : 3 * n_gaussians, \
         tile_start : ((width + 15) / 16) * ((height + 15) / 16), list : n_entries, image : 3 * width * height)
#pragma adgen check grid(2, 2) block(16, 16) let(width = 27, height = 21, n_gaussians = 9 * 75, n_entries = 4 * 300) \
    fill(                                                                                                            \
        means : 16 * (index() % 2 ? index() / 150 / 3 : index() / 150 % 3) + random(-8, 8),                          \
        conics : index() % 3 == 1 ? random(-0.03f, 0.03f) : random(0.04f, 0.15f), opacities : random(0.1f, 1.1f),    \
        colors : random(0, 1), tile_start : 300 * index(),                                                           \
        list : ((index() / 300 / 2 + index() / 2 % 2) * 3 + index() / 300 % 2 + index() % 2) * 75 + index() % 300 / 4)
__global__ void splat(const float* means, const float* conics, const float* opacities, const float* colors,
                      const int* tile_start, const int* list, float* image, int width, int height, int n_gaussians,
                      int n_entries) {
  __shared__ float2 s_mean[SPLAT_BATCH];
  __shared__ float4 s_conic[SPLAT_BATCH];  // the opacity rides in w
  __shared__ float3 s_color[SPLAT_BATCH];

  int x = blockIdx.x * SPLAT_TILE + threadIdx.x;
  int y = blockIdx.y * SPLAT_TILE + threadIdx.y;
  int rank = threadIdx.y * SPLAT_TILE + threadIdx.x;
  int tile = blockIdx.y * gridDim.x + blockIdx.x;
  int begin = tile_start[tile];
  int end = tile + 1 < gridDim.x * gridDim.y ? tile_start[tile + 1] : n_entries;

  bool inside = x < width && y < height;
  bool done = !inside;
  float T = 1.0f;
  float3 pixel = make_float3(0.0f, 0.0f, 0.0f);

  for (int batch = begin; batch < end; batch += SPLAT_BATCH) {
    if (__syncthreads_and(done)) break;
    if (batch + rank < end) {
      int g = list[batch + rank];
      s_mean[rank] = make_float2(means[2 * g], means[2 * g + 1]);
      s_conic[rank] = make_float4(conics[3 * g], conics[3 * g + 1], conics[3 * g + 2], opacities[g]);
      s_color[rank] = make_float3(colors[3 * g], colors[3 * g + 1], colors[3 * g + 2]);
    }
    __syncthreads();

    int count = min(SPLAT_BATCH, end - batch);
    for (int j = 0; j < count && !done; ++j) {
      float dx = s_mean[j].x - (x + 0.5f), dy = s_mean[j].y - (y + 0.5f);
      float4 conic = s_conic[j];
      float power = -0.5f * (conic.x * dx * dx + conic.z * dy * dy) - conic.y * dx * dy;
      float alpha = fminf(0.99f, conic.w * expf(power));
      if (alpha < 1.0f / 255.0f) continue;

      pixel.x += s_color[j].x * alpha * T;
      pixel.y += s_color[j].y * alpha * T;
      pixel.z += s_color[j].z * alpha * T;
      T *= 1.0f - alpha;
      if (T < 1e-4f) done = true;
    }
  }

  if (inside) {
    float* out = image + 3 * (y * width + x);
    out[0] = pixel.x;
    out[1] = pixel.y;
    out[2] = pixel.z;
  }
}
