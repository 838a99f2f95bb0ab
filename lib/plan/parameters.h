// The parameters that an adjoint kernel may have. It gets those that its final body uses.
#pragma once

#include "tree/kernel.h"

namespace adgen {

class KernelParameters {
 public:
  // Starts with the kernel's own parameters and their adjoints, in the launcher's order.
  KernelParameters(const Kernel& kernel, const Module& module);

  const RootPtr& adjointOf(const Argument& argument) const { return adjoints_.at(argument.name); }
  RootPtr passedAdjointOf(const Argument& argument) const {
    return argument.adjointName.empty() ? nullptr : adjointOf(argument);
  }
  // A further parameter, for which the launcher passes `value`.
  RootPtr add(const std::string& wish, TypePtr type, Expr value);
  // One that stands for a piece of the workspace, which the launcher asks for as `request(arguments...)`.
  RootPtr addWorkspace(const std::string& wish, TypePtr type, const std::string& request, std::vector<Expr> arguments);
  // Puts the parameter that was added last just after that one.
  void moveLastAfter(const RootPtr& root);
  // A constant that the launcher computes first, and passes to the kernel if that uses it.
  Expr addHostValue(AdjointKernel& adjoint, const std::string& wish, const Expr& value);
  // A name that no parameter has.
  std::string claim(const std::string& wish) { return claimName(wish, names_); }

  // `adjointsAreDistinct`: no two inputs share adjoint memory.
  std::vector<KernelParameter> usedBy(const AdjointKernel& adjoint, bool adjointsAreDistinct) const;

 private:
  std::set<std::string> names_;
  std::vector<KernelParameter> all_;
  std::map<std::string, RootPtr> adjoints_;
  std::set<RootPtr> primals_, inputAdjoints_;
};

// The argument's `size` clause as a host expression. Refuses, for `purpose`, if there is none.
Expr requireSize(const Argument& argument, const Location& at, const std::string& purpose);
// That size times a factor.
Expr scaledSize(const Expr& size, std::int64_t factor);

}  // namespace adgen
