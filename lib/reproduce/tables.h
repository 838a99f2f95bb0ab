// Arrays of the runtime's own that have an item for each scalar of an adjoint, and start as zeros.
#pragma once

#include "plan/arrays.h"

namespace adgen {

class Tables {
 public:
  Tables(const Kernel& kernel, AdjointKernel& adjoint, const Prover& prover, KernelParameters& parameters)
      : kernel_(kernel), adjoint_(adjoint), prover_(prover), parameters_(parameters) {}

  // One of a shared adjoint's shape, which is cleared along with it.
  Var besideShared(const Var& adjoint, const std::string& suffix, const TypePtr& item);
  // One in the workspace, which the launcher asks for as `request(arguments...)`.
  Var inWorkspace(const std::string& wish, const TypePtr& item, const std::string& request, std::vector<Expr> arguments,
                  const RootPtr& after = nullptr);
  // The end of the indices that a table for this array needs, at `each` for an element, and their start unless that is
  // zero. Throws Refusal if it takes a `size` clause.
  std::vector<Expr> boundsFor(const Var& primal, std::uint64_t each, const std::string& purpose,
                              const Argument* argument = nullptr);

 private:
  const Kernel& kernel_;
  AdjointKernel& adjoint_;
  const Prover& prover_;
  KernelParameters& parameters_;
  std::map<std::pair<std::string, std::int64_t>, Expr> sizes_;  // a clause's text is `equal` only to itself
};

// A type of the runtime's, with its size.
TypePtr itemType(std::string name, std::uint64_t bytes);

// The call, if the statement is the one that clears shared arrays. Else null.
Invoke* clearingOf(Stmt& stmt);

}  // namespace adgen
