// `adgen check` draws no zero seeds, so these are compared with the gradient's closed form.
#include "harness.h"
#include "kernels.grad.h"

constexpr int kCount = 150, kTerms = 40;

// Of the five warps, the first has no seed, the next three have one each, and the last has many.
bool has_total(int i) { return i == 32 || i == 95 || i >= 128; }
bool has_squares(int i) { return i == 100 || i >= 140; }

void mask(const Array<>& seeds, bool (*is_kept)(int)) {
  for (int i = 0; i < kCount; ++i)
    if (!is_kept(i)) REQUIRE(cudaMemset(seeds + i, 0, sizeof(float)) == cudaSuccess);
}

void test_masked_seeds(bool passes_squares) {
  const Array<> x{kCount, 0}, w{kTerms, 1}, d_x{kCount, 2}, d_w{kTerms, 3};
  const Array<> total{kCount, 4}, squares{kCount, 5}, d_total{kCount, 6}, d_squares{kCount, 7};
  mask(d_total, has_total);
  mask(d_squares, has_squares);
  REQUIRE(waves_grad({3, 64}, x, d_x, w, d_w, total, d_total, squares, passes_squares ? +d_squares : nullptr, kCount,
                     kTerms) == cudaSuccess);
  const auto d_angle = [&](int i, int j) {
    const double value = sum(kTerms, [&](int term) { return std::sin(x.first(i) * w.first(term)); });
    const double d_sum =
        (has_total(i) ? d_total.first(i) : 0) + (passes_squares && has_squares(i) ? 2 * value * d_squares.first(i) : 0);
    return d_sum * std::cos(x.first(i) * w.first(j));
  };
  REQUIRE(d_x.gained([&](int i) { return sum(kTerms, [&](int j) { return d_angle(i, j) * w.first(j); }); }));
  REQUIRE(d_w.gained([&](int j) { return sum(kCount, [&](int i) { return d_angle(i, j) * x.first(i); }); }));
}

int main() {
  test_masked_seeds(true);
  test_masked_seeds(false);
  puts("ok");
}
