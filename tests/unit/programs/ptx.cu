// Inline PTX as people write it, against the same in C++.
#include "expect.cuh"

// The result of an instruction on registers of one kind.
#define PTX(Type, instruction, kind, ...)                                                      \
  [&] {                                                                                        \
    const Type in[4] = {__VA_ARGS__};                                                          \
    Type out;                                                                                  \
    asm(instruction ";" : "=" kind(out) : kind(in[0]), kind(in[1]), kind(in[2]), kind(in[3])); \
    return out;                                                                                \
  }()
#define WORD(instruction, ...) PTX(unsigned, instruction, "r", __VA_ARGS__)
#define REAL(instruction, ...) PTX(float, instruction, "f", __VA_ARGS__)

__global__ void integers(unsigned a, unsigned b) {
  EXPECT(WORD("mul.hi.u32 %0, %1, %2", a, b) == 1ull * a * b >> 32);
  EXPECT(WORD("mad.hi.s32 %0, %1, %2, -3", a, b) == unsigned(1ll * int(a) * int(b) >> 32) - 3);
  long long wide;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(wide) : "r"(a), "r"(b), "l"(1ll << 40));
  EXPECT(wide == 1ll * int(a) * int(b) + (1ll << 40));
  EXPECT(WORD("bfe.u32 %0, %1, 4, 8", a) == 0xde && WORD("bfe.s32 %0, %1, 4, 8", a) == 0xffffffde);
  EXPECT(WORD("bfe.u32 %0, %1, 28, 8", a) == 8 && WORD("bfe.s32 %0, %1, 3, 0", a) == 0);
  EXPECT(WORD("bfi.b32 %0, %1, %2, 8, 12", a, b) == 0x012def67);
  EXPECT(WORD("bfind.u32 %0, %1", b) == 24 && WORD("bfind.s32 %0, %1", ~0u) == ~0u);
  EXPECT(WORD("prmt.b32 %0, %1, %2, 0x8741", a, b) == 0xff0167cd);
  EXPECT(WORD("lop3.b32 %0, %1, %2, %3, 0xea", a, b, 0x64006400) == ((a & b) | 0x64006400));
  EXPECT(WORD("shr.s32 %0, %1, 40", a) == ~0u && WORD("shl.b32 %0, %1, 32", a) == 0);
  EXPECT(WORD("shf.r.clamp.b32 %0, %1, %2, 8", a, b) == 0x6789abcd &&
         WORD("shf.l.wrap.b32 %0, %1, %2, 36", a, b) == 0x12345678);
  EXPECT(WORD("min.s32 %0, %1, %2", a, b) == a && WORD("min.u32 %0, %1, %2", a, b) == b);
  EXPECT(WORD("rem.u32 %0, %1, %2", a, b) == a % b && WORD("clz.b32 %0, %1", b) == 7);
  EXPECT(WORD("cvt.s32.s8 %0, %1", a) == 0xffffffef && WORD("cvt.sat.u8.s32 %0, %1", a) == 0);
  EXPECT(WORD("{.reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0};}", a) == 0xcdef89ab);
  EXPECT(WORD("{.reg .pred p, q; setp.lt.s32 p|q, %1, %2; // a comment\n"
              " {.reg .pred p; setp.lo.and.u32 p, %1, %2, !q; selp.u32 %0, 10, 20, p;}"
              " @p add.u32 %0, %0, 1; @!p add.u32 %0, %0, 2;}",
              a, b) == 21);
}

__global__ void reals() {
  const float x = third;
  EXPECT(near(REAL("ex2.approx.ftz.f32 %0, %1", x), exp2(third)) &&
         near(REAL("lg2.approx.f32 %0, %1", x), log2(third)));
  EXPECT(near(REAL("rcp.approx.f32 %0, %1", x), 3) && near(REAL("rsqrt.approx.f32 %0, %1", x), sqrt(3.0)));
  EXPECT(near(REAL("tanh.approx.f32 %0, %1", x), tanh(third)));
  EXPECT(near(REAL("fma.rn.f32 %0, %1, 0f40000000, 1.5", x), 2 * third + 1.5));
  EXPECT(REAL("add.sat.f32 %0, %1, %2", x, 1) == 1 && REAL("max.f32 %0, %1, %2", x, nanf("")) == x);
  EXPECT(REAL("{.reg .pred p; setp.gtu.f32 p, %1, %2; selp.f32 %0, %1, %3, p;}", x, nanf(""), 5) == x);
  EXPECT(REAL("{.reg .s32 n; cvt.rmi.s32.f32 n, %1; cvt.rn.f32.s32 %0, n;}", -x) == -1);
}

__device__ float4 data = {1, 2, 3, 4};
__device__ int counts[2] = {0, -5};

__global__ void communication() {
  const unsigned lane = threadIdx.x;
  float a = -1, b = -1;
  asm("{.reg .pred p; setp.eq.u32 p, %3, 0; @p ld.global.nc.L1::no_allocate.v2.f32 {%0, %1}, [%2+8];}"
      : "+f"(a), "+f"(b)
      : "l"(lane == 0 ? &data : nullptr), "r"(lane));
  EXPECT(lane == 0 ? a == 3 && b == 4 : a == -1);
  asm volatile("red.relaxed.gpu.global.add.s32 [%0], 2; red.max.s32 [%0 + 4], %1;" ::"l"(counts), "r"(lane) : "memory");
  __syncthreads();
  if (lane == 0) asm volatile("st.global.cs.f32 [%0], %1;" ::"l"(&data.y), "f"(b) : "memory");
  EXPECT(counts[0] == 64 && counts[1] == 31 && (lane != 0 || data.y == 4));
  EXPECT(WORD("{.reg .pred p; shfl.sync.up.b32 %0|p, %1, 2, 0, -1; @!p mov.u32 %0, 99;}", lane) ==
         (lane < 2 ? 99 : lane - 2));
  EXPECT(WORD("{.reg .pred p; setp.lt.u32 p, %%laneid, 3; vote.sync.ballot.b32 %0, p, 0xffffffff;}") == 7);
}

int main() {
  integers<<<1, 1>>>(0x89abcdef, 0x01234567);
  reals<<<1, 1>>>();
  communication<<<1, 32>>>();
  return verdict();
}
