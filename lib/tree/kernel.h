// The kernels that go into the passes, and the adjoints that come out.
#pragma once

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tree/decisions.h"
#include "tree/signature.h"
#include "tree/stmt.h"

namespace adgen {

// One axis of a box of points: `var` runs from `first` up to `end`, which the launcher can evaluate.
struct Coordinate {
  Var var;
  std::int64_t first = 0;
  Expr end;
};

struct Region;

// Or a __device__ or host function.
struct Kernel {
  Signature signature;
  bool infersRoles = false;    // the `reverse` line has no role clause
  std::vector<RootPtr> roots;  // one for each of the signature's parameters
  Block body;
  VarMap<Location> volatileReads;  // of shared arrays: the first of each
  // If set, the body is the work at one point of this box, and knows nothing of the launch. The fastest axis is first.
  std::vector<Coordinate> box;
  std::vector<std::shared_ptr<const Region>> regions;  // of a host function: see host.h

  // For the analysis of its adjoint.
  Kernel withBody(Block other) const { return {signature, false, roots, std::move(other), {}, box}; }
  // Whether threads may get different values for it, or different arrays.
  bool differsByThread(const Var& var) const {
    return signature.isDeviceFunction && std::ranges::count(roots, var->root) > 0;
  }
};

// The argument that a variable is, or is part of; null for a constant value or a device variable.
const Argument* argumentOf(const Kernel& kernel, const Var& var);

// All that was imported from one file.
struct Module {
  std::vector<Kernel> kernels;
  std::vector<std::shared_ptr<Function>> helpers;  // each after those that it calls
  std::set<std::string> macroNames;                // and keywords, which generated code must not use
  std::set<std::string> globalNames;               // which generated functions must not take
};

// A helper's adjoint: each active parameter is followed by its adjoint, and the result's seed comes last.
// Its tangent takes tangents in their place, and returns that of the result.
struct AdjointHelper {
  std::string name;
  std::shared_ptr<const Function> original;
  std::vector<Var> parameters;
  Block body;
  Var result;  // of a tangent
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

// A constant that the launcher computes before it tests a path.
struct HostValue {
  RootPtr root;
  Expr value;
};

// A kernel's template parameter. The launcher takes the first of `choices` that is at least `needed`; on the last
// path, the last of them suits every launch.
struct Capacity {
  std::string name;
  Expr needed;
  std::vector<std::int64_t> choices;
  std::string launchBounds;  // the most threads in a block, in terms of it
  std::string isFull;        // a second one, if any, which is true if `filled` is at least the choice
  Expr filled;
};

struct AdjointKernel {
  std::vector<KernelParameter> parameters;
  std::vector<std::string> methods;  // a sentence on each thing that makes it fast
  std::vector<HostValue> setup;
  Expr routine;                   // work of the runtime that does it all, in place of a kernel
  Expr threads;                   // an adgen::Box to launch it over; null for the user's own launch
  std::vector<RootPtr> assigned;  // the `overwrite` adjoints that it fills, which needn't be cleared
  std::optional<Capacity> capacity;
  // Resident blocks walk over the user's grid, running `body` once for each of its blocks.
  bool walksGrid = false;
  RootPtr grid;                 // the parameter that stands for gridDim during the walk
  RootPtr block;                // and the variable that stands for blockIdx
  std::vector<RootPtr> shared;  // its static arrays
  Block prologue, body, epilogue;
  Decisions decisions;

  void explain(const std::string& method) {
    if (std::ranges::count(methods, method) == 0) methods.push_back(method);
  }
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

// One way to compute the adjoint.
struct Path {
  std::string label;  // part of the kernel's name
  std::string when;   // its assumptions in words, to follow "for"
  Assumptions assumptions;
  AdjointKernel kernel;
};

struct Step;

// One launcher with its kernels, or the adjoint of a __device__ or host function, which has one path.
struct Adjoint {
  Signature signature;
  bool isCollective = false;  // it has a __syncthreads
  std::vector<Path> paths;    // the launcher takes the first whose assumptions hold; the last has none
  std::vector<std::shared_ptr<const Step>> steps;  // that a host function's body calls: see host.h
};

struct AdjointModule {
  std::vector<AdjointHelper> helpers;  // each after those that it calls
  std::vector<Adjoint> adjoints;
  std::set<std::string> macroNames, globalNames;  // as in Module
};

}  // namespace adgen
