// Namespaces, linkage, chosen launcher names, and user names that collide with those the output would choose.

namespace physics::detail {
constexpr float kDrag = 0.25f;
struct State {
  float x, v;
};
__device__ float damp(float v) { return v - kDrag * v * v; }
}  // namespace physics::detail

namespace optics {
__device__ float damp(float v) { return sinf(v); }
__device__ float cosf(float v) { return v * v * v; }
__device__ float damp_grad(float v) { return 2.0f * v; }
}  // namespace optics

namespace physics {
using namespace detail;
namespace {

#pragma adgen reverse inout(states) size(states: 4)
#pragma adgen check grid(1) block(4)
__global__ void advance(State* states) {
  State& s = states[threadIdx.x];
  s.v = damp(s.v) * optics::damp(s.x) + optics::damp_grad(s.v);
}

}  // namespace
}  // namespace physics

namespace optics {

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4)
static __global__ void hides_cosine(const float* x, float* y) { y[threadIdx.x] = sinf(x[threadIdx.x]) * cosf(x[0]); }

}  // namespace optics

#pragma adgen reverse in(x, d_x) out(d_y, y) size(x: 4, d_x: 4, y: 4, d_y: 4)
#pragma adgen check grid(1) block(4) let(launch = 3, call = 2, grid = 1, block = 2, workspace = 1)
extern "C" __global__ void launcher_names(const float* x, const float* d_x, float* y, float* d_y, int launch, int call,
                                          int grid, int block, int workspace) {
  float h = x[threadIdx.x];
  for (int j = 0; j < launch * workspace; ++j) h = sinf(h * d_x[call] + x[grid]);
  y[threadIdx.x] = h;
  d_y[threadIdx.x] = h * d_x[block];
}

__device__ const float d_h = 0.75f;
constexpr int trips = 3;

#pragma adgen reverse in(x) out(y) size(x: 8, y: 4)
#pragma adgen check grid(1) block(4)
__global__ void local_names(const float* x, float* y) {
  float h = x[threadIdx.x], h_tape = x[4], old_h = x[5], cosf = x[6], adgen = x[7];
  int trip = 0, done = threadIdx.x;
  while (true) {
    h = sinf(h * d_h + h_tape) * old_h + cosf;
    {
      float h = adgen * trip;
      old_h += h * h;
    }
    if (trip++ > done + trips) break;
  }
  y[threadIdx.x] = h;
}

#pragma adgen reverse in(a) out(y) size(a: 4, b: 4, y: 4) name(product_by_a)
#pragma adgen check grid(1) block(4)
#pragma adgen reverse in(b) out(y) size(a: 4, b: 4, y: 4) name(product_by_b)
#pragma adgen check grid(1) block(4)
__global__ void product(const float* a, const float* b, float* y) { y[threadIdx.x] = a[threadIdx.x] * sinf(b[0]); }

#pragma adgen reverse in(x) out(y) size(x: 4, y: 4)
#pragma adgen check grid(1) block(4) let(min = -0.5f, max = 0.5f)
__global__ void __launch_bounds__(64) library_names(const float* x, float* y, float min, float max) {
  float exp = x[threadIdx.x], log = x[0] * x[0] + 1.0f, powf = 2.0f, logf = 3.0f;
  y[threadIdx.x] = fminf(fmaxf(exp, min), max) * pow(log, exp) * powf * logf;
}
