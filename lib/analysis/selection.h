// Finds the statements whose result may go unused.
//
// Such a result may be infinite or NaN with no harm to the forward kernel, while its adjoint is exactly zero. The
// product of the two must not be formed, so its reverse step runs only if the adjoint is not zero.
#pragma once

#include "analysis/activity.h"

namespace adgen {

// For `condition ? partial : 0` or its mirror image: the condition under which the partial applies, and the partial.
struct GuardedPartial {
  Expr condition;  // null: always
  Expr partial;
};
GuardedPartial splitPartial(const Expr& partial);

class Selection {
 public:
  // `results` are the variables, and the arrays, whose every assigned value is sure to be an output.
  Selection(const Block& body, const Activity& activity, VarSet results);

  bool needsGuard(const Stmt& stmt) const { return guarded_.contains(&stmt); }
  // Whether the expression multiplies by a local that may be infinite while the outputs are not, such as exp's result
  // or a masked score.
  bool scalesByUnbounded(const Expr& expr) const;
  // Whether the value that the variable has on entry reaches a result on every path.
  bool isAlwaysUsed(const Var& var) const { return usedOnEntry_.contains(var); }

 private:
  void findUnbounded(const Block& body);
  void findSure(const Block& block, VarSet& used);
  void findGuarded(const Block& block, VarSet& trusted);
  bool scalesByUntrusted(const Stmt& stmt, const Expr& expr, const VarSet& trusted) const;

  const Activity& activity_;
  VarSet results_;
  VarSet usedOnEntry_, unbounded_;
  llvm::DenseMap<const Stmt*, VarSet> atLoopHead_;
  llvm::DenseSet<const Stmt*> sure_, guarded_;
};

// Fills in `helper.influence`. The helpers that it calls must have been summarised.
void summarize(Function& helper);

}  // namespace adgen
