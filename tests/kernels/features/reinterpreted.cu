// Casts between scalars, wide vectors and packed classes; memcpy; unions; integers hidden in floats.
#include <cstdint>
#include <cstring>

struct alignas(16) Lanes {
  float lane[4];
  __device__ explicit Lanes(int4 bits) { memcpy(lane, &bits, sizeof bits); }
  __device__ int4 bits() const {
    int4 made;
    memcpy(&made, this, sizeof made);
    return made;
  }
};

#pragma adgen reverse in(x, quads) out(y) size(x: 128, quads: 33, y: 128)
#pragma adgen check grid(1) block(32)
__global__ void wide(const float* x, const float4* quads, float* y) {
  const int i = threadIdx.x;
  Lanes lanes(__ldg(reinterpret_cast<const int4*>(x) + i));
  const float* flat = &quads->x;
  float4 own = quads[i + 1];
  (&own.x)[i % 4] *= flat[3 * i + 1];
  for (int k = 0; k < 4; ++k) lanes.lane[k] *= reinterpret_cast<float*>(&own)[k] + flat[4 * i + 2];
  if (reinterpret_cast<uintptr_t>(y) % 16 == 0)
    reinterpret_cast<int4*>(y)[i] = lanes.bits();
  else
    memcpy(y + 4 * i, lanes.lane, sizeof lanes);
}

union Bits {
  uint2 words;
  float numbers[2];
  struct { float low, high; };
};

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(32)
__global__ void carried(const float* x, float* y) {
  __shared__ uint2 staged[32];
  const int i = threadIdx.x;
  Bits bits{reinterpret_cast<const uint2*>(x)[i]};
  bits.low *= bits.numbers[i % 2];
  staged[i] = bits.words;
  __syncthreads();
  bits.words = staged[31 - i];
  int word = __float_as_int(bits.high);
  word = __shfl_xor_sync(0xffffffff, word, 1);
  const float sign = bits.words.x >> 31 == 0 ? 1.0f : -2.0f;
  float kept[3];
  memset(kept, 0, sizeof kept);
  memcpy(kept, x + i, (i % 3) * sizeof(float));
  y[2 * i] = sign * __int_as_float(word) * bits.low;
  y[2 * i + 1] = kept[0] * kept[1] + kept[2];
}

#pragma adgen reverse in(x) out(y) size(x: 128, y: 32)
#pragma adgen check grid(1) block(32) shared(512)
__global__ void staged_as_integers(const float* x, float* y) {
  extern __shared__ float tile[];
  const int i = threadIdx.x;
  reinterpret_cast<int4*>(tile)[i] = reinterpret_cast<const int4*>(x)[i];
  __syncthreads();
  y[i] = tile[i] * tile[127 - 3 * i];
}

#pragma adgen reverse in(x) out(y) size(x: 64, y: 64)
#pragma adgen check grid(1) block(32) shared(256)
__global__ void only_carried(const float* x, float* y) {
  extern __shared__ uint2 passing[];
  alignas(8) float own[2] = {x[threadIdx.x], x[32 + threadIdx.x]};
  passing[threadIdx.x] = reinterpret_cast<uint2&>(own);
  __syncthreads();
  reinterpret_cast<uint2&>(own) = passing[31 - threadIdx.x];
  y[threadIdx.x] = own[0] * own[1];
}

#pragma adgen reverse in(x) out(y) size(x: 5 * 8, y: 4 * 5)
#pragma adgen check grid(1) block(5) let(pitch = 8 * sizeof(float))
__global__ void pitched(const float* x, float (*y)[4], size_t pitch) {
  const float* row = reinterpret_cast<const float*>(reinterpret_cast<const char*>(x) + threadIdx.x * pitch);
  float2 pair;
  asm("ld.global.nc.v2.f32 {%0, %1}, [%2];" : "=f"(pair.x), "=f"(pair.y) : "l"(row + 2));
  float* out = y[threadIdx.x];
  for (const float* at = row; at != row + 3; ++at) *out++ = *at * pair.x;
  asm volatile("st.global.cs.f32 [%0], %1;" ::"l"(out), "f"(pair.y * pair.y));
}

struct alignas(16) Padded { float x, y, z; };

union Quad {
  Padded position;
  float4 all;
};

#pragma adgen reverse in(atoms, charges) out(y) size(atoms: 32, charges: 3, y: 32)
#pragma adgen check grid(1) block(32) fill(atoms.w: __int_as_float(index() % 3))
__global__ void hidden_kinds(const float4* atoms, const float* charges, float* y) {
  Quad atom;
  atom.all = atoms[threadIdx.x];
  y[threadIdx.x] = atom.position.x * atom.position.y * charges[__float_as_int(atom.all.w)];
}
