// C = alpha A B^T in BLAS's column-major layout, with leading dimensions. A is M x K, B is N x K, C is M x N.
// A flat launch has one thread for each element of C.

#define AT(i, j, ld) ((i) + (j) * (ld))

// bench: grid(16384) block(256) let(M = 2048, N = 2048, K = 2048, alpha = 0.5f, lda = 2048, ldb = 2048, ldc = 2048)
#pragma adgen reverse in(A, B) out(C) size(A: lda * K, B: ldb * K, C: ldc * N)
#pragma adgen check grid(3) block(64) let(M = 13, N = 11, K = 9, alpha = 0.5f, lda = 16, ldb = 12, ldc = 14)
__global__ void matmul_variant(int M, int N, int K, float alpha, const float* __restrict__ A, int lda,
                               const float* __restrict__ B, int ldb, float* __restrict__ C, int ldc) {
  const int element = threadIdx.x + blockDim.x * blockIdx.x;
  if (element < M * N) {
    const int i = element % M;
    const int j = element / M;
    float dot = 0.f;
    for (int p = 0; p < K; p++) {
      dot = fmaf(A[AT(i, p, lda)], B[AT(j, p, ldb)], dot);
    }
    C[AT(i, j, ldc)] = alpha * dot;
  }
}
