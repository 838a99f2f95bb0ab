// LLVM has one, but no spelling of it suits every supported version.
#pragma once

#include <utility>

namespace adgen {

// Calls a function when it is destroyed.
template <class Function>
class [[nodiscard]] ScopeExit {
 public:
  explicit ScopeExit(Function function) : function_(std::move(function)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { function_(); }

 private:
  Function function_;
};

}  // namespace adgen
