// Finite differences stop at a tie, so the softmax's gradient is compared with its closed form.
#include "harness.h"
#include "kernels.grad.h"

template <int Spelling>
void test_softmax() {
  constexpr int kRows = 2, kCount = 32 * kRows;
  const Array<> x{kCount, 0}, y{kCount, 1}, d_x{kCount, 2}, d_y{kCount, 3};
  std::vector<float> scores(kCount);
  for (int i = 0; i < 32; ++i) scores[i] = static_cast<float>(i * 7 % 3);  // the second row is all zeros
  REQUIRE(cudaMemcpy(x, scores.data(), x.bytes(), cudaMemcpyHostToDevice) == cudaSuccess);
  REQUIRE(softmax_grad<Spelling>({kRows, 32}, x, d_x, y, d_y, kRows) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) {
    const int row = i / 32 * 32;
    const double total = sum(32, [&](int j) { return std::exp(scores[row + j]); });
    const double mean = sum(32, [&](int j) { return std::exp(scores[row + j]) * d_y.first(row + j); }) / total;
    return std::exp(scores[i]) / total * (d_y.first(i) - mean);
  }));
}

int main() {
  test_softmax<0>();
  test_softmax<1>();
  test_softmax<2>();
  test_softmax<3>();
  test_softmax<4>();
  test_softmax<5>();
  puts("ok");
}
