#include "plan/launch.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "tree/uses.h"

namespace adgen {

void planWalk(AdjointKernel& adjoint, KernelParameters& parameters, bool mayStandStill) {
  constexpr std::int64_t kCostOfBlockSum = 40;
  const bool sumsOnlyScalars =
      llvm::none_of(adjoint.prologue, [](const Stmt& stmt) { return declaredBy(stmt)->isArray(); });
  const bool isEpilogueSlight =
      mayStandStill && sumsOnlyScalars &&
      costOf(adjoint.body) > kCostOfBlockSum * 10 * static_cast<std::int64_t>(adjoint.epilogue.size());
  adjoint.walksGrid = adjoint.walksGrid || (!adjoint.epilogue.empty() && !isEpilogueSlight);
  if (!adjoint.walksGrid) return;
  adjoint.grid = parameters.addWorkspace("grid", opaqueType("adgen::Grid"), "walk_grid", {});
  adjoint.block = std::make_shared<const Root>(Root{parameters.claim("block"), opaqueType("uint3")});
  Substitution walked;
  for (const auto& [which, root] : {std::pair(Builtin::GridDim, adjoint.grid), {Builtin::BlockIdx, adjoint.block}})
    for (unsigned axis = 0; axis < kAxes; ++axis) {
      Variable stand = *builtin(which, axis);
      stand.root = root;
      walked[builtin(which, axis)] = refTo(makeVariable(std::move(stand)));
    }
  substitute(adjoint.body, walked);
}

void requireSmallUnsigned(const AdjointKernel& usual, Assumptions& assumptions) {
  if (assumptions.empty() && usual.setup.empty() && !usual.threads) return;
  VarSet read;
  for (const Expr& test : assumptions.tests) addReads(test, read);
  for (const HostValue& constant : usual.setup) addReads(constant.value, read);
  if (usual.threads) addReads(usual.threads, read);
  for (const KernelParameter& parameter : usual.parameters) addReads(parameter.value, read);
  for (const Var& var : read)
    if (var->storage == Storage::Parameter && sameType(var->type, unsignedType()))
      assumptions.tests.push_back(
          binary(Op::LessEqual, refTo(var), named(integerLiteral(INT32_MAX, var->type), "INT32_MAX")));
}

}  // namespace adgen
