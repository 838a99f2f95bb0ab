// The checker against fixed adjoints, right and wrong, so that it is tested apart from the differentiator.
#include "check/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>
#include <regex>

#include "check/trial.h"

namespace adgen {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kHeader = R"(#pragma once
namespace adgen {
struct Launch { dim3 grid, block; size_t shared_bytes; cudaStream_t stream; void* workspace; size_t workspace_bytes; };
inline const char* last_error() { return "refused"; }
}
cudaError_t k_grad(const adgen::Launch&, const Element* x, Element* d_x, float gain, float* d_gain, Element* y, const Element* d_y, int n);
)";

// The adjoint's body is line 5.
constexpr const char* kGenerated = R"(#include "k.grad.h"
#include "k é.cu"
static __global__ void k_grad_kernel(Element* x, Element* d_x, float gain, float* d_gain, Element* y, Element* d_y, int n, float* tape) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;
  BODY
}
size_t k_grad_workspace(const adgen::Launch&, const Element*, Element*, float, float*, Element*, const Element*, int n) { return 4 * n; }
cudaError_t k_grad(const adgen::Launch& l, const Element* x, Element* d_x, float gain, float* d_gain, Element* y, const Element* d_y, int n) {
  void* tape = l.workspace;
  if (!tape) cudaMallocAsync(&tape, 4 * n, l.stream);
  k_grad_kernel<<<l.grid, l.block>>>((Element*)x, d_x, gain, d_gain, y, (Element*)d_y, n, (float*)tape);
  return l.workspace ? cudaGetLastError() : cudaFreeAsync(tape, l.stream);
}
)";

constexpr const char* kRightForX = "d_x[i] += d_y[i] * gain * cosf(x[i]);";
constexpr const char* kRightForGain = "atomicAdd(d_gain, d_y[i] * sinf(x[i]));";

// Checks k(const Element* x, float gain, Element* y, int n), with in(x, gain) out(y).
class Check : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("adgen check", folder));
    const Argument x{.name = "x",
                     .type = pointerTo(floatType(), true),
                     .role = Role::In,
                     .adjointName = "d_x",
                     .size = clause("n"),
                     .read = true};
    const Argument y{.name = "y",
                     .type = pointerTo(floatType()),
                     .role = Role::Out,
                     .adjointName = "d_y",
                     .size = clause("n"),
                     .written = true};
    const Argument gain{.name = "gain", .type = floatType(), .role = Role::In, .adjointName = "d_gain"};
    signature = {.location = at(1), .kernelName = "k", .launcherName = "k_grad"};
    signature.parameters = {{"x", x.type, {x}}, {"gain", floatType(), {gain}}, {"y", y.type, {y}}, {"n", intType()}};
    signature.checks = {{.location = at(2),
                         .grid = {clause("(n + 63) / 64")},
                         .block = {clause("64")},
                         .lets = {bind("n", "100"), bind("gain", "1.5")}}};
  }
  void TearDown() override { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder)); }

  Location at(unsigned line) const { return {pragmas_, line, 1}; }
  ClauseText clause(std::string text, unsigned line = 2) const { return {std::move(text), at(line)}; }
  Binding bind(std::string name, std::string text, unsigned line = 2) const {
    return {std::move(name), at(line), clause(std::move(text), line)};
  }
  CheckCase& theCase() { return signature.checks.front(); }
  std::string path(const std::string& name) const { return (folder + "/" + name).str(); }

  // All that a user would see.
  std::string run(const std::string& adjoint) {
    std::ofstream(path("k é.cu")) << includes << before << "\n__global__ void k(const " << element
                                  << "* x, float gain, " << element << "* y, int n) {\n"
                                  << "const int i = blockIdx.x * blockDim.x + threadIdx.x; if (i >= n) return;\n"
                                  << forward << "\n}\n"
                                  << after;
    request.sourcePath = path("k é.cu");
    request.outputPath = path("k.grad.cu");
    const std::regex placeholder("Element");
    std::string source = std::regex_replace(kGenerated, placeholder, element);
    const std::string header = includes + std::regex_replace(kHeader, placeholder, element);
    source.replace(source.find("BODY"), 4, adjoint);
    try {
      const CheckReport report =
          check(request, {.source = source, .header = header, .headerName = "k.grad.h", .signatures = {signature}});
      std::string text = llvm::join(report.lines, "\n") + "\n";
      for (const Diagnostic& failure : report.failures) text += render(failure);
      return text;
    } catch (const Refusal& refusal) {
      return refusal.what();
    }
  }

  static auto passes() {
    return AllOf(HasSubstr("ok    k.cu:2 k_grad  d_x"), Not(HasSubstr("FAIL")), Not(HasSubstr("error:")));
  }

  llvm::SmallString<128> folder;
  Request request;
  Signature signature;
  std::string element = "float", includes;
  std::string before, forward = "y[i] = gain * sinf(x[i]);", after;
  const std::string right = std::string(kRightForX) + kRightForGain;

 private:
  std::shared_ptr<const SourceFile> pragmas_ =
      std::make_shared<SourceFile>(SourceFile{"k.cu", "reverse\ncheck\nclause\n"});
};

TEST_F(Check, PassesARightAdjointTheSameWayEachTime) {
  const std::string first = run(right);
  EXPECT_THAT(first, AllOf(passes(), HasSubstr("ok    k.cu:2 k_grad  d_gain")));
  EXPECT_EQ(run(right), first);
}

TEST_F(Check, JudgesEachAdjointByItself) {
  EXPECT_THAT(run(std::string(kRightForX) + "atomicAdd(d_gain, 1.01f * d_y[i] * sinf(x[i]));"),
              AllOf(HasSubstr("ok    k.cu:2 k_grad  d_x"), HasSubstr("k.cu:2:1: error: wrong gradient: d_gain[0]")));
}

TEST_F(Check, FindsOneElementAmongThousandsThatIsWrongByOnePercent) {
  theCase().lets[0] = bind("n", "5000");
  EXPECT_THAT(run(right + "if (i == 3217) d_x[i] += 0.01f * d_y[i] * gain * cosf(x[i]);"),
              HasSubstr("wrong gradient: d_x[3217] gets"));
}

TEST_F(Check, TellsAddingFromOverwriting) {
  const std::string assigns = std::string("d_x[i] = d_y[i] * gain * cosf(x[i]);") + kRightForGain;
  EXPECT_THAT(run(assigns), HasSubstr("wrong gradient: d_x["));
  signature.findArgument("x")->overwrite = true;
  EXPECT_THAT(run(assigns), passes());
  EXPECT_THAT(run(right), HasSubstr("wrong gradient: d_x["));
}

TEST_F(Check, OutputsHoldResultsOnlyIfSaved) {
  const std::string readsY = std::string(kRightForX) + "atomicAdd(d_gain, d_y[i] * y[i] / gain);";
  EXPECT_THAT(run(readsY), HasSubstr("wrong gradient: d_gain[0] gets"));
  signature.findArgument("y")->saved = true;
  EXPECT_THAT(run(readsY), passes());
}

TEST_F(Check, PassesNullForOptionalAdjoints) {
  signature.findArgument("gain")->optional = true;
  EXPECT_THAT(run(right), HasSubstr("through a null pointer"));
  EXPECT_THAT(run(std::string(kRightForX) + "if (d_gain)" + kRightForGain), passes());
}

TEST_F(Check, RejectsChangesToPrimalsAndSeeds) {
  EXPECT_THAT(run(right + "if (i == 7) x[i] = nextafterf(x[i], 2); if (i == 9) d_y[i] = 0;"),
              AllOf(HasSubstr("changes x[7]"), HasSubstr("changes d_y[9]")));
}

TEST_F(Check, RejectsAMissingAtomic) {
  EXPECT_THAT(run(std::string(kRightForX) + "*d_gain += d_y[i] * sinf(x[i]);"),
              AllOf(HasSubstr("k.grad.cu:5:"), HasSubstr("d_gain[0] in a race")));
}

TEST_F(Check, RejectsATapeThatIsOverrunOrUnwritten) {
  EXPECT_THAT(run(right + "tape[i + 1] = 0;"),
              AllOf(HasSubstr("k.grad.cu:5:"), HasSubstr("'the workspace' has 400 bytes")));
  EXPECT_THAT(run(right + "d_x[i] += 0 * tape[i];"), HasSubstr("wrong gradient"));
}

TEST_F(Check, ReportsAFaultyForwardKernel) {
  forward = "y[i] = gain * x[i + 1];";
  EXPECT_THAT(run(right),
              AllOf(HasSubstr("k é.cu:4:"), HasSubstr("in the forward kernel"), HasSubstr("x[100] out of bounds")));
  forward = "y[i] = gain * logf(x[i]);";
  EXPECT_THAT(run(right), AllOf(HasSubstr("k.cu:2:1: error: the kernel leaves NaN in y["), HasSubstr("fill")));
}

TEST_F(Check, NeverPassesWhatSitsOnAKink) {
  forward = "y[i] = gain * fmaxf(x[i], 0);";
  const std::string adjoint = "d_x[i] += x[i] >= 0 ? d_y[i] * gain : 0; atomicAdd(d_gain, d_y[i] * fmaxf(x[i], 0));";
  theCase().fills = {bind("x", "index() < 3 ? 0 : random(-1, 1)")};
  EXPECT_THAT(run(adjoint), AllOf(passes(), HasSubstr("sit on a kink: 3")));
  theCase().fills = {bind("x", "0")};
  EXPECT_THAT(run(adjoint), HasSubstr("error: most outputs of this case sit on a kink"));
}

TEST_F(Check, AFactorOfZeroGivesAGradientOfZero) {
  theCase().lets[1] = bind("gain", "0");
  EXPECT_THAT(run(right), passes());
  EXPECT_THAT(run(right + "d_x[i] += 1e-3f * d_y[i];"), HasSubstr("wrong gradient: d_x["));
}

TEST_F(Check, ACurveIsNoKink) {
  forward = "y[i] = gain * x[i] * x[i];";
  theCase().fills = {bind("x", "0")};
  EXPECT_THAT(run("d_x[i] += 2 * d_y[i] * gain * x[i]; atomicAdd(d_gain, d_y[i] * x[i] * x[i]);"),
              AllOf(passes(), Not(HasSubstr("kink"))));
}

TEST_F(Check, PromotionKeepsLayoutsAndInactiveDecisions) {
  // In double, ten steps of 0.7f stay below 7; in float they reach it.
  before = "__device__ int trips() { int n = 0; for (float t = 0; t < 6.9999999f; t += 0.7f) ++n; return n; }";
  forward = R"(float2 pair = {x[i], gain}; long long bits; memcpy(&bits, &pair, 8);
               bits = __shfl_sync(__activemask(), bits, threadIdx.x % 32); memcpy(&pair, &bits, 8);
               y[i] = pair.y * __sinf(pair.x) * trips() * int(10 * (0.1f * 7));)";
  EXPECT_THAT(run("const float s = trips() * int(10 * (0.1f * 7)) * d_y[i]; d_x[i] += s * gain * cosf(x[i]); "
                  "atomicAdd(d_gain, s * sinf(x[i]));"),
              AllOf(passes(), Not(HasSubstr("kink"))));
}

TEST_F(Check, PromotedStoresAreNotLimitedInNumber) {
  theCase().lets[0] = bind("n", "1");
  forward =
      "float ring[2] = {sinf(x[i]), gain}; for (int s = 0; s < 4300000; ++s) ring[s % 2] = -ring[s % 2]; y[i] = "
      "ring[0] * ring[1];";
  EXPECT_THAT(run(right), passes());
}

TEST_F(Check, LeavesHiddenIntegersAlone) {
  forward = "y[i] = i % 2 ? __int_as_float(i - 10) : gain * sinf(x[i]) * (__float_as_int(x[i + 1]) + 3);";
  theCase().fills = {bind("x", "index() % 2 ? __int_as_float(index() % 5 - 2) : random(-1, 1)")};
  const std::string adjoint =
      R"(if (i % 2) { d_x[i] = 7; return; } const float s = d_y[i] * (__float_as_int(x[i + 1]) + 3);
                                 atomicAdd(d_gain, s * sinf(x[i])); d_x[i] += s * gain * cosf(x[i]))";
  EXPECT_THAT(run(adjoint + ";"), AllOf(passes(), Not(HasSubstr("kink"))));
  EXPECT_THAT(run(adjoint + " * 1.01f;"), HasSubstr("wrong gradient: d_x["));
}

struct ShortType {
  const char *name, *header, *wrongFactor;
};

// x and y have a 16-bit type, which the kernel and the adjoint call H.
class CheckShort : public Check, public testing::WithParamInterface<ShortType> {
 protected:
  void SetUp() override {
    Check::SetUp();
    element = GetParam().name;
    includes = std::string("#include <") + GetParam().header + ">\n";
    before = "using H = " + element + ";";
    const TypePtr type = element == "__half" ? halfType() : bfloatType();
    for (const int position : {0, 2})
      signature.parameters[position].type = signature.parameters[position].arguments[0].type =
          pointerTo(type, position == 0);
  }

  static std::string adding(const std::string& slopeForX, const std::string& slopeForGain) {
    return "const float v = x[i], seed = d_y[i]; d_x[i] = float(d_x[i]) + seed * " + slopeForX +
           "; atomicAdd(d_gain, seed * " + slopeForGain + ");";
  }
};

TEST_P(CheckShort, TellsRoundingFromAWrongGradient) {
  forward = "y[i] = hsin(x[i]) * H(gain) + hexp(x[i]);";
  theCase().lets[0] = bind("n", "100");
  const std::string slope = "(gain * cosf(v) + expf(v))";
  EXPECT_THAT(run(adding(slope + " * " + GetParam().wrongFactor, "sinf(v)")),
              AllOf(HasSubstr("wrong gradient: d_x["), HasSubstr("ok    k.cu:2 k_grad  d_gain")));
  EXPECT_THAT(run(adding(slope + " * (i != 77)", "sinf(v)")), HasSubstr("wrong gradient: d_x[77]"));
  EXPECT_THAT(run(adding(slope, "sinf(v)")), AllOf(passes(), Not(HasSubstr("kink"))));
}

// Without its rounding, this function would be 0 everywhere.
TEST_P(CheckShort, DifferencesAtTheRoundedValues) {
  forward = "const float v = 1.1f * float(x[i]); y[i] = 4096 * (float(H(v)) - v) * (float(x[i]) + gain);";
  const std::string lost = "4096 * (float(H(1.1f * v)) - 1.1f * v)";
  EXPECT_THAT(run(adding(lost, lost)), passes());
}

// Every output depends on `gain`, and most are read again after a collection.
TEST_P(CheckShort, HoldsMoreValuesThanThereAreHandles) {
  constexpr int kOutputs = 40'000;
  theCase().lets[0] = bind("n", "1");
  signature.findArgument("y")->size = clause(std::to_string(kOutputs));
  const std::string each = "for (int k = 0; k < " + std::to_string(kOutputs) + "; ++k) ";
  forward = each + "y[k] = gain * sinf(k) * float(x[0]);" + each + "y[k] *= H(3);";
  EXPECT_THAT(run("float sum = 0;" + each + "sum += 3 * sinf(k) * float(d_y[k]);" +
                  "*d_gain += sum * float(x[0]); d_x[0] = float(d_x[0]) + sum * gain;"),
              passes());
}

TEST_P(CheckShort, RejectsALongSumIn16Bits) {
  theCase().lets[0] = bind("n", "4");
  forward = "H sum = 0; for (int k = 0; k < 2000; ++k) sum += x[i] * H(gain * (k % 3 - 0.875f)); y[i] = sum;";
  const auto summingIn = [](const std::string& type) {
    return type + R"( sum = d_x[i]; for (int k = 0; k < 2000; ++k) sum += float(d_y[i]) * gain * (k % 3 - 0.875f);
                      d_x[i] = sum; atomicAdd(d_gain, 249 * float(d_y[i]) * float(x[i]));)";
  };
  EXPECT_THAT(run(summingIn("float")), passes());
  EXPECT_THAT(run(summingIn("H")), HasSubstr("wrong gradient: d_x["));
}

INSTANTIATE_TEST_SUITE_P(, CheckShort,
                         testing::Values(ShortType{"__half", "cuda_fp16.h", "1.02f"},
                                         ShortType{"__nv_bfloat16", "cuda_bf16.h", "1.1f"}),
                         [](const auto& info) { return std::string(info.param.name).substr(2); });

TEST(ShortFormat, AgreesWithLlvm) {
  for (const auto& [format, semantics] : {std::pair{adgen_check::kHalf, &llvm::APFloat::IEEEhalf()},
                                          std::pair{adgen_check::kBFloat, &llvm::APFloat::BFloat()}}) {
    for (unsigned bits = 0x8000; bits <= 0x8000 + format.infinity(); ++bits) {
      const double value = llvm::APFloat(*semantics, llvm::APInt(16, bits)).convertToDouble();
      ASSERT_EQ(format.decode(bits), value);
      ASSERT_EQ(format.encode(value), bits);
      if (bits + 1 >= 0x8000 + format.infinity()) continue;
      ASSERT_EQ(format.encode((value + format.decode(bits + 1)) / 2), bits + bits % 2) << "a tie goes to even";
    }
    EXPECT_EQ(format.encode(1e300), format.infinity());
    EXPECT_TRUE(std::isnan(format.decode(format.encode(NAN))));
  }
}

TEST_F(Check, SetsDeviceVariables) {
  before = "namespace tables { __constant__ float scale[2]; }";
  forward = "y[i] = gain * sinf(x[i]) * tables::scale[1];";
  signature.deviceVariables = {{"tables::scale", arrayOf(floatType(), 2)}};
  theCase().fills = {bind("scale", "index()")};
  EXPECT_THAT(run(right), passes());
  theCase().fills = {bind("scale", "2 * index()")};
  EXPECT_THAT(run(right), HasSubstr("wrong gradient"));
}

TEST_F(Check, IgnoresErrorsAndMacrosThatTheKernelDoesNotReach) {
  std::ofstream(path("k.grad.h")) << "#error a stale header\n";
  before =
      "\xEF\xBB\xBF#include \"k.grad.h\"\r\n#include <no/such/header.h>\r\n__device__ float broken(Missing m) { return "
      "m; }";
  after = R"(
namespace more { __global__ void other(float* p) { p[0] = undeclared(); } struct S { __device__ int f() { return nothing; } }; }
Missing global = 3;
int main() { removedFromCuda(); k<<<1, 1>>>(); }
#define shape 1
#define signature 2
#define index 3
#define value 4
#define T 5
)";
  theCase().fills = {bind("x", "0.01 * index()")};
  EXPECT_THAT(run(right), passes());
}

TEST_F(Check, LocatesMistakesInClauses) {
  const CheckCase sound = theCase();
  const auto withCase = [&](auto change) {
    change(theCase() = sound);
    return run(right);
  };
  EXPECT_THAT(withCase([&](CheckCase& c) { c.fills = {bind("z", "1", 3)}; }),
              HasSubstr("k.cu:3:1: error: 'z' is neither"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.lets.pop_back(); }), HasSubstr("add let(gain = ...)"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.grid = {}; }), HasSubstr("k.cu:2:1: error: this case has no grid"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.lets.push_back(bind("x", "1", 3)); }), HasSubstr("fill(x: ...)"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.fills = {bind("x", "rnadom(0, 1)", 3)}; }),
              HasSubstr("k.cu:3:1: error: use of undeclared identifier 'rnadom'"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.fills = {bind("x", "\"text\"", 3)}; }), HasSubstr("k.cu:3:1: error:"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.block = {clause("-n", 3)}; }),
              HasSubstr("k.cu:3:1: error: this comes to -1.00e+02"));
  EXPECT_THAT(withCase([&](CheckCase& c) { c.block = {clause("2048")}; }), HasSubstr("can't be launched"));
  signature.findArgument("y")->size.reset();
  EXPECT_THAT(withCase([](CheckCase&) {}), HasSubstr("k.cu:1:1: error: a check needs the size of 'y'"));
  signature.checks.clear();
  EXPECT_THAT(run(right), HasSubstr("no check case"));
}

}  // namespace
}  // namespace adgen
