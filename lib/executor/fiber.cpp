#include "executor/fiber.h"

#include <boost/context/protected_fixedsize_stack.hpp>

namespace adgen::executor {

using boost::context::protected_fixedsize_stack;
using boost::context::detail::jump_fcontext;

Fiber::Fiber() : stack_(protected_fixedsize_stack(kStackBytes).allocate()) {}

Fiber::~Fiber() { protected_fixedsize_stack(kStackBytes).deallocate(stack_); }

void Fiber::start(void (*body)(void*), void* argument) {
  body_ = body;
  argument_ = argument;
  inside_ = boost::context::detail::make_fcontext(stack_.sp, stack_.size, enter);
}

void Fiber::enter(boost::context::detail::transfer_t from) {
  auto* fiber = static_cast<Fiber*>(from.data);
  fiber->outside_ = from.fctx;
  fiber->body_(fiber->argument_);
}

void Fiber::resume() { inside_ = jump_fcontext(inside_, this).fctx; }

void Fiber::suspend() { outside_ = jump_fcontext(outside_, nullptr).fctx; }

std::span<const std::byte> Fiber::liveStack() const {
  return {static_cast<const std::byte*>(inside_), static_cast<const std::byte*>(stack_.sp)};
}

std::size_t Fiber::stackLeft() const {
  return static_cast<const std::byte*>(__builtin_frame_address(0)) - (static_cast<std::byte*>(stack_.sp) - kStackBytes);
}

}  // namespace adgen::executor
