// How a check calls a kernel and its launcher without knowing their types.
#pragma once

namespace adgen_check {

using Size = decltype(sizeof 0);

struct Shape {
  unsigned grid[3], block[3];
  Size sharedBytes;
};

enum class Action { Forward, SizeWorkspace, Adjoint, FindVariable };

struct Call {
  Action action;
  int signature;  // which `reverse` line and instance
  Shape shape;
  void* const* arguments;  // the address of each; for Forward, without the adjoints
  void* workspace;
  Size workspaceBytes;  // SizeWorkspace's answer
  int variable;         // FindVariable's question
  const void* standIn;  // its answer: the address by which host code knows that device variable
  const char* error;    // null if the call succeeded
};

template <class T>
using Plain = T;

template <class... Unused>
#ifdef __CUDACC__
__host__ __device__
#endif
    void ignore(const Unused&...) {
}

template <class T>
T& argument(const Call& call, int position) {
  return *static_cast<T*>(call.arguments[position]);
}

}  // namespace adgen_check

extern "C" void adgen_check_call(adgen_check::Call& call);
