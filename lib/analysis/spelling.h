// Turns polynomials back into expressions for the device.
#pragma once

#include "analysis/accesses.h"

namespace adgen {

class Speller {
 public:
  // Knows the thread's position, or its point in the kernel's box.
  Speller(const Kernel& kernel, const Accesses& accesses);

  // Also the counters and unchanging integers that are in scope at a statement inside `around`.
  void enter(const std::vector<Nesting>& around, const Stmt& stmt);
  void know(const Polynomial& value, const Expr& spelling) { known_[value] = spelling; }
  // Null if the value depends on something that has no name here.
  Expr spell(const Polynomial& value, const TypePtr& type) const;

 private:
  Expr spell(AtomId id) const;

  const Accesses& accesses_;
  VarSet reassigned_;
  std::map<Polynomial, Expr> known_;
};

}  // namespace adgen
