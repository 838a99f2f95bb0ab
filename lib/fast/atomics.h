// The atomic adds to adjoints in a body whose accumulations have been placed.
#pragma once

#include "tree/runtime_calls.h"
#include "tree/stmt.h"

namespace adgen {

struct AtomicAdd {
  Expr element, value;
};

inline Invoke atomicAdd(const Expr& element, const Expr& value) {
  return {call(runtime::kAtomicAdd, {unary(Op::Address, element), value}, element->type, true), {element->var}};
}

inline std::optional<AtomicAdd> atomicAddOf(const Stmt& stmt) {
  const auto* invoke = stmt.as<Invoke>();
  const std::string name = invoke ? invoke->call->callee->name : "";
  if ((name != runtime::kAtomicAdd && name != runtime::kAddByWarp) || invoke->updates.size() != 1 ||
      !invoke->updates[0]->isAdjoint)
    return std::nullopt;
  return AtomicAdd{invoke->call->operands[0]->operands[0], invoke->call->operands[1]};
}

}  // namespace adgen
