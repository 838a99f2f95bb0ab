// The kernels that go into the passes, and the adjoints that come out.
#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tree/signature.h"
#include "tree/stmt.h"

namespace adgen {

// Or a __device__ function.
struct Kernel {
  Signature signature;
  bool infersRoles = false;    // the `reverse` line has no role clause
  std::vector<RootPtr> roots;  // one for each of the signature's parameters
  Block body;
  VarMap<Location> volatileReads;  // of shared arrays: the first of each

  // Whether threads may get different values for it, or different arrays.
  bool differsByThread(const Var& var) const {
    return signature.isDeviceFunction && std::ranges::count(roots, var->root) > 0;
  }
};

// All that was imported from one file.
struct Module {
  std::vector<Kernel> kernels;
  std::vector<std::shared_ptr<Function>> helpers;  // each after those that it calls
  std::set<std::string> macroNames;                // and keywords, which generated code must not use
  std::set<std::string> globalNames;               // which generated functions must not take
};

// A helper's adjoint: each active parameter is followed by its adjoint, and the result's seed comes last.
struct AdjointHelper {
  std::string name;
  std::shared_ptr<const Function> original;
  std::vector<Var> parameters;
  Block body;
};

// A kernel parameter, and what the launcher passes for it.
struct KernelParameter {
  RootPtr root;
  Expr value;
  TypePtr opened;  // its type in place of the root's
  bool readOnly = false;
  bool unaliased = false;  // nothing else reaches what it points to while that changes

  const TypePtr& type() const { return opened ? opened : root->type; }
};

struct AdjointKernel {
  std::vector<KernelParameter> parameters;
  // Resident blocks walk over the user's grid, running `body` once for each of its blocks.
  bool walksGrid = false;
  RootPtr grid;                 // the parameter that stands for gridDim during the walk
  RootPtr block;                // and the variable that stands for blockIdx
  std::vector<RootPtr> shared;  // its static arrays
  Block prologue, body, epilogue;
};

// What the launcher must find true before it may launch a kernel.
struct Assumptions {
  std::vector<Expr> tests;        // host expressions
  bool distinctAdjoints = false;  // no two inputs share adjoint memory
  bool memoryFits = false;        // whole tapes stay within the budget, and shared arrays within a block's limit

  void require(const Expr& test) {
    if (std::ranges::none_of(tests, [&](const Expr& known) { return equal(known, test); })) tests.push_back(test);
  }
  bool empty() const { return tests.empty() && !distinctAdjoints && !memoryFits; }
};

// One launcher with its kernels, or the adjoint of a __device__ function with its body in `usual`.
struct Adjoint {
  Signature signature;
  bool isCollective = false;  // it has a __syncthreads
  Assumptions assumptions;
  AdjointKernel usual;
  std::optional<AdjointKernel> general;  // for launches that fail the assumptions, if there are any
};

struct AdjointModule {
  std::vector<AdjointHelper> helpers;  // each after those that it calls
  std::vector<Adjoint> adjoints;
  std::set<std::string> macroNames, globalNames;  // as in Module
};

}  // namespace adgen
