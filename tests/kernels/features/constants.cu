// Tables and constants from outside the kernel: __constant__ and __device__ data, constexpr values and macros.

#define TAPS 3
#define AT(matrix, r, c) (matrix)[(r) * TAPS + (c)]
#define SQUARE(v) ((v) * (v))
#define FOR_EACH_TAP(k) for (int k = 0; k < TAPS; ++k)
#define HALF 1.0f / 2

struct Material {
  float stiffness;
  int exponent;
};

enum { kRows = 4 };
constexpr double kPi = 3.14159265358979323846;
__constant__ float kWeights[TAPS] = {0.25f, -0.5f, 0.75f};
__constant__ int kOffsets[2][TAPS] = {{0, 1, 1}, {2, 0, 2}};
__constant__ Material kMaterials[2] = {{1.5f, 2}, {0.5f, 3}};
__constant__ float gains[TAPS];
__device__ float bias;

#pragma adgen reverse in(x) out(y) size(x: 8, y: 8)
#pragma adgen check grid(1) block(8) fill(gains: random(1, 2)) let(bias = 0.3f)
__global__ void set_by_the_host(const float* x, float* y) {
  y[threadIdx.x] = sinf(gains[threadIdx.x % TAPS] * x[threadIdx.x] + bias);
}

#pragma adgen reverse in(x) out(y) size(x: kRows * TAPS, y: kRows)
#pragma adgen check grid(1) block(kRows)
__global__ void tables_and_macros(const float* x, float* y) {
  int r = threadIdx.x;
  const int* offsets = kOffsets[r % 2];
  float sum = 0.0f;
  FOR_EACH_TAP(k) sum += kWeights[k] * SQUARE(AT(x, r, offsets[k]) + sum);
  y[r] = sum / HALF * -kPi - -x[r];
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void table_of_structs(const float* x, float* y) {
  static const float coefficients[] = {1.0f, -0.5f, 0.125f};
  const Material& material = kMaterials[threadIdx.x % 2];
  float v = 0.0f;
  for (unsigned k = 0; k < sizeof(coefficients) / sizeof(*coefficients); ++k) v = v * x[threadIdx.x] + coefficients[k];
  y[threadIdx.x] = material.stiffness * powf(v + x[0], material.exponent);
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4) fill(x: random(1, 3))
__global__ void mixed_arithmetic(const float* x, double* y) {
  int i = threadIdx.x, count = 7;
  float v = x[i];
  count *= 0.5f;
  count += v;
  v /= i + 2;
  v *= 1 / 2 + 3 / 2 + 0x1p-2;
  y[i] = v * (i / 2) * count + v / (2 * count / 3) + (v - int(v)) * (i - 2u > 1) + x[i] / -(threadIdx.x + 1.0f);
}
