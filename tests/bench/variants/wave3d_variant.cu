// A time step of the acoustic wave equation in double precision. Fields are [n1][n2][n3], and v is the velocity.
// A two-dimensional launch covers the interior of a plane, and each thread marches along the slowest axis.

struct Box {
  int n1, n2, n3;
  __device__ int operator()(int i, int j, int k) const { return k + n3 * (j + n2 * i); }
};

// bench: grid(8, 128) block(64, 4) let(n1 = 128, n2 = 512, n3 = 512, courant = 0.25) fill(v: random(1, 2))
#pragma adgen reverse in(u_old, u, v) out(u_new) \
    size(u_old: n1 * n2 * n3, u: n1 * n2 * n3, v: n1 * n2 * n3, u_new: n1 * n2 * n3)
#pragma adgen check grid(2, 2) block(4, 2) let(n1 = 5, n2 = 5, n3 = 8, courant = 0.25) fill(v: random(1, 2))
__global__ void wave3d_variant(double* __restrict__ u_new, const double* __restrict__ u,
                               const double* __restrict__ u_old, const double* __restrict__ v, double courant, int n1,
                               int n2, int n3) {
  const Box at{n1, n2, n3};
  const int k = 1 + threadIdx.x + blockIdx.x * blockDim.x;
  const int j = 1 + threadIdx.y + blockIdx.y * blockDim.y;
  if (j <= n2 - 2 && k <= n3 - 2) {
    for (int i = 1; i <= n1 - 2; i++) {
      const double centre = u[at(i, j, k)];
      const double d11 = u[at(i + 1, j, k)] - 2 * centre + u[at(i - 1, j, k)];
      const double d22 = u[at(i, j + 1, k)] - 2 * centre + u[at(i, j - 1, k)];
      const double d33 = u[at(i, j, k + 1)] - 2 * centre + u[at(i, j, k - 1)];
      const double c = courant * v[at(i, j, k)];
      u_new[at(i, j, k)] = 2 * centre - u_old[at(i, j, k)] + c * c * (d11 + d22 + d33);
    }
  }
}
