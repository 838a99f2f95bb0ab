// Which arguments a launcher accepts, and that it does nothing with those that it rejects.
#include <string>
#include <thread>

#include "harness.h"
#include "kernels.grad.h"

namespace {

constexpr int n = 100;

// A valid call, of which each test changes one argument.
struct Call {
  Array<> arrays[8] = {{n, 0}, {n, 1}, {n, 2}, {n, 3}, {n, 4}, {n, 5}, {n, 6}, {1, 7}};
  float *x = arrays[0], *bias = arrays[1], *mask = arrays[2], *y = arrays[3], *d_y = arrays[4];
  float *d_x = arrays[5], *d_bias = arrays[6], *d_gain = arrays[7];
  adgen::Launch launch = {2, 64};

  cudaError_t run() const { return iterate_grad(launch, x, d_x, bias, d_bias, 0.7f, d_gain, mask, y, d_y, n, 70); }
  size_t workspace() const {
    return iterate_grad_workspace(launch, x, d_x, bias, d_bias, 0.7f, d_gain, mask, y, d_y, n, 70);
  }
  bool did_nothing() const {
    for (const Array<>& array : arrays)
      if (!array.is_unchanged()) return false;
    return true;
  }
};

bool error_names(const std::string& name) {
  const bool found = (adgen::last_error() + std::string(" ")).find(" " + name + " ") != std::string::npos;
  if (!found) fprintf(stderr, "'%s' does not name %s\n", adgen::last_error(), name.c_str());
  return found;
}

bool rejects(const Call& call, const char* name) {
  return call.run() == cudaErrorInvalidValue && error_names(name) && call.did_nothing();
}

bool rejects_host_pointer(float* Call::* argument, const char* name) {
  std::vector<float> on_host(n);
  Call call;
  call.*argument = on_host.data();
  return rejects(call, name);
}

bool rejects_null(float* Call::* argument, const char* name) {
  Call call;
  call.*argument = nullptr;
  return rejects(call, name);
}

// Both as one array, and with only one element in common.
bool rejects_overlap(float* Call::* a, const char* a_name, float* Call::* b, const char* b_name) {
  for (const int shift : {0, n - 1}) {
    Call call;
    const Array<> both(2 * n, 8);
    call.*a = both;
    call.*b = both + shift;
    if (!rejects(call, a_name) || !error_names(b_name) || !both.is_unchanged()) return false;
  }
  return true;
}

#define ARGUMENT(name) &Call::name, #name

void test_pointers() {
  REQUIRE(rejects_host_pointer(ARGUMENT(x)));
  REQUIRE(rejects_host_pointer(ARGUMENT(mask)));
  REQUIRE(rejects_host_pointer(ARGUMENT(d_x)));
  REQUIRE(rejects_host_pointer(ARGUMENT(d_y)));
  REQUIRE(rejects_host_pointer(ARGUMENT(d_gain)));
  REQUIRE(rejects_null(ARGUMENT(d_x)));
  REQUIRE(rejects_null(ARGUMENT(d_y)));
  REQUIRE(rejects_null(ARGUMENT(d_gain)));
  REQUIRE(rejects_null(ARGUMENT(d_bias)));

  Call call;
  call.bias = call.d_bias = nullptr;
  REQUIRE(call.run() == cudaSuccess && *adgen::last_error() == '\0' && !call.arrays[5].is_unchanged());
}

void test_overlaps() {
  REQUIRE(rejects_overlap(ARGUMENT(x), ARGUMENT(y)));
  REQUIRE(rejects_overlap(ARGUMENT(y), ARGUMENT(mask)));
  REQUIRE(rejects_overlap(ARGUMENT(x), ARGUMENT(d_x)));
  REQUIRE(rejects_overlap(ARGUMENT(d_x), ARGUMENT(mask)));
  REQUIRE(rejects_overlap(ARGUMENT(d_x), ARGUMENT(d_y)));
  REQUIRE(rejects_overlap(ARGUMENT(d_y), ARGUMENT(d_gain)));
  REQUIRE(rejects_overlap(ARGUMENT(d_bias), ARGUMENT(d_x)));

  Call call;
  const Array<> neighbours(2 * n, 8);
  call.x = neighbours;
  call.y = neighbours + n;
  REQUIRE(call.run() == cudaSuccess);
}

void test_workspace() {
  Call call;
  const size_t bytes = call.workspace();
  REQUIRE(bytes > 0 && call.did_nothing());
  const Array<> memory(static_cast<int>(bytes / sizeof(float)) + 1, 8);
  call.launch = {2, 64, 0, nullptr, memory, bytes - 1};
  REQUIRE(rejects(call, "workspace") && memory.is_unchanged());
  std::vector<char> on_host(bytes);
  call.launch = {2, 64, 0, nullptr, on_host.data(), bytes};
  REQUIRE(rejects(call, "workspace"));

  // Exactly enough is enough, however it is aligned, and gives what the pool's memory gives.
  const Call pooled;
  call.launch = {2, 64, 0, nullptr, memory + 1, bytes};
  REQUIRE(call.run() == cudaSuccess && pooled.run() == cudaSuccess && !memory.is_unchanged());
  float expected[n];
  REQUIRE(cudaMemcpy(expected, pooled.d_bias, sizeof expected, cudaMemcpyDeviceToHost) == cudaSuccess);
  REQUIRE(call.arrays[6].holds([&](int i) { return expected[i]; }));
}

void test_empty_grid() {
  Call call;
  call.launch.grid = dim3(2, 0);
  REQUIRE(call.run() == cudaSuccess);
  REQUIRE(call.arrays[6].holds([](int) { return 0; }));
  REQUIRE(unchanged(call.arrays[3], call.arrays[5], call.arrays[7]));
}

void test_errors_belong_to_their_thread() {
  REQUIRE(rejects_null(ARGUMENT(d_x)));
  std::thread([] { REQUIRE(*adgen::last_error() == '\0' && rejects_null(ARGUMENT(d_y))); }).join();
  REQUIRE(error_names("d_x"));
}

}  // namespace

int main() {
  test_pointers();
  test_overlaps();
  test_workspace();
  test_empty_grid();
  test_errors_belong_to_their_thread();
}
