#ifndef ADGEN_INTERFACE_V1
#define ADGEN_INTERFACE_V1
namespace adgen {
inline namespace v1 {

// The forward kernel's own configuration: {...} takes whatever <<<...>>> takes.
struct Launch {
  dim3 grid, block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;  // tape memory; null: taken from the stream's memory pool
  size_t workspace_bytes = 0;

  Launch() = default;
  template <class Grid = dim3, class Block = dim3, class SharedBytes = size_t, class WorkspaceBytes = size_t>
  Launch(Grid blocks, Block threads, SharedBytes shared = 0, cudaStream_t on = nullptr, void* memory = nullptr,
         WorkspaceBytes memory_bytes = 0)
      : grid(blocks),
        block(threads),
        shared_bytes(static_cast<size_t>(shared)),
        stream(on),
        workspace(memory),
        workspace_bytes(static_cast<size_t>(memory_bytes)) {}
};

// For a host function.
struct Context {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;   // null: taken from the stream's memory pool
  size_t workspace_bytes = 0;  // also the budget for checkpoints, with or without a workspace; 0: adgen chooses

  Context() = default;
  template <class WorkspaceBytes = size_t>
  Context(cudaStream_t on, void* memory = nullptr, WorkspaceBytes memory_bytes = 0)
      : stream(on), workspace(memory), workspace_bytes(static_cast<size_t>(memory_bytes)) {}
};

namespace detail {
inline thread_local char error_text[512];
}

// Why this thread's last launcher call failed, naming the argument. Empty if it succeeded.
inline const char* last_error() { return detail::error_text; }

}  // namespace v1
}  // namespace adgen
#endif
