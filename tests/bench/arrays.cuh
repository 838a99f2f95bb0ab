// The device arrays of one benchmark, filled and compared on the device.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace bench {

constexpr int kBlocks = 1024;
constexpr int kThreads = 256;

inline void require(cudaError_t status, const std::string& what) {
  if (status != cudaSuccess) throw std::runtime_error(what + ": " + cudaGetErrorString(status));
}

struct DeviceFree {
  void operator()(void* memory) const { cudaFree(memory); }
};

template <typename T>
using DeviceMemory = std::unique_ptr<T, DeviceFree>;

template <typename T>
DeviceMemory<T> allocate(size_t count) {
  T* memory = nullptr;
  if (count > 0) require(cudaMalloc(&memory, count * sizeof(T)), "allocating");
  return DeviceMemory<T>(memory);
}

// What a `fill` expression can call. Each expression is the value() of a struct derived from this one.
struct Element {
  long long position = 0;
  uint64_t state = 0;

  __device__ long long index() const { return position; }

  __device__ double random(double low, double high) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;  // SplitMix64
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return low + (high - low) * 0x1p-53 * static_cast<double>((bits ^ (bits >> 31)) >> 11);
  }
};

struct Noise : Element {
  __device__ double value() { return random(-1, 1); }
};

struct Zero : Element {
  __device__ double value() { return 0; }
};

template <typename Fill, typename Scalar>
__global__ void fillKernel(Scalar* data, size_t count, size_t scalarsPerElement, uint64_t seed) {
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads) {
    Fill element;
    element.position = static_cast<long long>(i / scalarsPerElement);
    element.state = seed << 40 | i;
    const double value = element.value();
    data[i] = static_cast<Scalar>(std::is_integral_v<Scalar> ? floor(value) : value);
  }
}

struct Difference {
  __device__ double operator()(double a, double b) const { return a - b; }
};

struct Product {
  __device__ double operator()(double a, double b) const { return a * b; }
};

struct Sums {
  double terms = 0, squares = 0;
};

template <typename Term, typename Scalar>
__global__ void sumKernel(const Scalar* a, const Scalar* b, size_t count, Sums* total) {
  Sums sums;
  for (size_t i = blockIdx.x * kThreads + threadIdx.x; i < count; i += kBlocks * kThreads) {
    const double term = Term()(static_cast<double>(a[i]), static_cast<double>(b[i]));
    sums.terms += term;
    sums.squares += term * term;
  }
  for (int offset = 16; offset > 0; offset /= 2) {
    sums.terms += __shfl_down_sync(0xffffffff, sums.terms, offset);
    sums.squares += __shfl_down_sync(0xffffffff, sums.squares, offset);
  }
  if (threadIdx.x % 32 != 0) return;
  atomicAdd(&total->terms, sums.terms);
  atomicAdd(&total->squares, sums.squares);
}

template <typename T>
T firstOf(const T* array) {
  T value{};
  require(cudaMemcpy(&value, array, sizeof value, cudaMemcpyDeviceToHost), "reading a result");
  return value;
}

class Array {
 public:
  explicit Array(std::string name) : name_(std::move(name)) {}
  virtual ~Array() = default;

  const std::string& name() const { return name_; }

  // Gives the array the same contents every time.
  virtual void fill() = 0;
  virtual void clear() = 0;
  virtual void keepAsReference() = 0;
  virtual double distanceFromReference() const = 0;
  virtual Sums productsWithReference() const = 0;

 private:
  std::string name_;
};

template <typename Scalar, typename Fill>
class FilledArray : public Array {
 public:
  FilledArray(std::string name, size_t elements, size_t scalarsPerElement, uint64_t seed)
      : Array(std::move(name)),
        count_(elements * scalarsPerElement),
        scalarsPerElement_(scalarsPerElement),
        seed_(seed),
        data_(allocate<Scalar>(count_)) {}

  Scalar* data() const { return data_.get(); }

  void fill() override {
    fillKernel<Fill><<<kBlocks, kThreads>>>(data(), count_, scalarsPerElement_, seed_);
    require(cudaGetLastError(), "filling " + name());
  }

  void clear() override { require(cudaMemset(data(), 0, count_ * sizeof(Scalar)), "clearing " + name()); }

  void keepAsReference() override {
    if (!reference_) reference_ = allocate<Scalar>(count_);
    require(cudaMemcpy(reference_.get(), data(), count_ * sizeof(Scalar), cudaMemcpyDeviceToDevice), "copying");
  }

  double distanceFromReference() const override { return std::sqrt(sumWithReference<Difference>().squares); }

  Sums productsWithReference() const override { return sumWithReference<Product>(); }

 private:
  template <typename Term>
  Sums sumWithReference() const {
    const DeviceMemory<Sums> total = allocate<Sums>(1);
    require(cudaMemset(total.get(), 0, sizeof(Sums)), "clearing a sum");
    sumKernel<Term, Scalar><<<kBlocks, kThreads>>>(data(), reference_.get(), count_, total.get());
    require(cudaGetLastError(), "comparing " + name());
    return firstOf(total.get());
  }

  size_t count_;
  size_t scalarsPerElement_;
  uint64_t seed_;
  DeviceMemory<Scalar> data_;
  DeviceMemory<Scalar> reference_;
};

using Arrays = std::vector<std::unique_ptr<Array>>;

// Adds an array of T, which is Scalar or a vector of them.
template <typename T, typename Scalar, typename Fill>
T* addArray(Arrays& arrays, const char* name, size_t elements) {
  constexpr size_t kScalarBytes = sizeof(Scalar);
  auto array = std::make_unique<FilledArray<Scalar, Fill>>(name, elements, sizeof(T) / kScalarBytes, arrays.size() + 1);
  T* data = reinterpret_cast<T*>(array->data());
  arrays.push_back(std::move(array));
  return data;
}

inline void fillAll(const Arrays& arrays) {
  for (const auto& array : arrays) array->fill();
}

}  // namespace bench
