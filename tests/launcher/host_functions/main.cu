// What the derivative of a host function promises: its budget, its errors and its streams.
#include <string>

#include "functions.grad.h"
#include "harness.h"

extern int steps_run;

namespace {

constexpr int kCount = 64;
constexpr size_t kStateBytes = kCount * sizeof(float);

bool says(const std::string& words) { return std::string(adgen::last_error()).find(words) != std::string::npos; }

cudaMemPool_t pool() {
  cudaMemPool_t own = nullptr;
  REQUIRE(cudaDeviceGetMemPool(&own, 0) == cudaSuccess);
  return own;
}

unsigned long long pool_bytes(cudaMemPoolAttr which) {
  unsigned long long bytes = 0;
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaMemPoolGetAttribute(pool(), which, &bytes) == cudaSuccess);
  return bytes;
}

// The derivatives of x -> gain * sin(x), applied so many times.
struct Slopes {
  double by_x = 1, by_gain = 0;

  Slopes(double x, double gain, int steps) {
    for (int step = 0; step < steps; ++step, x = gain * std::sin(x)) {
      by_gain = std::sin(x) + gain * std::cos(x) * by_gain;
      by_x *= gain * std::cos(x);
    }
  }
};

void require_gradient(const adgen::Context& context, int steps, cudaStream_t stream = nullptr) {
  Array<> x(kCount, 0), d_x(kCount, 1), d_gain(1, 2);
  REQUIRE(iterate_grad(context, x, d_x, 1.01f, d_gain, kCount, steps, -1, 0, stream) == cudaSuccess);
  REQUIRE(d_x.holds([&](int i) { return d_x.first(i) * Slopes(x.first(i), 1.01f, steps).by_x; }));
  REQUIRE(d_gain.gained([&](int) {
    return sum(kCount, [&](int i) { return d_x.first(i) * Slopes(x.first(i), 1.01f, steps).by_gain; });
  }));
  REQUIRE(x.is_unchanged());
}

void keeps_to_any_budget() {
  constexpr int kSteps = 21;
  Array<> x(kCount, 0), d_x(kCount, 1), d_gain(1, 2);
  const auto size_for = [&](size_t budget) {
    return iterate_grad_workspace({nullptr, nullptr, budget}, x, d_x, 1.01f, d_gain, kCount, kSteps, -1, 0, nullptr);
  };
  const size_t least = size_for(1), most = size_for(0);
  REQUIRE(most >= least + 15 * kStateBytes && size_for(least + 100) == least + 100 && size_for(2 * most) == most);

  REQUIRE(iterate_grad({nullptr, nullptr, least - 1}, x, d_x, 1.01f, d_gain, kCount, kSteps, -1, 0, nullptr) ==
          cudaErrorInvalidValue);
  REQUIRE(says("the least that would do is " + std::to_string(least) + " bytes") && unchanged(x, d_x, d_gain));

  for (size_t budget = least; budget < most + 2 * kStateBytes; budget += 2 * kStateBytes - 9) {
    unsigned long long zero = 0;
    REQUIRE(cudaMemPoolSetAttribute(pool(), cudaMemPoolAttrUsedMemHigh, &zero) == cudaSuccess);
    const Array<char> workspace(static_cast<int>(budget) + 3, 0);
    require_gradient({nullptr, workspace + 3, budget}, kSteps);
    REQUIRE(pool_bytes(cudaMemPoolAttrUsedMemHigh) == 0);
    require_gradient({nullptr, nullptr, budget}, kSteps);
    REQUIRE(pool_bytes(cudaMemPoolAttrUsedMemHigh) <= budget && pool_bytes(cudaMemPoolAttrUsedMemCurrent) == 0);
  }
}

void saves_nothing_for_linear_steps() {
  Array<> x(kCount, 0), d_x(kCount, 1), t(kCount, 2);
  REQUIRE(linear_grad_workspace({}, x, d_x, t, kCount, 500) == linear_grad_workspace({}, x, d_x, t, kCount, 1));
}

// The fewest steps that binomial checkpointing runs with so many states kept, the first among them.
long long fewest_steps(int steps, int states) {
  long long reach = 1, total = 0;
  for (int times = 0; reach < steps; ++times) {
    total += steps - reach;
    reach = reach * (states + times + 1) / (times + 1);
  }
  return total;
}

void is_binomial() {
  Array<> x(kCount, 0);
  for (const int steps : {2, 10, 100})
    for (const int states : {1, 2, 3, 5, 20}) {
      Array<> d_x(kCount, 1);
      const size_t least = counted_grad_workspace({nullptr, nullptr, 1}, x, d_x, kCount, steps);
      if (states == 1 && steps > 10) continue;
      steps_run = 0;
      REQUIRE(counted_grad({nullptr, nullptr, least + (states - 1) * kStateBytes}, x, d_x, kCount, steps) ==
              cudaSuccess);
      REQUIRE(d_x.holds([&](int i) { return d_x.first(i) * Slopes(x.first(i), 1, steps).by_x; }));
      REQUIRE(steps_run == fewest_steps(steps, states));
    }
}

void returns_errors_and_leaks_nothing() {
  Array<> x(kCount, 0), d_x(kCount, 1), d_gain(1, 2);
  REQUIRE(iterate_grad({}, x, d_x, 1, d_gain, kCount, 9, 5, 0, nullptr) != cudaSuccess && says("bend") &&
          x.is_unchanged());
  REQUIRE(iterate_grad({}, x, d_x, 1, d_gain, kCount, 9, -1, size_t{1} << 46, nullptr) == cudaErrorMemoryAllocation);
  REQUIRE(iterate_grad({}, x, d_x, 1, d_gain, kCount, -1, -1, 0, nullptr) == cudaErrorInvalidValue &&
          says("functions.cu:"));
  REQUIRE(iterate_grad({}, x, nullptr, 1, d_gain, kCount, 9, -1, 0, nullptr) == cudaErrorInvalidValue && says("d_x"));
  std::vector<float> on_host(kCount);
  REQUIRE(iterate_grad({}, on_host.data(), d_x, 1, d_gain, kCount, 9, -1, 0, nullptr) == cudaErrorInvalidValue &&
          says("host pointer"));
  REQUIRE(overlapping_grad({}, x, d_x, kCount / 2, 0) == cudaErrorNotSupported && says("may overlap"));
  REQUIRE(overlapping_grad({}, x, d_x, kCount / 2, kCount / 2) == cudaSuccess && x.is_unchanged());
  REQUIRE(iterate_tangent({}, x, d_x, 1, 1, kCount, 9, 5, 0, nullptr) != cudaSuccess && says("bend"));
  REQUIRE(draws_grad({}, x, d_x, kCount, false) == cudaErrorNotSupported && says("before any seed"));
  REQUIRE(pool_bytes(cudaMemPoolAttrUsedMemCurrent) == 0);
  cudaGetLastError();
  require_gradient({}, 3);
}

void takes_host_arrays() {
  const float x[] = {0.3f, -0.8f}, d_y[] = {1, 3};
  float y[] = {7, 7}, d_x[] = {10, 20};
  REQUIRE(from_the_host_grad({}, x, d_x, y, d_y, 2, 0.5f) == cudaSuccess && y[0] == 7 && y[1] == 7);
  REQUIRE(std::fabs(d_x[0] - 10 - (1 + 0.5 * x[1]) * 2 * std::cos(x[0])) < 1e-5);
  REQUIRE(std::fabs(d_x[1] - 20 - 6 * std::cos(x[1]) - std::sin(x[0])) < 1e-5);

  const float direction[] = {1, 2};
  float tangent[2], result = 0, d_result = 0;
  REQUIRE(from_the_host_tangent({}, x, direction, y, tangent, 2, result, d_result) == cudaSuccess);
  REQUIRE(std::fabs(y[1] - 2 * std::sin(x[1])) < 1e-5 && std::fabs(tangent[1] - 4 * std::cos(x[1])) < 1e-5);
  REQUIRE(result == y[0] * x[1] && std::fabs(d_result - tangent[0] * x[1] - 2 * y[0]) < 1e-5);
}

// On a GPU, it holds up the stream for a while.
void delay([[maybe_unused]] cudaStream_t stream) {
#ifdef __NVCC__
  REQUIRE(cudaLaunchHostFunc(
              stream,
              [](void*) {
                for (volatile int i = 0; i < 50'000'000; i = i + 1) {
                }
              },
              nullptr) == cudaSuccess);
#endif
}

void waits_for_the_callers_event() {
  cudaStream_t own, other;
  cudaEvent_t ready, done;
  float* gain;
  for (cudaStream_t* stream : {&own, &other})
    REQUIRE(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking) == cudaSuccess);
  for (cudaEvent_t* event : {&ready, &done})
    REQUIRE(cudaEventCreateWithFlags(event, cudaEventDisableTiming) == cudaSuccess);
  REQUIRE(cudaMallocManaged(&gain, sizeof(float)) == cudaSuccess);
  *gain = 0;
  Array<> x(kCount, 0), d_x(kCount, 1), late(1, 2);
  delay(other);
  REQUIRE(cudaMemcpyAsync(gain, late, sizeof(float), cudaMemcpyDefault, other) == cudaSuccess);
  REQUIRE(cudaEventRecord(ready, other) == cudaSuccess);
  REQUIRE(between_events_grad({own}, x, d_x, gain, kCount, ready, done) == cudaSuccess);
  REQUIRE(d_x.holds([&](int i) { return d_x.first(i) * late.first(0) * std::cos(x.first(i)); }));
}

void waits_as_the_function_would() {
  cudaStream_t own, other;
  cudaEvent_t ready;
  for (cudaStream_t* stream : {&own, &other})
    REQUIRE(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming) == cudaSuccess);
  for (const bool polls : {false, true}) {
    Array<> x(kCount, 0), d_x(kCount, 1), late(kCount, 2);
    delay(other);
    REQUIRE(cudaMemcpyAsync(x, late, kStateBytes, cudaMemcpyDefault, other) == cudaSuccess);
    REQUIRE(cudaEventRecord(ready, other) == cudaSuccess);
    REQUIRE((polls ? after_polling_grad({own}, x, d_x, kCount, ready) : after_everything_grad({own}, x, d_x, kCount)) ==
            cudaSuccess);
    REQUIRE(d_x.holds([&](int i) { return d_x.first(i) * std::cos(late.first(i)); }));
  }
}

void replays_under_a_lowered_limit() {
  Array<> x(kCount, 0), d_x(kCount, 1);
  REQUIRE(with_less_shared_memory_grad({}, x, d_x, kCount) == cudaSuccess);
  REQUIRE(d_x.holds([&](int i) { return d_x.first(i) * Slopes(x.first(i), 1, 2).by_x; }));
}

void follows_streams() {
  cudaStream_t own, given;
  REQUIRE(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking) == cudaSuccess);
  REQUIRE(cudaStreamCreateWithFlags(&given, cudaStreamNonBlocking) == cudaSuccess);
  require_gradient({own}, 4, given);
#ifdef __NVCC__
  // The seed arrives late on the function's stream, which also takes the gradient away.
  Array<> x(kCount, 0), seed(kCount, 1), d_x(kCount, 3), d_gain(1, 2), taken(kCount, 4);
  delay(given);
  REQUIRE(cudaMemcpyAsync(d_x, seed, kStateBytes, cudaMemcpyDefault, given) == cudaSuccess);
  REQUIRE(iterate_grad({own}, x, d_x, 1, d_gain, kCount, 5, -1, 0, given) == cudaSuccess);
  REQUIRE(cudaMemcpyAsync(taken, d_x, kStateBytes, cudaMemcpyDefault, given) == cudaSuccess);
  REQUIRE(taken.holds([&](int i) { return seed.first(i) * Slopes(x.first(i), 1, 5).by_x; }));

  // The function never synchronises, so nor does its gradient.
  cudaGraph_t graph;
  cudaGraphExec_t instance;
  REQUIRE(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal) == cudaSuccess);
  REQUIRE(iterate_grad({own}, x, seed, 1, d_gain, kCount, 5, -1, 0, given) == cudaSuccess);
  REQUIRE(cudaStreamEndCapture(own, &graph) == cudaSuccess && cudaGraphInstantiate(&instance, graph) == cudaSuccess);
  REQUIRE(seed.is_unchanged() && cudaGraphLaunch(instance, own) == cudaSuccess);
  REQUIRE(seed.holds([&](int i) { return seed.first(i) * Slopes(x.first(i), 1, 5).by_x; }) && x.is_unchanged());

  REQUIRE(cudaStreamBeginCapture(own, cudaStreamCaptureModeGlobal) == cudaSuccess);
  REQUIRE(uploads_grad({own}, x, seed, kCount, own) == cudaErrorStreamCaptureUnsupported && says("host memory"));
  REQUIRE(cudaStreamEndCapture(own, &graph) == cudaSuccess);
#endif
}

}  // namespace

int main() {
  keeps_to_any_budget();
  saves_nothing_for_linear_steps();
  is_binomial();
  takes_host_arrays();
  follows_streams();
  waits_for_the_callers_event();
  waits_as_the_function_would();
  replays_under_a_lowered_limit();
  returns_errors_and_leaks_nothing();
}
