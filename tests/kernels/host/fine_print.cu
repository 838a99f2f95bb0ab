// Host code whose meaning is easy to miss.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

__global__ void scale(const float* x, float* y, float factor, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = factor * sinf(x[threadIdx.x]);
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen forward in(x) out(y) size(x: n, y: n)
#pragma adgen check let(n = 6)
void moves_onto_itself(const float* x, float* y, int n) {
  std::vector<float> list(n);
  float local[6];
  for (int i = 0; i < n; ++i) local[i] = list[i] = x[i] * x[i];
  std::copy(list.begin() + 1, list.end(), list.begin());
  memmove(local + 1, local, 5 * sizeof(float));
  for (int i = 0; i < n; ++i) y[i] = list[i] * local[i];
  memmove(y + 2, y, (n - 2) * sizeof(float));
}

__global__ void mirror(const float* last, const float* first, float* y) {
  const int i = threadIdx.x;
  y[i] = last[-i] * first[i];
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen forward in(x) out(y) size(x: n, y: n)
#pragma adgen check let(n = 8)
void overlaps_backwards(const float* x, float* y, int n) { mirror<<<1, n - 1>>>(x + n - 1, x, y); }

struct Settings {
  int count;
  float gain, bias;
};
__constant__ Settings settings;

__global__ void combine(float* y) { y[0] = settings.gain * settings.bias; }

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen forward in(x) out(y) size(x: n, y: n)
#pragma adgen check let(n = 2)
void sets_two_members(const float* x, float* y, int n) {
  cudaMemcpyToSymbol(settings, x, n * sizeof(float), offsetof(Settings, gain), cudaMemcpyDefault);
  combine<<<1, 1>>>(y);
}

#pragma adgen reverse in(x, a) out(y) size(x: n, y: n)
#pragma adgen forward in(x, a) out(y) size(x: n, y: n)
#pragma adgen check let(n = 4, a = 0.6f)
void uses_cuda_spellings(const float* x, float* y, float a, int n) {
  const std::vector<float> factors{min(a, 2.0f), asinhf(a) + atan2f(a, 2.0f)};
  float first[4];
  memset(first, 0x3f, sizeof first);
  cudaMemcpy(first, x, n / 2 * sizeof(float), cudaMemcpyDeviceToHost);
  union {
    float value;
    int bits;
  } both = {a};
  if (isinf(a) || both.bits < 0) return;
  scale<<<1, max(n, 1)>>>(x, y, factors[0] * first[1] + factors[1] * first[3], n);
}

__constant__ float gain;

__global__ void add_gained(const float* x, float* y) { y[threadIdx.x] += gain * x[threadIdx.x]; }

void gained(const float* x, float* y, int n) { add_gained<<<1, n>>>(x, y); }

#pragma adgen adjoint of(gained) in(x) inout(y)
void gained_adjoint([[maybe_unused]] const float* x, float* d_x, [[maybe_unused]] float* y, float* d_y, int n) {
 gained(d_y, d_x, n); }

#pragma adgen tangent of(gained) in(x) inout(y)
void gained_tangent(const float* x, const float* d_x, float* y, float* d_y, int n) {
  gained(x, y, n);
  gained(d_x, d_y, n);
}

#pragma adgen reverse in(x) inout(y) size(x: n, y: n)
#pragma adgen forward in(x) inout(y) size(x: n, y: n)
#pragma adgen check let(n = 3)
void supplied_reads_a_constant(const float* x, float* y, int n) {
  for (int step = 0; step < 3; ++step) {
    const float now = 1.5f - static_cast<float>(step);
    cudaMemcpyToSymbol(gain, &now, sizeof now);
    gained(x, y, n);
    scale<<<1, 32>>>(y, y, 2, n);
  }
}

#pragma adgen inactive
float draw() { return static_cast<float>(rand() % 100) / 50; }

static void reseed() { srand(7); }

static int rounds_timed = 0;
struct Stopwatch {
  ~Stopwatch() { ++rounds_timed; }
};

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen forward in(x) out(y) size(x: n, y: n)
#pragma adgen check let(n = 3)
void seeds_its_own_numbers(const float* x, float* y, int n) {
  const Stopwatch watch;
  reseed();
  draw();
  srand(static_cast<unsigned>(100 * draw()));
  scale<<<1, 32>>>(x, y, static_cast<float>(rand() % 3 + 1), n);
  scale<<<1, 32>>>(y, y, draw(), n);
}

// clang-format off
#pragma adgen reverse in(x) out(y) size(x: n, y: n)
#pragma adgen check let(n = 3)
void spaces_its_brackets(const float* x, float* y, int n) {
  scale << <n >> 1, 32 >> > (x, y, 2, n);
  scale << <1, 32>>>(y, y, 2, n);
}
// clang-format on
