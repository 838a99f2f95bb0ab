#include <cstring>

struct Record {
  float value;
  int payload;
};

__global__ void pack(const float* x, Record* records) { records[threadIdx.x] = {1, __float_as_int(x[threadIdx.x])}; }
__global__ void unpack(const Record* records, float* y) { y[threadIdx.x] = __int_as_float(records[threadIdx.x].payload); }
__global__ void from_bits(int bits, float* y) { y[threadIdx.x] = __int_as_float(bits); }

#pragma adgen reverse in(x) out(y) size(x: 32, y: 32)
void in_a_member(const float* x, float* y) {
  Record* records;
  cudaMalloc(&records, 32 * sizeof(Record));
  pack<<<1, 32>>>(x, records);  // expect-error: through an integer
  unpack<<<1, 32>>>(records, y);
}

#pragma adgen reverse in(gain) out(y) size(y: 32)
void in_an_argument(float gain, float* y) {
  int bits;
  memcpy(&bits, &gain, sizeof bits);  // expect-error: the bits of
  from_bits<<<1, 32>>>(bits, y);
}
