// What a launcher leaves in memory, against derivatives in closed form. Two generated files are linked here.
#include <thread>

#include "harness.h"
#include "multiply.grad.h"
#include "update.grad.h"

cudaError_t scale_by_lane_in_some(const float* x, float* d_x, int lanes);

constexpr int n = 100;
constexpr float gain = 1.5f;

struct Product {
  Array<> a{n, 0}, b{n, 1}, y{n, 2}, d_a{n, 3}, d_b{n, 4}, d_gain{1, 5}, d_y{n, 6};

  template <class Launcher>
  cudaError_t run(Launcher launcher, const adgen::Launch& launch) const {
    return launcher(launch, a, d_a, b, d_b, gain, d_gain, y, d_y, n);
  }
  double for_a(int i) const { return d_y.first(i) * gain * b.first(i); }

  // When the launch computed the first `written` elements.
  bool is_right(int written) const {
    return d_a.gained([&](int i) { return i < written ? for_a(i) : 0; }) && d_b.gained([&](int i) {
      return i < written ? d_y.first(i) * gain * a.first(i) : 0;
    }) && d_gain.gained([&](int) {
      return sum(written, [&](int i) { return d_y.first(i) * a.first(i) * b.first(i); });
    }) && unchanged(a, b, y, d_y);
  }
};

bool is_right_for(const adgen::Launch& launch, int written) {
  const Product p;
  return p.run(multiply_grad, launch) == cudaSuccess && p.is_right(written);
}

void test_launch_shapes() {
  const int blocks = 7;  // an int, as <<<...>>> takes
  REQUIRE(is_right_for({blocks, 16}, n));
  REQUIRE(is_right_for({1, 1024}, n));
  REQUIRE(is_right_for({n, 1}, n));
  REQUIRE(is_right_for({1, 33}, 33));
  // Several threads store each element, and its seed still counts once.
  REQUIRE(is_right_for({dim3(2, 3), 64}, n));
  REQUIRE(is_right_for({4, dim3(32, 2, 2)}, n));
  REQUIRE(is_right_for({dim3(13, 2, 3), dim3(8, 2, 3)}, n));
}

void test_overwrite() {
  for (const dim3 block : {dim3(40), dim3(40, 2)}) {
    const Product p;
    REQUIRE(p.run(multiply_overwrite, {2, block}) == cudaSuccess);
    REQUIRE(p.d_a.holds([&](int i) { return i < 80 ? p.for_a(i) : 0; }));
  }
}

void test_optional() {
  const Product all, some, unseeded;
  REQUIRE(all.run(multiply_optional, {2, 64}) == cudaSuccess && all.is_right(n));
  REQUIRE(multiply_optional({2, 64}, some.a, some.d_a, some.b, nullptr, gain, nullptr, some.y, some.d_y, n) ==
          cudaSuccess);
  REQUIRE(some.d_a.gained([&](int i) { return some.for_a(i); }));
  const Product& p = unseeded;
  REQUIRE(multiply_optional({2, 64}, p.a, p.d_a, p.b, p.d_b, gain, p.d_gain, p.y, nullptr, n) == cudaSuccess);
  REQUIRE(p.is_right(0));
}

// With no shift the inputs are one array; with one, neighbouring threads add into the same element.
void test_overlapping_inputs(int shift) {
  const Array<> x(n + shift, 0), d_x(n + shift, 1), y(n, 2), d_y(n, 3), d_gain(1, 4);
  REQUIRE(multiply_grad({2, 64}, x, d_x, x + shift, d_x + shift, gain, d_gain, y, d_y, n) == cudaSuccess);
  REQUIRE(d_x.gained([&](int i) {
    return gain * ((i < n ? d_y.first(i) * x.first(i + shift) : 0) +
                   (i >= shift ? d_y.first(i - shift) * x.first(i - shift) : 0));
  }));
}

struct Update {
  static constexpr int kWritten = 64, kSteps = 5;
  Array<> z{n, 0}, d_z{n, 1}, buffer{n, 2}, calls{1, 3};

  cudaError_t run(cudaStream_t stream) const {
    return update_grad({2, kWritten / 2, 0, stream}, z, d_z, buffer, calls, n, kSteps);
  }
  bool is_right() const {
    const auto gradient = [&](int i) {
      double value = z.first(i), slope = d_z.first(i);
      for (int step = 0; i < kWritten && step < kSteps; ++step) slope *= std::cos(value), value = std::sin(value);
      return slope;
    };
    return d_z.holds(gradient) && unchanged(z, calls);
  }
};

void test_update_in_place(cudaStream_t stream) {
  const Update update;
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess && update.run(stream) == cudaSuccess && update.is_right());
}

void test_several_host_threads() {
  std::thread threads[8];
  for (std::thread& thread : threads)
    thread = std::thread([] {
      cudaStream_t own;
      REQUIRE(cudaStreamCreate(&own) == cudaSuccess && is_right_for({dim3(2, 2), 64, 0, own}, n));
      test_update_in_place(own);
    });
  for (std::thread& thread : threads) thread.join();
}

void test_lanes_that_have_exited() {
  constexpr int kLanes = 20, kSource = 16;
  const Array<> x(kLanes, 0), d_x(kLanes, 1);
  REQUIRE(scale_by_lane_in_some(x, d_x, kLanes) == cudaSuccess);
  REQUIRE(d_x.gained(
      [&](int i) { return x.first(kSource) + (i == kSource ? sum(kLanes, [&](int j) { return x.first(j); }) : 0); }));
}

#ifdef __NVCC__  // the CPU executor has no graphs
// Capture also fails if a launcher synchronises.
void test_graph_capture(cudaStream_t stream) {
  const Product product;
  const Update update;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  REQUIRE(product.run(multiply_grad, {dim3(2, 2), 64, 0, stream}) == cudaSuccess && update.run(stream) == cudaSuccess);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(unchanged(product.d_a, product.d_gain, update.d_z));
  REQUIRE(cudaGraphInstantiate(&runnable, graph, 0) == cudaSuccess && cudaGraphLaunch(runnable, stream) == cudaSuccess);
  REQUIRE(product.is_right(n) && update.is_right());
  REQUIRE(cudaGraphLaunch(runnable, stream) == cudaSuccess);
  REQUIRE(product.d_a.gained([&](int i) { return 2 * product.for_a(i); }));
  REQUIRE(cudaGraphExecDestroy(runnable) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess);
}

// This launch takes a workspace from the pool.
void test_beside_a_capture(cudaStream_t stream) {
  const Product product;
  cudaStream_t captured;
  cudaGraph_t graph;
  REQUIRE(cudaStreamCreateWithFlags(&captured, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal) == cudaSuccess);
  std::thread([&] { REQUIRE(product.run(multiply_grad, {dim3(2, 2), 64, 0, stream}) == cudaSuccess); }).join();
  REQUIRE(cudaStreamEndCapture(captured, &graph) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess);
  REQUIRE(product.is_right(n));
}
#endif

int main() {
  cudaStream_t stream;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  test_launch_shapes();
  test_overwrite();
  test_optional();
  for (const int shift : {0, 1, 40}) test_overlapping_inputs(shift);
  test_update_in_place(stream);
  test_several_host_threads();
  test_lanes_that_have_exited();
#ifdef __NVCC__
  test_graph_capture(stream);
  test_beside_a_capture(stream);
#endif
}
