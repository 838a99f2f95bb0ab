// One form for the C functions of any library, for callers that don't know their parameters.
#pragma once

#include <cstddef>
#include <utility>

struct adgen_launch;

namespace adgen_binding {

struct Entries {
  // Each of `arguments` points to one of the C function's.
  int (*forward)(const adgen_launch*, void* const* arguments);
  int (*grad)(const adgen_launch*, void* const* arguments);
  // In any direction, once the stream's work is done.
  int (*copy)(void* to, const void* from, size_t bytes, void* stream);
  const char* (*last_error)();
};

template <class... Parameters, size_t... kPositions>
int call(int (*function)(const adgen_launch*, Parameters...), const adgen_launch* launch, void* const* arguments,
         std::index_sequence<kPositions...>) {
  return function(launch, *static_cast<Parameters*>(arguments[kPositions])...);
}

template <class... Parameters>
int call(int (*function)(const adgen_launch*, Parameters...), const adgen_launch* launch, void* const* arguments) {
  return call(function, launch, arguments, std::index_sequence_for<Parameters...>());
}

}  // namespace adgen_binding

#define ADGEN_ENTRIES(stem)                                                                         \
  extern "C" __attribute__((visibility("default"))) const adgen_binding::Entries* adgen_entries() { \
    static const adgen_binding::Entries adgen_own = {                                               \
        [](const adgen_launch* adgen_a, void* const* adgen_b) {                                     \
          return adgen_binding::call(stem##_forward, adgen_a, adgen_b);                             \
        },                                                                                          \
        [](const adgen_launch* adgen_a, void* const* adgen_b) {                                     \
          return adgen_binding::call(stem##_grad, adgen_a, adgen_b);                                \
        },                                                                                          \
        [](void* adgen_to, const void* adgen_from, size_t adgen_bytes, void* adgen_on) -> int {     \
          const cudaStream_t adgen_stream = static_cast<cudaStream_t>(adgen_on);                    \
          const cudaError_t adgen_status =                                                          \
              cudaMemcpyAsync(adgen_to, adgen_from, adgen_bytes, cudaMemcpyDefault, adgen_stream);  \
          return adgen_status != cudaSuccess ? adgen_status : cudaStreamSynchronize(adgen_stream);  \
        },                                                                                          \
        adgen_last_error};                                                                          \
    return &adgen_own;                                                                              \
  }
