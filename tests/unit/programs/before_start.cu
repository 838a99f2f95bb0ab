// The kernel reads before its pointer, by an index that only the data gives.
__global__ void pick(const float* row, const int* ids, float* y) { y[threadIdx.x] = row[ids[threadIdx.x] - 1]; }

#pragma adgen reverse in(x) out(y) size(x: 8, ids: 4, y: 4)
#pragma adgen check
void second_half(const float* x, const int* ids, float* y) { pick<<<1, 4>>>(x + 4, ids, y); }
