// What the launcher's test programs share. They use only CUDA's runtime API, so they run on a GPU as they are.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define REQUIRE(...) require(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__)

inline void require(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
  exit(1);
}

// Device memory that remembers what it held at first. Arrays with different `phase`s hold different values.
template <class T = float>
class Array {
 public:
  Array(int count, int phase) : first_(count) {
    for (int i = 0; i < count; ++i) first_[i] = static_cast<T>(0.9 * std::sin(1.7 * i + phase));
    REQUIRE(cudaMalloc(&data_, bytes()) == cudaSuccess);
    REQUIRE(cudaMemcpy(data_, first_.data(), bytes(), cudaMemcpyHostToDevice) == cudaSuccess);
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(data_); }

  operator T*() const { return data_; }
  double first(int i) const { return first_[i]; }
  size_t bytes() const { return first_.size() * sizeof(T); }

  bool is_unchanged() const { return memcmp(read().data(), first_.data(), bytes()) == 0; }

  template <class Expected>
  bool holds(Expected expected) const {
    const std::vector<T> now = read();
    for (int i = 0; i < static_cast<int>(now.size()); ++i) {
      const double wanted = expected(i);
      const double found = static_cast<double>(now[i]);
      if (std::fabs(found - wanted) <= 1e-4 * (1 + std::fabs(wanted))) continue;
      fprintf(stderr, "element %d is %g, not %g\n", i, found, wanted);
      return false;
    }
    return true;
  }

  template <class Expected>
  bool gained(Expected gain) const {
    return holds([&](int i) { return first(i) + gain(i); });
  }

 private:
  std::vector<T> read() const {
    std::vector<T> now(first_.size());
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaMemcpy(now.data(), data_, bytes(), cudaMemcpyDeviceToHost) == cudaSuccess);
    return now;
  }

  std::vector<T> first_;
  T* data_ = nullptr;
};

template <class... Arrays>
bool unchanged(const Arrays&... arrays) {
  return (arrays.is_unchanged() && ...);
}

template <class Term>
double sum(int count, Term term) {
  double total = 0;
  for (int i = 0; i < count; ++i) total += term(i);
  return total;
}
