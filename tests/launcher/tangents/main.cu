// What a tangent's launcher promises, where finite differences can't see it.
#include "harness.h"
#include "kernels.grad.h"

int main() {
  constexpr int kCount = 10;
  Array<> x(kCount, 0), y(kCount, 1), d_y(kCount, 2);
  Array<int> stored(1, 0);
  // An input may be its own direction. What the kernel doesn't store keeps its tangent, and side effects happen once.
  REQUIRE(grow_tangent({1, 32}, x, x, 3, 0.5f, y, d_y, stored, kCount) == cudaSuccess);
  REQUIRE(y.holds([&](int i) { return i % 2 ? y.first(i) : 3 * x.first(i) * x.first(i); }));
  REQUIRE(d_y.holds([&](int i) { return i % 2 ? d_y.first(i) : 6.5 * x.first(i) * x.first(i); }));
  REQUIRE(stored.holds([](int) { return kCount / 2; }) && x.is_unchanged());

  REQUIRE(grow_tangent({1, 32}, x, y, 3, 0, y, d_y, stored, kCount) == cudaErrorInvalidValue);
  REQUIRE(grow_tangent({1, 32}, x, d_y, 3, 0, y, d_y, stored, kCount) == cudaErrorInvalidValue);
  REQUIRE(grow_tangent({1, 32}, x, nullptr, 3, 0, y, d_y, stored, kCount) == cudaErrorInvalidValue);

  const float far = 200;
  Array<> one(1, 1), tangent(1, 2);
  REQUIRE(cudaMemcpy(x, &far, sizeof far, cudaMemcpyHostToDevice) == cudaSuccess);
  REQUIRE(flat_tangent({1, 1}, x, one, 2, 1, y, tangent) == cudaSuccess);
  REQUIRE(tangent.holds([](int) { return 0; }));
}
