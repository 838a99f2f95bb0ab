// The part `loop`: a host function's gradient over a long time loop, within a memory budget.
#include "propagate.grad.cu"

// It needs the generated declarations.
#include "parts.cuh"

namespace bench {
namespace {

constexpr int kSide = 256;
constexpr int kSteps = 2000;
constexpr size_t kBudgetBytes = 4'000'000'000;
constexpr size_t kOtherBudgetBytes = 1'500'000'000;

// Noise that is zero on the cube's faces.
struct Field : Element {
  __device__ static bool isInside(long long coordinate) { return coordinate > 0 && coordinate < kSide - 1; }
  __device__ double value() {
    const bool inside =
        isInside(index() % kSide) && isInside(index() / kSide % kSide) && isInside(index() / kSide / kSide);
    return inside ? random(-1, 1) : 0;
  }
};

// The wave is stable below 1/3.
struct Coefficient : Element {
  __device__ double value() { return random(0.05, 0.3); }
};

struct Loop : Subject {
  std::function<Adjoint(size_t budgetBytes)> within;
};

template <typename Fill>
float* addCube(Loop& loop, const char* name, std::initializer_list<std::vector<Array*>*> lists = {}) {
  float* data = addArray<float, float, Fill>(loop.arrays, name, kSide * kSide * kSide);
  for (std::vector<Array*>* list : lists) list->push_back(loop.arrays.back().get());
  return data;
}

Loop makeLoop() {
  Loop loop;
  float* first = addCube<Field>(loop, "first");
  float* second = addCube<Field>(loop, "second");
  float* coef = addCube<Coefficient>(loop, "coef");
  float* last = addCube<Noise>(loop, "last", {&loop.outputs});
  float* d_first = addCube<Noise>(loop, "d_first", {&loop.gradients, &loop.ofInputs});
  float* d_second = addCube<Noise>(loop, "d_second", {&loop.gradients, &loop.ofInputs});
  float* d_coef = addCube<Noise>(loop, "d_coef", {&loop.gradients, &loop.ofInputs});
  float* d_last = addCube<Noise>(loop, "d_last", {&loop.ofOutputs});
  const auto callWith = [=](auto function, const adgen::Context& context) {
    return function(context, first, d_first, second, d_second, coef, d_coef, last, d_last, kSide, kSteps);
  };
  loop.forward = [=] {
    propagate(first, second, coef, last, kSide, kSteps);
    require(cudaGetLastError(), "running the function");
  };
  loop.within = [=](size_t budget) -> Adjoint {
    const size_t bytes = callWith(propagate_grad_workspace, {nullptr, nullptr, budget});
    return {bytes, [=](void* workspace) {
              requireLaunch(callWith(propagate_grad, {nullptr, workspace, workspace ? bytes : budget}));
            }};
  };
  loop.adjoint = loop.within(kBudgetBytes);
  loop.reference = loop.adjoint.pooled();
  loop.bindTangent = [=]() -> Adjoint { return {0, [=](void*) { requireLaunch(callWith(propagate_tangent, {})); }}; };
  return loop;
}

// The most that the default pool has had in use at one time.
uint64_t peakPoolBytes() {
  cudaMemPool_t pool = nullptr;
  uint64_t bytes = 0;
  require(cudaDeviceGetDefaultMemPool(&pool, 0), "finding the pool");
  require(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes), "asking the pool");
  return bytes;
}

// It must be the pool's first use.
bool checkMemory(const std::string& part, const Loop& loop) {
  fillAll(loop.arrays);
  runToEnd(loop.adjoint.pooled(), "running the adjoint");
  const uint64_t peak = peakPoolBytes();
  print(part + ".budget_bytes", kBudgetBytes);
  print(part + ".workspace_bytes", loop.adjoint.workspaceBytes);
  print(part + ".peak_bytes", peak);
  const bool fits = std::max<uint64_t>(peak, loop.adjoint.workspaceBytes) <= kBudgetBytes;
  if (!fits) std::printf("%s.memory.failure\tover the budget\n", part.c_str());
  return fits;
}

bool checkAndTimeLoop(const std::string& part, const Loop& loop) {
  bool passed = checkMemory(part, loop);
  const Work adjoint = loop.adjoint.withWorkspace(), other = loop.within(kOtherBudgetBytes).withWorkspace();
  const Mismatch budgets = compare(loop.arrays, loop.refill(), other, adjoint);
  passed &= printError(part + ".other_budget", budgets.error, budgets.array);
  passed &= checkTangent(part, loop);
  print(part + ".other_budget.bytes", kOtherBudgetBytes);
  printTime(part + ".forward_ms", loop, loop.forward);
  printTime(part + ".adgen_ms", loop, adjoint);
  printTime(part + ".pooled_ms", loop, loop.adjoint.pooled());
  printTime(part + ".other_budget.adgen_ms", loop, other);
  printTime(part + ".tangent_ms", loop, loop.bindTangent().pooled());
  return passed;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const std::string part = "loop";
  if (std::count(argv + 1, argv + argc, part) == 0) return 0;
  try {
    return bench::checkAndTimeLoop(part, bench::makeLoop()) ? 0 : 1;
  } catch (const std::exception& error) {
    std::printf("%s.failure\t%s\n", part.c_str(), error.what());
    return 1;
  }
}
