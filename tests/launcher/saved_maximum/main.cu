// The forward kernel may round otherwise than the adjoint, so the saved maximum here is off by its last bit.
#include "harness.h"
#include "kernels.grad.h"

template <int Spelling>
void test_best_score() {
  constexpr int kCount = 9;
  const Array<> x{kCount, 0}, d_x{kCount, 1}, y{1, 2}, d_y{1, 3}, top{1, 4};
  int best = 0;
  for (int j = 0; j < kCount; ++j)
    if (x.first(j) > x.first(best)) best = j;
  const float saved = std::nextafter(0.5f * static_cast<float>(x.first(best)), 1.0f);
  REQUIRE(cudaMemcpy(top, &saved, sizeof saved, cudaMemcpyHostToDevice) == cudaSuccess);
  REQUIRE(best_score_grad<Spelling>({1, 32}, x, d_x, y, d_y, top, 1, kCount) == cudaSuccess);
  REQUIRE(d_x.gained([&](int j) { return j == best ? 0.5 * d_y.first(0) : 0; }));
}

int main() {
  test_best_score<0>();
  test_best_score<1>();
  test_best_score<2>();
  puts("ok");
}
