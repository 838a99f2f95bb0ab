// How launchers are named and declared, in a source that includes its own generated header.
#include "harness.h"
#include "main.grad.h"

namespace physics::waves {

struct Line {
  const float* x;
  float slope;
  int n;
};

#pragma adgen reverse in(x) out(y) instantiate(<float, 2>, <double, 3>)
template <class T, int kPower>
__global__ void power(const T* x, T* y) {
  T product = 1;
  for (int k = 0; k < kPower; ++k) product *= x[threadIdx.x];
  y[threadIdx.x] = product;
}

namespace {

#pragma adgen reverse in(line.x, line.slope) out(y)
__global__ void evaluate(Line line, float* y) {
  const int i = threadIdx.x;
  if (i < line.n) y[i] = line.slope * line.x[i];
}

}  // namespace
}  // namespace physics::waves

__constant__ float offset;

#pragma adgen reverse in(x) out(y)
static __global__ void square_shifted(const float* x, float* y) {
  y[threadIdx.x] = (x[threadIdx.x] + offset) * (x[threadIdx.x] + offset);
}

constexpr int n = 32;

template <class T, int kPower>
void test_instance() {
  const Array<T> x(n, 0), d_x(n, 1), y(n, 2), d_y(n, 3);
  const size_t bytes = physics::waves::power_grad_workspace<T, kPower>({1, n}, x, d_x, y, d_y);
  const Array<> memory(static_cast<int>(bytes / sizeof(float)) + 1, 4);
  REQUIRE(physics::waves::power_grad<T, kPower>({1, n, 0, nullptr, memory, bytes}, x, d_x, y, d_y) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) { return d_y.first(i) * kPower * std::pow(x.first(i), kPower - 1); }));
}

void test_members_of_a_parameter() {
  const Array<> x(n, 0), d_x(n, 1), y(n, 2), d_y(n, 3), d_slope(1, 4);
  const physics::waves::Line line = {x, 3, n};
  physics::waves::evaluate<<<1, n>>>(line, y);
  REQUIRE(y.holds([&](int i) { return 3 * x.first(i); }));
  REQUIRE(physics::waves::evaluate_grad({1, n}, line, d_x, d_slope, y, d_y) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) { return 3 * d_y.first(i); }));
  REQUIRE(d_slope.gained([&](int) { return sum(n, [&](int i) { return d_y.first(i) * x.first(i); }); }));
}

void test_constant_variable() {
  const Array<> x(n, 0), d_x(n, 1), y(n, 2), d_y(n, 3);
  const float value = 2;
  REQUIRE(cudaMemcpyToSymbol(offset, &value, sizeof value) == cudaSuccess);
  square_shifted<<<1, n>>>(x, y);
  REQUIRE(square_shifted_grad({1, n}, x, d_x, y, d_y) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) { return 2 * (x.first(i) + value) * d_y.first(i); }));
}

int main() {
  test_instance<float, 2>();
  test_instance<double, 3>();
  test_members_of_a_parameter();
  test_constant_variable();
}
