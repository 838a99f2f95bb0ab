// Which values carry a derivative, statement by statement.
//
// A value is varied if it depends on an input, useful if an output depends on it, and active if both. An array is
// one variable, which a store adds to but never clears. An integer is varied only if it holds the bits of a varied
// float, so that a derivative smuggled through one is noticed.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include "tree/stmt.h"

namespace adgen {

// Whether a derivative can pass from this operand to the expression.
bool passesDerivative(const Expr& expr, std::size_t operand);

struct ActivityQuestion {
  VarSet inputs, outputs;
  VarSet neverReadBack;  // arrays whose loads see only what they held on entry
};

class Activity {
 public:
  // `body` has no jumps, and must outlive the analysis unchanged.
  Activity(const Block& body, ActivityQuestion question);

  // Of an expression in the statement, just before it runs.
  bool isVaried(const Stmt& stmt, const Expr& expr) const;
  // Of what the statement assigns, just after.
  bool isUseful(const Stmt& stmt) const { return useful_.contains(&stmt); }
  bool isActive(const Stmt& stmt) const;
  // Whether this very node is a read that the statement's adjoint adds to.
  bool isActiveRead(const Stmt& stmt, const Expr& read) const;
  bool hasAdjoint(const Var& var) const { return active_.contains(var); }

  // Refuses the first active call whose derivative isn't known.
  void refuseUnknownDerivatives(const Block& body) const;

 private:
  void findVaried(const Block& block, VarSet& varied);
  void findUseful(const Block& block, VarSet& useful);
  void forEachActiveNode(const Stmt& stmt, const Expr& expr, llvm::function_ref<void(const Expr&)> visit) const;

  ActivityQuestion question_;
  llvm::DenseMap<const Stmt*, VarSet> variedReads_;
  llvm::DenseMap<const Stmt*, VarSet> atLoopHead_;
  llvm::DenseSet<const Stmt*> useful_;
  VarSet active_;
};

// The expression whose derivative a Declare, Assign or Invoke passes on, else null.
Expr valueOf(const Stmt& stmt);

}  // namespace adgen
