// Arrays of more than 2^31 elements and tapes past 4 GB, against closed forms. It needs a GPU with 48 GB.
#include <cstdint>

#include "harness.h"
#include "kernels.grad.h"

namespace {

constexpr int kManyRows = (1 << 21) + 8, kManyCols = 1024;
#ifdef __NVCC__
constexpr int kRows = kManyRows, kCols = kManyCols, kSteps = 600'000;
#else  // the CPU executor tries the same calls in small
constexpr int kRows = 8, kCols = 64, kSteps = 40;
#endif
constexpr size_t kCount = size_t{kRows} * kCols;
constexpr unsigned kBlock = 256, kBlocks = kCount / kBlock;
constexpr int kOutputs = 64;

// With a prime period, so that an index that has wrapped finds another value.
__device__ float pattern(size_t i, int phase) { return static_cast<float>((i * 37 + phase * 101) % 251) / 251 - 0.5f; }

struct Input {
  __device__ float operator()(size_t i) const { return pattern(i, 0); }
};
struct Seed {
  __device__ float operator()(size_t i) const { return pattern(i, 1); }
};
struct Zero {
  __device__ float operator()(size_t) const { return 0; }
};
struct OfSine {
  size_t flipped = 0;
  __device__ float operator()(size_t i) const { return Seed()(i ^ flipped) * cosf(Input()(i)); }
};
struct OfTwoSines {
  __device__ float operator()(size_t i) const { return OfSine()(i) * cosf(sinf(Input()(i))); }
};
struct OfNeighbours {
  __device__ float operator()(size_t i) const {
    return (i + 1 < kCount ? Seed()(i) * Input()(i + 1) : 0) + (i > 0 ? Seed()(i - 1) * Input()(i - 1) : 0);
  }
};
struct OfSquares {
  __device__ float operator()(size_t i) const { return 2 * Input()(i) * Seed()(i / kCols); }
};
struct OfProjection {
  __device__ float operator()(size_t i) const {
    float total = 0;
    for (int output = 0; output < kOutputs; ++output)
      total += Seed()(i / kCols * kOutputs + output) * Input()(i % kCols * kOutputs + output);
    return total;
  }
};

template <class Value>
__global__ void fill(float* array, Value value) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  array[i] = value(i);
}

template <class Value>
__global__ void compare(const float* array, Value value, float* differs) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (!(fabsf(array[i] - value(i)) < 1e-4f)) atomicAdd(differs, 1.0f);
}

template <class Value>
bool holds(const float* array, Value value) {
  const Array<> differs(1, 0);
  compare<<<kBlocks, kBlock>>>(array, value, differs);
  return cudaGetLastError() == cudaSuccess && differs.is_unchanged();
}

struct Arrays {
  float *x, *d_x, *y, *d_y;

  // `offset` misaligns them.
  explicit Arrays(int offset) : offset_(offset) {
    for (float** array : {&x, &d_x, &y, &d_y}) {
      REQUIRE(cudaMalloc(array, (kCount + kCols * kOutputs + offset) * sizeof(float)) == cudaSuccess);
      *array += offset;
    }
    fill<<<kBlocks + kCols * kOutputs / kBlock, kBlock>>>(x, Input());
    fill<<<kBlocks, kBlock>>>(d_y, Seed());
    fill<<<kBlocks, kBlock>>>(d_x, Zero());
  }
  ~Arrays() {
    for (float* array : {x, d_x, y, d_y}) cudaFree(array - offset_);
  }

  // Also clears the gradient for the next call.
  template <class Gradient>
  bool gives(cudaError_t status, Gradient gradient) const {
    if (status != cudaSuccess) fprintf(stderr, "%s\n", adgen::last_error());
    const bool is_right = status == cudaSuccess && holds(d_x, gradient) && holds(x, Input());
    fill<<<kBlocks, kBlock>>>(d_x, Zero());
    return is_right;
  }

 private:
  int offset_;
};

void test_large_arrays(int offset) {
  const Arrays a(offset);
  fill<<<kBlocks, kBlock>>>(a.d_x, Seed());
  REQUIRE(a.gives(by_rows_grad({kRows, 32}, a.x, a.d_x, a.y, a.d_y, kRows, kCols), OfSine()));
  REQUIRE(a.gives(by_unsigned_grad({kBlocks, kBlock}, a.x, a.d_x, a.y, a.d_y, kCount), OfSine()));
  REQUIRE(a.gives(by_strides_grad({kBlocks / 1000 + 1, kBlock}, a.x, a.d_x, a.y, a.d_y, kCount), OfSine()));
  REQUIRE(a.gives(neighbours_grad({kBlocks, kBlock}, a.x, a.d_x, a.y, a.d_y, kCount), OfNeighbours()));
  REQUIRE(a.gives(shuffled_grad({kBlocks, kBlock}, a.x, a.d_x, a.y, a.d_y, kCount), OfSine{5}));
  REQUIRE(a.gives(row_squares_grad({kRows, 32}, a.x, a.d_x, a.y, a.d_y, kRows, kCols), OfSquares()));
  const adgen::Launch tiles{dim3(kRows / 8, kOutputs / 32), dim3(32, 8)};
  REQUIRE(a.gives(project_grad(tiles, a.x, a.d_x, a.x, a.y, a.d_y, kRows, kCols, kOutputs), OfProjection()));
  fill<<<kBlocks, kBlock>>>(a.d_x, Seed());
  REQUIRE(a.gives(in_place_grad({kRows, 32}, a.x, a.d_x, kRows, kCols), OfTwoSines()));
}

void test_sizes_do_not_wrap() {
  const Array<> x(1, 0), d_x(1, 1);
  REQUIRE(in_place_grad_workspace({kManyRows, 32}, x, d_x, kManyRows, kManyCols) >=
          size_t{kManyRows} * kManyCols * sizeof(float));
}

// On a GPU, one block's values at all steps would take 4.9 GB.
void test_long_loop() {
  constexpr int kThreads = 1024;
  const Array<double> x(kThreads, 0), d_x(kThreads, 1), y(16 * kThreads, 2), d_y(16 * kThreads, 3);
  REQUIRE(drift_grad({1, kThreads}, x, d_x, y, d_y, kThreads, kSteps) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) {
    double value = x.first(i), slope = 1, total = 0;
    for (int left = kSteps - 1; left >= 0; --left) {
      slope *= 1 - 2 * value / kSteps;
      value += (1 - value * value) / kSteps;
      if (left < 16) total += slope * d_y.first(left * kThreads + i);
    }
    return total;
  }));
}

// The CPU executor's memory can't be used up.
void test_workspace_that_cannot_be_had() {
#ifdef __NVCC__
  const Arrays a(0);
  cudaMemPool_t pool;
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess && cudaDeviceGetMemPool(&pool, 0) == cudaSuccess);
  REQUIRE(cudaMemPoolTrimTo(pool, 0) == cudaSuccess);
  size_t free = 0, total = 0;
  void* ballast = nullptr;
  REQUIRE(cudaMemGetInfo(&free, &total) == cudaSuccess && cudaMalloc(&ballast, free - kCount) == cudaSuccess);
  REQUIRE(in_place_grad({kRows, 32}, a.x, a.d_y, kRows, kCols) == cudaErrorMemoryAllocation);
  REQUIRE(cudaFree(ballast) == cudaSuccess && cudaGetLastError() == cudaErrorMemoryAllocation);
  REQUIRE(holds(a.x, Input()) && holds(a.d_y, Seed()));
  REQUIRE(in_place_grad({kRows, 32}, a.x, a.d_y, kRows, kCols) == cudaSuccess && holds(a.d_y, OfTwoSines()));
#endif
}

}  // namespace

int main() {
  test_sizes_do_not_wrap();
  for (const int offset : {0, 1}) test_large_arrays(offset);
  test_long_loop();
  test_workspace_that_cannot_be_had();
}
