// The state of one run of forward mode. Statements are in forward.cpp, and expressions in forward_value.cpp.
#pragma once

#include "derive/forward.h"

namespace adgen {

class Linearizer {
 public:
  explicit Linearizer(const ForwardInputs& inputs) : inputs_(inputs), unbounded_(inputs.unbounded) {}

  Linearized run(const Block& body);

 private:
  // forward.cpp
  void appendBlock(const Block& block, Block& out);
  void appendDeclaration(const Stmt& stmt, Block& out);
  void appendAssignment(const Stmt& stmt, Block& out);
  void appendInvocation(const Stmt& stmt, Block& out);
  void appendSupplied(const Stmt& branch, Block& out);
  Block probeSupplied(const Stmt& branch, const Expr& link, const Var& seeds);
  Block probeEachThread(const Stmt& branch, const Expr& link, const Expr& seed);
  bool hasTangent(const Var& var) const;
  Expr tangentAt(const Expr& reference);

  // forward_value.cpp
  void findUnbounded(const Block& body);
  bool mayBeInfinite(const Expr& expr) const;
  // `result`, if given, holds the value of the whole expression.
  Expr tangentOf(const Stmt& stmt, const Expr& expr, const Expr& result = nullptr);
  Expr tangentOfArithmetic(const Stmt& stmt, const Expr& expr, const Expr& result);
  Expr tangentOfRule(const Stmt& stmt, const Expr& expr, const Expr& result);
  Expr tangentOfHelper(const Stmt& stmt, const Expr& expr);

  const ForwardInputs& inputs_;
  VarMap<Var> localTangents_;
  VarSet unbounded_;  // the variables that may be infinite while the outputs are not
  // Within a supplied adjoint: the seed that is set, what it is set to, and where the row's product goes.
  struct Probe {
    Expr seed, value, sum;
  } probe_;
};

// The product, or zero if either factor is, even if the other is infinite or NaN.
Expr timesUnlessZero(const Expr& a, const Expr& b);

}  // namespace adgen
