// A stack and a place on it to go on from.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>

#include <cstddef>
#include <span>

namespace adgen::executor {

// Built on Boost.Context's bare switch rather than its `fiber`, which unwinds an unfinished stack by an exception.
// Compiled device code has nothing to clean up and no unwind tables, so a fiber here can simply be started again.
class Fiber {
 public:
  static constexpr std::size_t kStackBytes = std::size_t{256} * 1024;

  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // The next resume() calls body(argument), which must end by suspending for good.
  void start(void (*body)(void*), void* argument);
  void resume();
  void suspend();  // from inside

  // What a suspended fiber holds, its registers included.
  std::span<const std::byte> liveStack() const;
  // From inside.
  std::size_t stackLeft() const;

 private:
  static void enter(boost::context::detail::transfer_t from);

  boost::context::stack_context stack_;
  boost::context::detail::fcontext_t inside_ = nullptr, outside_ = nullptr;
  void (*body_)(void*) = nullptr;
  void* argument_ = nullptr;
};

}  // namespace adgen::executor
