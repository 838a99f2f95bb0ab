#include <mma.h>

#pragma adgen reverse in(x) out(y)
__global__ void copy_tile(const float* x, float* y) {
  nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> tile;
  nvcuda::wmma::load_matrix_sync(tile, x, 16, nvcuda::wmma::mem_row_major);  // expect-error: tensor cores
  nvcuda::wmma::store_matrix_sync(y, tile, 16, nvcuda::wmma::mem_row_major);
}
