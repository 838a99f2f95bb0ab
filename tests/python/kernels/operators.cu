// What the tests of PyTorch and JAX bind. In double, for the frameworks' own finite differences.
#include <utility>

#pragma adgen reverse in(x, gain, bias) out(y) size(x: n, bias: bias ? n : 0, y: n)
__global__ void scale(const double* x, double gain, const double* bias, const double* mask, double* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = mask[0] * gain * sin(x[i]) + (bias ? bias[i] : 0);
}

// A block for each row.
#pragma adgen reverse in(x) out(y) size(x: rows * columns, y: rows * columns, largest: rows) overwrite(x) saved(y)
__global__ void softmax(const double* x, double* y, int* largest, int rows, int columns) {
  extern __shared__ double partial[];
  x += blockIdx.x * columns;
  y += blockIdx.x * columns;
  double sum = 0;
  for (int j = threadIdx.x; j < columns; j += blockDim.x) sum += exp(x[j]);
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffffffff, sum, distance);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  double total = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) total += partial[warp];
  for (int j = threadIdx.x; j < columns; j += blockDim.x) y[j] = exp(x[j]) / total;
  if (threadIdx.x > 0) return;
  int best = 0;
  for (int j = 1; j < columns; ++j) best = x[j] > x[best] ? j : best;
  largest[blockIdx.x] = best;
}

__global__ void diffuse(const double* now, double* next, double rate, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) next[i] = tanh(now[i] + rate * (now[(i + 1) % n] - 2 * now[i] + now[(i + n - 1) % n]));
}

// The rates are read by the host.
#pragma adgen reverse inout(u) in(rates) scratch(spare) size(u: n, spare: n, rates: steps)
double simulate(double* u, double* spare, const double* rates, int n, int steps) {
  double *now = u, *next = spare;
  for (int step = 0; step < steps; ++step) {
    diffuse<<<(n + 63) / 64, 64>>>(now, next, rates[step], n);
    std::swap(now, next);
  }
  if (now != u) cudaMemcpy(u, now, n * sizeof(double), cudaMemcpyDeviceToDevice);
  double first = 0;
  cudaMemcpy(&first, u, sizeof first, cudaMemcpyDeviceToHost);
  return first * first;
}

namespace physics {

struct Spring {
  int count;
  double stiffness, dt;
  const double* masses;
};

__constant__ double gravity[2];
__constant__ double kDrag = 0.25;

#pragma adgen reverse inout(state) in(s, s.masses, gravity) size(state: s.count, s.masses: s.count) instantiate(<1>, <3>)
template <int kSteps>
__global__ void swing(double2* state, Spring s) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= s.count) return;
  for (int step = 0; step < kSteps; ++step) {
    state[i].y += s.dt * (gravity[i % 2] - s.stiffness * sin(state[i].x) / s.masses[i] - kDrag * state[i].y);
    state[i].x += s.dt * state[i].y;
  }
}

}  // namespace physics

// `saved` can't apply to z, whose old contents the operator keeps.
#pragma adgen reverse in(x) inout(z) out(a, b) size(x: 4, z: 4, a: 4, b: 4) saved(z)
__global__ void branch(const double* x, double* z, double* a, double* b, double shift) {
  const int i = threadIdx.x;
  const double2 pair = reinterpret_cast<const double2*>(x)[i / 2];
  a[i] = sin(i % 2 ? pair.y : pair.x);
  b[i] = x[i] * x[i] + shift;
  z[i] = x[i] * x[i] * x[i];
}

double time_step;

#pragma adgen reverse in(x) size(x: 1)
double with_global(const double* x) { return time_step * x[0]; }
