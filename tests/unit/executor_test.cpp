#include "executor/executor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace adgen::executor {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Gives main() zeroed memory that both sides reach, and REQUIRE, which returns the line that fails.
constexpr const char* kPreamble = R"(
template <class T> T* make(int n) { T* p; cudaMallocManaged(&p, n * sizeof(T)); memset(p, 0, n * sizeof(T)); return p; }
#define REQUIRE(condition) if (!(condition)) return __LINE__
)";

// The first line of `code`, after its opening newline, is line 2.
Outcome run(const std::string& code, const Settings& settings = {}, const std::string& architecture = "") {
  return runProgram({.path = "test.cu",
                     .options = {.architecture = architecture},
                     .memoryFiles = {{"test.cu", "#include \"preamble.h\"" + code}, {"preamble.h", kPreamble}}},
                    settings);
}

std::string faultOf(const std::string& code, const Settings& settings = {}) {
  const Outcome outcome = run(code, settings);
  return outcome.fault ? render(*outcome.fault) : "no fault";
}

void expectSuccess(const std::string& code, const Settings& settings = {}, const std::string& architecture = "") {
  const Outcome outcome = run(code, settings, architecture);
  EXPECT_EQ(outcome.fault ? render(*outcome.fault) : "", "");
  EXPECT_EQ(outcome.status, 0) << "the line of the REQUIRE that failed";
}

TEST(Executor, RunsAnOrdinaryProgram) {
  expectSuccess(R"(
#include <vector>
struct Affine { float scale; int shift; double unused; };
__constant__ float table[3] = {1, 2, 3};
static __device__ int launches;
__device__ int fibonacci(int n) { int parts[2] = {n - 1, n - 2}; return n < 2 ? n : fibonacci(parts[n % 2]) + fibonacci(parts[1 - n % 2]); }
template <int N> static __global__ void apply(float* x, Affine f, bool on, int zero) {
  const int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
  if (on) x[i] = f.scale * x[i] + f.shift + table[i % N] + fibonacci(6) + 0 * (i / zero);
  if (i == 0) atomicAdd(&launches, 1);
}
std::vector<float> host(24, 1.0f);
int main() {
  float* x;
  REQUIRE(cudaMalloc(&x, 96) == cudaSuccess);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMemcpyAsync(x, host.data(), 96, cudaMemcpyHostToDevice, stream);
  const float nine = 9;
  cudaMemcpyToSymbol(table, &nine, 4, 8);
  apply<3><<<dim3(2, 3), 4, 0, stream>>>(x, {2, 10, 0}, true, 0);
  cudaMemcpy(host.data(), x, 96, cudaMemcpyDeviceToHost);
  REQUIRE(host[0] == 21 && host[22] == 22 && host[23] == 29);
  int count = 0;
  cudaMemcpyFromSymbol(&count, launches, 4);
  REQUIRE(count == 1);
  REQUIRE(cudaMemcpy(host.data(), x + 1, 96, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  apply<3><<<1, 1025>>>(x, {}, true, 0);
  REQUIRE(cudaGetLastError() == cudaErrorInvalidConfiguration);
  cudaPointerAttributes where;
  REQUIRE(cudaPointerGetAttributes(&where, x + 3) == cudaSuccess && where.type == cudaMemoryTypeDevice);
  REQUIRE(cudaPointerGetAttributes(&where, host.data()) == cudaSuccess && where.type == cudaMemoryTypeUnregistered);
})");
}

TEST(Executor, ExitEndsOnlyTheProgram) { EXPECT_EQ(run("\nint main() { exit(7); }").status, 7); }

TEST(Executor, ThreadsCooperateInEitherOrder) {
  const std::string code = R"(
__global__ void sum(const double* x, double* total, int* votes, int n) {
  extern __shared__ double partial[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  const unsigned members = __ballot_sync(~0u, i < n);
  if (i >= n) return;
  double v = x[i];
  for (int step = 16; step > 0; step /= 2) {
    const double other = __shfl_down_sync(members, v, step);
    if (lane + step < __popc(members)) v += other;
  }
  if (lane == 0) partial[threadIdx.x / 32] = v;
  const int live = __syncthreads_count(1);
  if (threadIdx.x != 0) return;
  for (int warp = 0; warp * 32 < live; ++warp) atomicAdd(total, partial[warp]);
  votes[blockIdx.x] = live;
}
__global__ void lanes(unsigned* out) {
  __shared__ unsigned mirror[32];
  const unsigned lane = threadIdx.x;
  out += 8 * lane;
  out[0] = __shfl_up_sync(~0u, lane, 2, 8);
  out[1] = __shfl_xor_sync(~0u, lane, 5);
  out[2] = __shfl_sync(~0u, lane, 3, 16);
  out[3] = __match_any_sync(~0u, lane / 4);
  out[4] = __all_sync(~0u, lane < 31) + 2 * __any_sync(~0u, lane == 31);
  if (lane % 2) out[5] = __activemask();
  mirror[lane] = lane;
  __syncwarp();
  out[6] = mirror[31 - lane];
}
int main() {
  double *x = make<double>(150), *total = make<double>(1);
  int* votes = make<int>(2);
  for (int i = 0; i < 150; ++i) x[i] = i;
  sum<<<2, 80, 3 * sizeof(double)>>>(x, total, votes, 150);
  REQUIRE(*total == 149 * 75 && votes[0] == 80 && votes[1] == 70);
  unsigned* out = make<unsigned>(256);
  lanes<<<1, 32>>>(out);
  REQUIRE(out[8 * 9] == 9 && out[8 * 10] == 8);
  const unsigned* of19 = out + 8 * 19;
  REQUIRE(of19[1] == 22 && of19[2] == 19 && of19[3] == 0xf0000 && of19[4] == 2 && of19[5] == 0xaaaaaaaa && of19[6] == 12);
})";
  expectSuccess(code);
  expectSuccess(code, {.backwards = true});
}

TEST(Executor, RunsCooperativeGroupsAndHintedAccesses) {
  expectSuccess(R"(
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
__global__ void k(float* x, float4* v, unsigned* bits) {
  const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  const float total = cg::reduce(tile, __ldcs(x + threadIdx.x), cg::plus<float>());
  cg::this_thread_block().sync();
  x[threadIdx.x] = total + cg::reduce(tile, 1, cg::plus<int>());
  atomicAdd(v, __ldg(v + 1));
  unsigned mixed = 6;
  asm("xor.b32 %0, %0, %1;" : "+r"(mixed) : "r"(3u));
  *bits = __funnelshift_l(0x80000000, mixed, 1);
}
int main() {
  float* x = make<float>(64);
  float4* v = make<float4>(2);
  unsigned* bits = make<unsigned>(1);
  x[40] = 5, v[1].z = 2;
  k<<<1, 64>>>(x, v, bits);
  REQUIRE(x[0] == 32 && x[63] == 37 && v[0].z == 128 && *bits == 11);
})",
                {}, "sm_90");
}

// Runs a file of programs/ with either arithmetic. CUDA's headers take other paths on the newer architecture.
class ExecutorProgram : public testing::TestWithParam<const char*> {};

TEST_P(ExecutorProgram, MeetsItsExpectations) {
  const std::string path = ADGEN_SOURCE_DIR "/tests/unit/programs/" + std::string(GetParam()) + ".cu";
  for (const bool wide : {false, true}) {
    SCOPED_TRACE(wide ? "in double precision" : "as written");
    const Outcome outcome = runProgram({.path = path, .options = {.architecture = wide ? "sm_90" : "sm_75"}},
                                       {.wide = wide, .backwards = wide});
    EXPECT_EQ(outcome.fault ? render(*outcome.fault) : "", "");
    EXPECT_EQ(outcome.status, 0) << "the line of the expectation that failed";
  }
}

INSTANTIATE_TEST_SUITE_P(, ExecutorProgram,
                         testing::Values("atomics", "cub", "curand", "groups", "halves", "memory_spaces", "ptx",
                                         "warps"),
                         [](const auto& info) { return info.param; });

TEST(Executor, ComputesTheRarerMathFunctions) {
  expectSuccess(R"(
__global__ void k(double* y) {
  int exponent;
  const double all[] = {erfinv(0.5), normcdfinv(0.975), cyl_bessel_i0(1.0), cyl_bessel_i1(-1.0), jn(2, 1.0), erfcx(200.0),
                        sinpi(1e15 + 0.5), rcbrt(8.0), frexp(12.0, &exponent), double(__float2int_rd(-0.5f)), double(int(y[0] + 1e30))};
  for (int i = 0; i < 11; ++i) y[i] = all[i];
}
int main() {
  double* y = make<double>(11);
  k<<<1, 1>>>(y);
  const double known[] = {0.47693627620446987, 1.9599639845400538, 1.2660658777520083, -0.56515910399248503,
                          0.11490348493190048, 0.0028209126572120466, 1, 0.5, 0.75, -1, 2147483647};
  for (int i = 0; i < 11; ++i) if (!(fabs(y[i] / known[i] - 1) < 1e-14)) return i + 1;
})");
}

TEST(Executor, ASpinningThreadLetsOthersRun) {
  expectSuccess(R"(
__global__ void k(int* flag) { if (threadIdx.x == 0) while (atomicAdd(flag, 0) == 0) {} else if (threadIdx.x == 40) atomicExch(flag, 1); }
int main() { int* flag = make<int>(1); k<<<1, 64>>>(flag); REQUIRE(*flag == 1); })");
}

TEST(Executor, NeighbouringBytesAndAgreeingStoresAreNoRace) {
  expectSuccess(R"(
__global__ void k(char* bytes, int* result) { bytes[blockIdx.x * 3 + threadIdx.x] += 1; *result = 5; }
int main() { char* bytes = make<char>(6); k<<<2, 3>>>(bytes, make<int>(1)); k<<<2, 3>>>(bytes, make<int>(1)); REQUIRE(bytes[5] == 2); })");
}

// Runs `body` as a kernel over x, 64 floats, with the first line of the body at line 3.
std::string faultOfKernel(const std::string& body, const std::string& launch, const Settings& settings = {}) {
  return faultOf("\n__global__ void k(float* x, int t0) { const int t = threadIdx.x + t0;\n" + body +
                     "\n}\nint main() { float* x; cudaMalloc(&x, 256); cudaMemset(x, 0, 256); k<<<" + launch +
                     ">>>(x, 0); }",
                 settings);
}

TEST(ExecutorReports, RaceBetweenBlocks) {
  EXPECT_THAT(faultOfKernel("x[t] += 1;", "2, 4"),
              AllOf(HasSubstr("test.cu:3:"), HasSubstr("thread 0 of block 1 reads"),
                    HasSubstr("race with thread 0 of block 0")));
}

TEST(ExecutorReports, PlainReadAgainstAtomic) {
  EXPECT_THAT(faultOfKernel("if (t == 0) x[1] = x[0];\nelse atomicAdd(x, 1);", "1, 2"),
              AllOf(HasSubstr("test.cu:4:"), HasSubstr("atomically updates"), HasSubstr("reads it at test.cu:3")));
}

TEST(ExecutorReports, SharedRaceThatASyncwarpDoesNotCover) {
  EXPECT_THAT(
      faultOfKernel(
          "__shared__ float s[64]; s[t] = t; __syncthreads();\nx[t] = s[0]; __syncwarp();\nif (t == 63) s[0] = 9;",
          "1, 64"),
      AllOf(HasSubstr("test.cu:5:"), HasSubstr("writes s[0] in a race")));
}

TEST(ExecutorReports, UnwrittenSharedMemory) {
  EXPECT_THAT(faultOfKernel("__shared__ float s[4]; if (blockIdx.x == 0) s[t] = 1;\nx[blockIdx.x] = s[t];", "2, 1"),
              AllOf(HasSubstr("test.cu:4:"), HasSubstr("block 1 reads s[0], shared memory that is still unwritten")));
}

TEST(ExecutorReports, OverrunsOfEveryKindOfMemory) {
  EXPECT_THAT(faultOfKernel("x[t - 1] = 1;", "1, 1"),
              AllOf(HasSubstr("test.cu:3:"), HasSubstr("writes byte -4"), HasSubstr("out of bounds")));
  EXPECT_THAT(faultOfKernel("float tape[8];\nfor (int i = 0; i <= 8; ++i) tape[i] = i;\nx[0] = tape[t];", "1, 1"),
              AllOf(HasSubstr("test.cu:4:"), HasSubstr("writes tape[8] out of bounds: 'tape' has 8 elements")));
  EXPECT_THAT(faultOfKernel("extern __shared__ float s[]; s[t] = 1;", "1, 5, 16"),
              HasSubstr("thread 4 of block 0 writes byte 16"));
}

TEST(ExecutorReports, BadPointers) {
  EXPECT_THAT(
      faultOfKernel("x[0] = reinterpret_cast<float4*>(x + 1 + t)->x + __ldg(reinterpret_cast<float4*>(x + 1)).y;",
                    "1, 1"),
      HasSubstr("misaligned"));
  EXPECT_THAT(faultOf("\n__global__ void k(int* p) { *p = 1; }\nint main() { int onHost; k<<<1, 1>>>(&onHost); }"),
              AllOf(HasSubstr("test.cu:2:"), HasSubstr("outside device memory")));
}

TEST(ExecutorReports, Deadlocks) {
  EXPECT_THAT(faultOfKernel("if (t < 8) __syncthreads();\nelse __syncthreads();", "1, 64"),
              AllOf(HasSubstr("test.cu:4:"), HasSubstr("deadlock"), HasSubstr("test.cu:3")));
  EXPECT_THAT(faultOfKernel("if (t < 8) x[t] = __shfl_sync(~0u, 1.f, 0);\n__syncthreads();", "1, 32"),
              AllOf(HasSubstr("test.cu:3:"), HasSubstr("deadlock")));
}

TEST(ExecutorReports, WorkWithoutEnd) {
  EXPECT_THAT(faultOfKernel("while (x[0] == 0) __syncthreads();", "1, 64", {.maxTripsPerBlock = 100'000}),
              AllOf(HasSubstr("test.cu:3:"), HasSubstr("never to leave this loop")));
  EXPECT_THAT(faultOf("\n__device__ int f(int n) { return f(n + 1) + 1; }\n__global__ void k(int* p) { *p = f(0); "
                      "}\nint main() { k<<<1, 1>>>(make<int>(1)); }"),
              HasSubstr("overflows its stack"));
}

TEST(ExecutorReports, TheKernelsLineRatherThanASupportHelpers) {
  EXPECT_THAT(faultOf(R"(
namespace adgen { inline namespace v1 { __device__ void push(float* tape, int at) { tape[at] = 1; } } }
__global__ void k(float* tape) { adgen::push(tape, 4); }
int main() { k<<<1, 1>>>(make<float>(4)); })"),
              HasSubstr("test.cu:3:"));
}

TEST(ExecutorReports, WhatItLacks) {
  EXPECT_THAT(faultOfKernel("asm(\"mov.f32 %0, 0.0; cvt.rna.tf32.f32 %0, %1;\" : \"=f\"(x[0]) : \"f\"(x[1]));", "1, 1"),
              AllOf(HasSubstr("test.cu:3:"), HasSubstr("inline PTX"), HasSubstr("run: cvt.rna.tf32")));
  EXPECT_THAT(
      [] { run("\nint main() { cudaGraph_t graph; cudaGraphCreate(&graph, 0); }"); },
      testing::ThrowsMessage<Refusal>(AllOf(HasSubstr("test.cu:2:"), HasSubstr("'cudaGraphCreate' is not part of"))));
}

TEST(ExecutorReports, TrapsAndHostCrashes) {
  EXPECT_THAT(faultOfKernel("if (t == 3) __trap();", "1, 4"),
              AllOf(HasSubstr("test.cu:3:"), HasSubstr("thread 3 of block 0 traps")));
  EXPECT_THAT(faultOf("\nint main() { int* p; cudaMalloc(&p, 4); return *p; }"), HasSubstr("host code crashed"));
}

}  // namespace
}  // namespace adgen::executor
