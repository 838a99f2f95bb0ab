// Gradients of rounded values, which finite differences can't judge, against closed forms.
#include <cuda_bf16.h>

#include "harness.h"
#include "kernels.grad.h"

void test_straight_through() {
  const Array<> x{32, 0}, y{32, 1}, d_x{32, 2}, d_y{32, 3};
  REQUIRE(encode_grad({1, 32}, x, d_x, y, d_y) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) {
    return std::fabs(x.first(i)) < 0.75 ? d_y.first(i) * std::cos(std::rint(4 * x.first(i)) / 4) : 0;
  }));
}

// Summed in 16 bits, ones would stop counting at 256.
void test_sums_are_rounded_once() {
  constexpr int kCount = 2048;
  const Array<> y{kCount, 0}, d_y{kCount, 0};
  const std::vector<float> ones(kCount, 1);
  REQUIRE(cudaMemcpy(d_y, ones.data(), d_y.bytes(), cudaMemcpyHostToDevice) == cudaSuccess);
  const Array<__nv_bfloat16> table{2, 0}, d_table{2, 0};
  REQUIRE(cudaMemset(d_table, 0, d_table.bytes()) == cudaSuccess);
  REQUIRE(spread_grad({kCount / 64, 64}, table, d_table, y, d_y) == cudaSuccess);
  REQUIRE(d_table.holds([](int) { return kCount / 2; }));
}

int main() {
  test_straight_through();
  test_sums_are_rounded_once();
  puts("ok");
}
