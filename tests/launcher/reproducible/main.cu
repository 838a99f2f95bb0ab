// The gradient of a gather is the sum of its seeds, entry by entry. It must have the same bits in whichever order the
// seeds come, and be as close as a sum in its own precision, over the whole range of exponents.
#include <algorithm>
#include <limits>
#include <random>

#include "harness.h"
#include "kernels.grad.h"

namespace {

#ifdef __NVCC__
constexpr int kTerms = 1 << 22, kOrders = 8;
#else
constexpr int kTerms = 1 << 10, kOrders = 3;
#endif

template <class T>
struct Seed {
  int entry;
  T value;
};

template <class T>
T* upload(const std::vector<T>& values) {
  T* data = nullptr;
  REQUIRE(cudaMalloc(&data, values.size() * sizeof(T)) == cudaSuccess);
  REQUIRE(cudaMemcpy(data, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice) == cudaSuccess);
  return data;
}

template <class T>
std::vector<T> gradient_of(const std::vector<Seed<T>>& seeds, int entries) {
  std::vector<int> ids;
  std::vector<T> values, gradient(entries);
  for (const Seed<T>& seed : seeds) ids.push_back(seed.entry), values.push_back(seed.value);
  const int n = static_cast<int>(seeds.size());
  T *const table = upload(gradient), *const d_table = upload(gradient), *const y = upload(values),
           *const d_y = upload(values);
  int* const on_device = upload(ids);
  REQUIRE(gather_grad<T>({(n + 127) / 128, 128}, table, d_table, on_device, y, d_y, entries, n) == cudaSuccess);
  REQUIRE(cudaMemcpy(gradient.data(), d_table, entries * sizeof(T), cudaMemcpyDeviceToHost) == cudaSuccess);
  for (void* array : std::initializer_list<void*>{table, d_table, y, d_y, on_device}) cudaFree(array);
  return gradient;
}

// Each entry's terms lie within `spread` binades of an exponent of its own, from the subnormal ones up.
template <class T>
void test_sums(int entries, int spread) {
  using Limits = std::numeric_limits<T>;
  const int lowest = Limits::min_exponent - Limits::digits, range = Limits::max_exponent - 24 - lowest - spread;
  std::mt19937 random(entries + spread);
  std::vector<Seed<T>> seeds;
  std::vector<long double> sums(entries), sizes(entries);
  for (int i = 0; i < kTerms; ++i) {
    const int entry = static_cast<int>(random() % entries);
    const int exponent = lowest + range * (entry + 1) / entries + static_cast<int>(random() % spread);
    const T value = std::ldexp(static_cast<T>(random() / 2147483647.0 - 1), exponent);
    seeds.push_back({entry, value});
    sums[entry] += value;
    sizes[entry] += std::fabs(value);
  }
  const std::vector<T> first = gradient_of(seeds, entries);
  for (int entry = 0; entry < entries; ++entry)
    REQUIRE(std::fabs(first[entry] - sums[entry]) <= 4 * Limits::epsilon() * sizes[entry]);
  for (int order = 1; order < kOrders; ++order) {
    std::shuffle(seeds.begin(), seeds.end(), random);
    if (order == 1)
      std::sort(seeds.begin(), seeds.end(), [](auto a, auto b) { return std::fabs(a.value) < std::fabs(b.value); });
    REQUIRE(memcmp(gradient_of(seeds, entries).data(), first.data(), entries * sizeof(T)) == 0);
  }
}

template <class T>
void test_special_values() {
  using Limits = std::numeric_limits<T>;
  const T infinity = Limits::infinity(), least = Limits::denorm_min(), most = Limits::max();
  const std::vector<Seed<T>> seeds = {{0, infinity},  {0, -1},     {1, 1},    {1, -infinity}, {2, infinity},
                                      {2, -infinity}, {3, T(NAN)}, {3, 1},    {4, least},     {4, least},
                                      {5, -most},     {6, most},   {6, most}, {7, 0.1f},      {7, -0.1f}};
  const std::vector<T> sums = gradient_of(seeds, 8);
  REQUIRE(sums[0] == infinity && sums[1] == -infinity && std::isnan(sums[2]) && std::isnan(sums[3]));
  REQUIRE(sums[4] == 2 * least && sums[5] == -most && sums[6] == infinity && sums[7] == 0);
}

template <class T>
void test_type() {
  test_special_values<T>();
  test_sums<T>(100, 4);
  test_sums<T>(7, 60);
  test_sums<T>(1, 200);
}

}  // namespace

int main() {
  test_type<float>();
  test_type<double>();
}
