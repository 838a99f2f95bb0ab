// A batch of linear layers, out[b] = in[b] weight[b]^T, through shared-memory tiles. Row-major: in is rows x depth,
// weight is cols x depth. A block is BS * BS threads in one dimension, and blockIdx.z picks the batch entry.

#define BS 16

__device__ inline float load_or_zero(const float* matrix, int r, int c, int height, int width) {
  if (r >= height || c >= width) return 0.0f;
  return matrix[r * width + c];
}

// bench: grid(64, 64, 8) block(256) let(batch = 8, rows = 1024, cols = 1024, depth = 1024)
#pragma adgen reverse in(in, weight) out(out) \
    size(in: batch * rows * depth, weight: batch * cols * depth, out: batch * rows * cols)
#pragma adgen check grid(1, 2, 2) block(256) let(batch = 2, rows = 5, cols = 17, depth = 19)
__global__ void matmul_tiled_variant(const float* in, const float* weight, float* out, int batch, int rows, int cols,
                                     int depth) {
  __shared__ float in_tile[BS * BS];
  __shared__ float weight_tile[BS * (BS + 1)];  // padded against bank conflicts

  in += (size_t)blockIdx.z * rows * depth;
  weight += (size_t)blockIdx.z * cols * depth;
  out += (size_t)blockIdx.z * rows * cols;

  const int r = threadIdx.x / BS, c = threadIdx.x % BS;
  const int row0 = blockIdx.x * BS, col0 = blockIdx.y * BS;
  const int tiles = (depth + BS - 1) / BS;

  float acc = 0.0f;
  for (int t = 0; t < tiles; t++) {
    in_tile[r * BS + c] = load_or_zero(in, row0 + r, t * BS + c, rows, depth);
    weight_tile[r * (BS + 1) + c] = load_or_zero(weight, col0 + r, t * BS + c, cols, depth);
    __syncthreads();
#pragma unroll
    for (int e = 0; e < BS; e++) acc += in_tile[r * BS + e] * weight_tile[c * (BS + 1) + e];
    __syncthreads();
  }
  if (row0 + r < rows && col0 + c < cols) out[(row0 + r) * cols + col0 + c] = acc;
}
