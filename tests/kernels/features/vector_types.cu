// The CUDA vector types, with the operators that users define for them.

__device__ float3 operator+(float3 a, float3 b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }
__device__ float3 operator*(float s, const float3& a) { return {s * a.x, s * a.y, s * a.z}; }
__device__ void operator+=(float3& a, float3 b) { a.x += b.x, a.y += b.y, a.z += b.z; }
__device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ float3 normalize(float3 a) { return rsqrtf(dot(a, a)) * a; }
__device__ float3 cross(const float3& a, const float3& b) {
  return make_float3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

#pragma adgen reverse in(axis, dt) inout(v) size(v: 40)
#pragma adgen check grid(2) block(20) let(axis.x = 0.3f, axis.y = -0.5f, axis.z = 0.8f, dt = 0.2f, steps = 3)
__global__ void precess(float3* v, float3 axis, float dt, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < steps; ++j) {
    v[i] += dt * cross(axis, v[i]);
    v[i] = cross(v[i], normalize(axis + v[i])) + v[i];
  }
}

#pragma adgen reverse in(points) out(y) size(points: 5, edges: 6, y: 6)
#pragma adgen check grid(1) block(6) fill(edges: make_int2(index() % 5, index() * 3 % 4))
__global__ void gather_members(const float4* points, const int2* edges, double2* y) {
  int2 edge = edges[threadIdx.x];
  float4 a = __ldg(points + edge.x), b = edge.y % 2 ? points[edge.y] : float4{1.0f, 2.0f};
  a = make_float4(a.w, a.x, a.y, a.z);
  y[threadIdx.x] = make_double2(a.x * b.y, a.y * b.x + a.z * b.w);
}

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4) overwrite(x)
#pragma adgen check grid(1) block(4)
__global__ void some_members_only(const float4* x, float4* y) {
  y[threadIdx.x].y = x[threadIdx.x].x * x[threadIdx.x].z;
  if (threadIdx.x % 2) y[threadIdx.x].w = x[threadIdx.x].w;
}

#pragma adgen reverse in(gain) out(y) size(pixels: 6, y: 6)
#pragma adgen check grid(1) block(3, 2) let(gain = 0.01f, extent.x = 3, extent.y = 2) \
    fill(pixels: make_uchar4(40 * index(), 7, 30 * index(), 0))
__global__ void integer_vectors(const uchar4* pixels, float gain, float2* y, dim3 extent) {
  const uint3 at = threadIdx;
  uchar4 pixel = pixels[at.y * extent.x + at.x];
  y[at.y * extent.x + at.x] = {sinf(gain * pixel.x), gain * gain * (pixel.y - pixel.z)};
}
