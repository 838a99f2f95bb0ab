// One dynamic shared allocation, carved into several arrays.

#pragma adgen reverse in(x, gain) out(y) size(x: 48, gain: 24, y: 48)
#pragma adgen check grid(2) block(24) shared(48 * sizeof(float))
__global__ void two_halves(const float* x, const float* gain, float* y) {
  extern __shared__ float memory[];
  float* values = memory;
  float* gains = memory + blockDim.x;
  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
  values[t] = x[i];
  gains[t] = expf(gain[t]);
  __syncthreads();
  y[i] = values[(t + 1) % blockDim.x] * gains[blockDim.x - 1 - t];
}

#pragma adgen reverse in(position, charge) out(energy) size(position: n, charge: n, kind: n, energy: n)
#pragma adgen check grid(1) block(n) shared(n * (sizeof(double) + sizeof(float3) + sizeof(int))) let(n = 11) \
    fill(kind: random(0, 3))
__global__ void three_types(const float3* position, const double* charge, const int* kind, double* energy, int n) {
  extern __shared__ __align__(8) unsigned char bytes[];
  double* charges = reinterpret_cast<double*>(bytes);
  float3* positions = reinterpret_cast<float3*>(charges + n);
  int* kinds = reinterpret_cast<int*>(positions + n);
  int t = threadIdx.x;
  charges[t] = charge[t];
  positions[t] = position[t];
  kinds[t] = kind[t];
  __syncthreads();
  double sum = 0;
  for (int j = 0; j < n; ++j) {
    if (kinds[j] == kinds[t]) continue;
    float dx = positions[j].x - positions[t].x, dy = positions[j].y - positions[t].y;
    sum += charges[j] * rsqrtf(dx * dx + dy * dy + 0.1f);
  }
  energy[t] = charges[t] * sum;
}

template <class T>
__device__ T* shared_array() {
  extern __shared__ __align__(8) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

#pragma adgen reverse in(x) out(y) size(x: 20, y: 20) instantiate(<float>, <double>)
#pragma adgen check grid(1) block(20) shared(20 * sizeof(T))
template <class T>
__global__ void typed_by_template(const T* x, T* y) {
  T* squares = shared_array<T>();
  squares[threadIdx.x] = x[threadIdx.x] * x[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = x[threadIdx.x] * squares[blockDim.x - 1 - threadIdx.x];
}
