// Spells values from inside a loop in terms of its counter and of what stands still while it runs.
#pragma once

#include "tree/uses.h"

namespace adgen {

class Lifter {
 public:
  // `counter` is the one variable of the loop that may remain.
  Lifter(const Stmt& loop, const Var& counter);

  // Null if the value depends on anything else that the loop changes.
  Expr lift(const Expr& value) const;

 private:
  VarSet changing_;
  Substitution values_;
};

}  // namespace adgen
