// Ways to launch: by address, through helpers and lambdas, with structs, on several streams, and as queries decide.
#include <cuda_runtime.h>

#include <algorithm>
#include <cassert>

namespace physics {

struct Settings {
  float gain, shifts[2];
  int count;
};

struct View {
  const float* data;
  int stride;
};

template <int kPower>
__global__ void raise(View x, float* y, Settings settings) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < settings.count; i += gridDim.x * blockDim.x)
    y[i] = settings.gain * powf(x.data[i * x.stride] + settings.shifts[i % 2], kPower);
}

}  // namespace physics

__global__ void blend(const float* a, const float* b, float* y, float share, int n) {
  extern __shared__ float tile[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i < n ? a[i] : 0;
  __syncthreads();
  if (i < n) y[i] = share * tile[threadIdx.x ^ 1] * b[i];
}

__global__ void blend(float* y, int n) {
  if (threadIdx.x < n) y[threadIdx.x] = sinf(y[threadIdx.x]);
}

template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count) { cudaMalloc(&data_, count * sizeof(T)); }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data_); }
  T* get() const { return data_; }

 private:
  T* data_ = nullptr;
};

template <class Work>
void repeat(int times, Work work) {
  for (int time = 0; time < times; ++time) work(time);
}

#pragma adgen reverse in(x, settings) out(y) size(x: 2 * settings.count, y: settings.count)
#pragma adgen forward in(x, settings) out(y) size(x: 2 * settings.count, y: settings.count)
#pragma adgen check let(settings.gain = 0.7f, settings.count = 20, cubes = true) fill(settings.shifts: random(0, 1))
#pragma adgen check let(settings.gain = 1.2f, settings.count = 6, cubes = false) fill(settings.shifts: 0.25f)
void combine(const float* x, float* y, const physics::Settings& settings, bool cubes, cudaStream_t stream) {
  const int n = settings.count;
  assert(n > 0);
  int device = 0, resident = 0;
  cudaDeviceProp properties;
  cudaGetDevice(&device);
  cudaGetDeviceProperties(&properties, device);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, physics::raise<2>, 8, 0);
  const int blocks = std::min(2, resident * properties.multiProcessorCount);

  cudaStream_t streams[2];
  cudaEvent_t ready;
  for (cudaStream_t& each : streams) cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  Buffer<float> even(n), odd(n);
  cudaStreamSynchronize(stream);

  physics::raise<2><<<blocks, 8, 0, streams[0]>>>({x, 2}, even.get(), settings);
  physics::Settings halved = settings;
  halved.gain /= 2;
  physics::View view{x + 1, 2};
  float* target = odd.get();
  void* arguments[] = {&view, &target, &halved};
  if (cubes)
    cudaLaunchKernel(reinterpret_cast<const void*>(physics::raise<3>), blocks, 8, arguments, 0, streams[1]);
  else
    cudaLaunchKernel(physics::raise<2>, dim3(blocks), dim3(8), arguments, 0, streams[1]);
  for (cudaStream_t each : streams) {
    cudaEventRecord(ready, each);
    cudaStreamWaitEvent(stream, ready, 0);
  }
  blend<<<(n + 7) / 8, 8, 8 * sizeof(float), stream>>>(even.get(), odd.get(), y, halved.gain, n);
  repeat(2, [&](int) { blend<<<1, 32, 0, stream>>>(y, n); });
  cudaStreamSynchronize(stream);
  for (cudaStream_t each : streams) cudaStreamDestroy(each);
  cudaEventDestroy(ready);
}
