// Forward mode: the body itself, with the tangent of each active statement beside it.
//
// Control flow, barriers and stores stay as they are. An element's tangent is touched by just the threads that touch
// the element, in the same phase, so the tangent has no race that the source lacks.
#pragma once

#include <functional>

#include "analysis/activity.h"
#include "derive/helpers.h"
#include "tree/walk.h"

namespace adgen {

// The tangent of an expression in the statement at hand.
using TangentOf = llvm::function_ref<Expr(const Expr&)>;

struct ForwardInputs {
  const Activity& activity;  // in which every array that has a tangent counts as read back
  HelperAdjoints& helpers;
  Substitution tangents;  // of what is not local
  Substitution isPassed;  // for the arrays whose tangent may be null: whether it isn't
  VarSet unbounded;       // the inputs that may be infinite
  // Appends what stands for a statement that only the caller understands. False for any other.
  std::function<bool(const Stmt&, TangentOf, Block&)> translate;
};

struct Linearized {
  Block body;
  VarMap<Var> tangents;  // of locals
};

// `body` has no jumps, and every active call in it has a derivative. All threads of a block reach any supplied adjoint
// in which they cooperate. Throws Refusal.
Linearized forward(const Block& body, const ForwardInputs& inputs);

}  // namespace adgen
