// glm and libcu++, from their own source.
#include <cuda.h>

#include <cuda/std/array>
#include <cuda/std/complex>
#ifdef __NVCC__
#pragma nv_diag_suppress 20012  // of glm's defaulted constructors
#endif
#define GLM_FORCE_CUDA
#include <glm/glm.hpp>

#pragma adgen reverse in(points, turn) out(shades) size(points: 3 * 20, turn: 1, shades: 20)
#pragma adgen check grid(1) block(20)
__global__ void shade(const float* points, const glm::mat3* turn, glm::vec2* shades) {
  const int i = threadIdx.x;
  const glm::vec3 point = reinterpret_cast<const glm::vec3*>(points)[i];
  const glm::mat3 metric = glm::transpose(*turn) * *turn + glm::mat3(1.0f);
  glm::vec3 normal = glm::normalize(glm::inverse(metric) * glm::cross(point, glm::vec3(1, 2, 3)));
  normal[i % 3] += point.b;
  shades[i] = glm::max(glm::vec2(glm::dot(normal, point), glm::length(normal)), -0.1f);
}

using Complex = cuda::std::complex<float>;

#pragma adgen reverse in(z, gain) out(w) size(z: 21, w: 20)
#pragma adgen check grid(1) block(20) let(gain = Complex(0.5f, -1))
__global__ void rotate(const Complex* z, Complex gain, Complex* w) {
  const int i = threadIdx.x;
  cuda::std::array<Complex, 2> pair = {z[i], conj(z[i + 1])};
  for (Complex& each : pair) each *= gain;
  const auto [a, b] = pair;
  w[i] = exp(a) / (b + 3.0f) + abs(a) * norm(b);
}

#pragma adgen reverse in(z) inout(sum)
#pragma adgen check grid(1) block(4)
__device__ void add_square(Complex z, Complex& sum) { sum += z * z; }
