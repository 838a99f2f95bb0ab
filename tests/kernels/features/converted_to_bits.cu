// Integers that are made from floats and read as floats, where a derivative of zero is the true one.
#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void range_reduction(const float* x, float* y, int n) {
  const float t = 4 * x[threadIdx.x];
  const int whole = __float2int_rd(t);
  const float rest = t - whole;
  y[threadIdx.x] = __int_as_float((whole + 127) << 23) * (1 + rest * (0.6565f + 0.3435f * rest));
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void cell_noise(const float* x, float* y, int n) {
  const unsigned cell = static_cast<int>(floorf(3 * x[threadIdx.x]));
  const float noise = __uint_as_float(0x3f800000u | (cell * 2654435761u) >> 9);
  y[threadIdx.x] = noise * x[threadIdx.x];
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void index_in_a_float(const float* x, float* y, int n) {
  __shared__ float2 records[32];
  const float t = 4 * x[threadIdx.x] + 8;
  const int cell = static_cast<int>(t);
  records[threadIdx.x] = make_float2(t - cell, __int_as_float(cell));
  __syncthreads();
  const float2 record = records[31 - threadIdx.x];
  y[threadIdx.x] = record.x * record.x * __float_as_int(record.y);
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void rounded_on_purpose(const float* x, float* y, int n) {
#pragma adgen inactive
  const int tenths = __float2int_rn(10 * x[threadIdx.x]);
  y[threadIdx.x] = x[threadIdx.x] * (__int_as_float(tenths + 0x4b400000) - 12582912.0f);
}

// Sums of integers that are counts or keys, and a fixed-point sum that nothing reads.
#pragma adgen reverse in(x) out(y) size(x: n, y: n, total: 1)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void integer_sums(const float* x, float* y, unsigned long long* total, int n) {
  int steps = 0;
  for (int i = 0; i < n; ++i) steps += static_cast<int>(4 * x[i] + 4);
  atomicAdd(total, static_cast<unsigned long long>(fabsf(x[threadIdx.x]) * 4294967296.0f));
  y[threadIdx.x] = x[threadIdx.x] * steps;
}

// A rounded float whose integer is then added to, and a hash of a scaled one.
#pragma adgen reverse in(x, table) out(y) size(x: n, table: 4, y: n, image: n)
#pragma adgen check grid(1) block(32) let(n = 32)
__global__ void cells_and_hashes(const float* x, const float* table, float* y, int* image, int n) {
  const float t = 3 * x[threadIdx.x], cell = floorf(t);
  int i = static_cast<int>(cell);
  if (i < 0) i += n / 8;
  image[threadIdx.x] += static_cast<int>(cell);
  unsigned hash = n;
  hash += static_cast<unsigned>((cell + 4) * 100000.0f);
  hash ^= hash >> 13;
  y[threadIdx.x] = (t - cell) * table[i] * (hash * 2654435761u >> 24);
}
