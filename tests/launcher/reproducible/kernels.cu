// adgen-flags: --reproducible
#pragma adgen reverse in(table) out(y) size(table: entries, ids: n, y: n) instantiate(<float>, <double>)
template <class T>
__global__ void gather(const T* table, const int* ids, T* y, int entries, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && ids[i] < entries) y[i] = table[ids[i]];
}
