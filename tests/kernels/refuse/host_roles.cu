// Roles that a host function contradicts, or lacks.
__global__ void square(const float* x, float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
}

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
void writes_its_input(float* x, float* y, int n) {
  square<<<1, 32>>>(x, y, n);
  cudaMemset(x, 0, n * sizeof(float));  // expect-error: declared 'in'
}

#pragma adgen reverse in(x) out(y) size(x: n, t: n, y: n)
void passes_through(const float* x, float* t, float* y, int n) {
  square<<<1, 32>>>(x, t, n);  // expect-error: has no role
  square<<<1, 32>>>(t, y, n);
}

#pragma adgen reverse in(x) out(y, z) size(x: n, y: n, z: n)
void reads_its_output(const float* x, float* y, float* z, int n) {
  square<<<1, 32>>>(y, z, n);  // expect-error: declared 'out'
  square<<<1, 32>>>(x, y, n);
}

#pragma adgen reverse in(x) out(y) size(x: n)  // expect-error: size
void lacks_a_size(const float* x, float* y, int n) { square<<<1, 32>>>(x, y, n); }

float* shared_buffer;

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
void uses_a_global(const float* x, float* y, int n) {
  square<<<1, 32>>>(x, shared_buffer, n);  // expect-error: shared_buffer
  square<<<1, 32>>>(shared_buffer, y, n);
}

__global__ void add(const float* x, float* y) { y[threadIdx.x] += x[threadIdx.x]; }

#pragma adgen reverse in(x) out(y) size(x: n, y: n)
void adds_to_its_output(const float* x, float* y, int n) {
  add<<<1, n>>>(x, y);  // expect-error: declared 'out'
}
