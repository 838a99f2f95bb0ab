#include "plan/tangents.h"

#include <llvm/ADT/STLExtras.h>

#include "plan/arrays.h"
#include "tree/mirrors.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The same member of the same element, in the tangent.
Var tangentIn(const RootPtr& root, const Var& var, const Argument& argument) {
  Variable tangent = *var;
  tangent.name = "d_" + var->name;
  tangent.isAdjoint = true;
  tangent.root = root;
  tangent.path = (var->root->name + var->path).substr(argument.name.size());
  return makeVariable(std::move(tangent));
}

RootPtr roomFor(const Argument& argument, const Kernel& kernel, KernelParameters& parameters) {
  const TypePtr element = opened(argument.element());
  const Expr size = requireSize(argument, kernel.signature.location, "since derivatives pass through it");
  if (argument.role == Role::Scratch)
    return parameters.addWorkspace("d_" + argument.identifier(), pointerTo(element), "zeros<" + spell(element) + ">",
                                   {size});
  return parameters.addWorkspace(argument.adjointName + "_or_zeros", pointerTo(element), "or_zeros",
                                 {verbatim(argument.adjointName, argument.type), size});
}

}  // namespace

TangentPlan planTangents(const Kernel& kernel, const Prover& prover, const Activity& activity,
                         KernelParameters& parameters) {
  const VarSet mentioned = mentionsOf(kernel.body);
  std::map<const Argument*, RootPtr> rooms;
  for (const Var& var : mentioned) {
    const Argument* argument = argumentOf(kernel, var);
    if (!argument || !var->scalarType()->isFloat() || !activity.hasAdjoint(var) || rooms.contains(argument)) continue;
    if (argument->role == Role::Scratch || (argument->optional && prover.isReadBack(var)))
      rooms[argument] = roomFor(*argument, kernel, parameters);
  }

  TangentPlan plan;
  for (const Var& var : mentioned) {
    const Argument* argument = argumentOf(kernel, var);
    if (!var->scalarType()->isFloat()) continue;
    if (var->isShared() && activity.hasAdjoint(var)) {
      plan.tangents[var] = refTo(makeSharedLike(var, "d_" + var->name, var->root->type, /*isAdjoint=*/true));
    } else if (rooms.contains(argument)) {
      plan.tangents[var] = refTo(tangentIn(rooms.at(argument), var, *argument));
    } else if (argument && !argument->adjointName.empty()) {
      plan.tangents[var] = refTo(tangentIn(parameters.adjointOf(*argument), var, *argument));
      if (argument->optional) plan.isPassed[var] = isPassed(plan.tangents[var]->var);
    }
  }
  return plan;
}

void spareRegisters(AdjointKernel& tangent, KernelParameters& parameters) {
  constexpr std::uint64_t kFewFloats = 32;  // half of what each of 1024 threads may have
  std::uint64_t floats = 0;
  forEachStmt(tangent.body, [&](const Stmt& stmt) {
    if (const Var var = declaredBy(stmt); var && var->scalarType()->isFloat())
      floats += var->type->bytes / sizeof(float);
  });
  // nvcc unrolls a loop, and the registers multiply.
  if (floats <= kFewFloats && !anyStmt(tangent.body, [](const Stmt& stmt) { return stmt.as<Loop>() != nullptr; }))
    return;
  Expr threads = integerLiteral(1, unsignedType());
  for (unsigned axis = 0; axis < kAxes; ++axis)
    threads = binary(Op::Multiply, threads, refTo(builtin(Builtin::BlockDim, axis)));
  const std::string name = parameters.claim("kMostThreads");
  tangent.capacity = {name, threads, {256, 1024}, name};
}

}  // namespace adgen
