#include "pipeline/tangent_derivation.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "derive/forward.h"
#include "normalize/normalize.h"
#include "plan/decisions.h"
#include "plan/launch.h"
#include "plan/refusals.h"
#include "plan/shared_memory.h"
#include "plan/tangents.h"
#include "reproduce/reproduce.h"
#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/supplied.h"
#include "tree/uses.h"
#include "tree/verify.h"

namespace adgen {
namespace {

// A sum into an element reads its tangent, though it needs nothing of its adjoint.
ActivityQuestion tangentQuestionFor(const Kernel& kernel) {
  ActivityQuestion question = questionForAnyLaunch(kernel);
  std::erase_if(question.neverReadBack, [&](const Var& var) {
    const Argument* argument = argumentOf(kernel, var);
    return var->isShared() || (argument && argument->isOutput());
  });
  return question;
}

AdjointKernel tangentKernel(Kernel kernel, const Module& module, HelperAdjoints& helpers, Assumptions* assumptions) {
  guardCarvedMemory(kernel, assumptions);
  const Activity activity(kernel.body, tangentQuestionFor(kernel));
  activity.refuseUnknownDerivatives(kernel.body);
  const Accesses accesses(kernel, nullptr);
  KernelParameters parameters(kernel, module);
  const TangentPlan plan = planTangents(kernel, Prover(accesses, nullptr), activity, parameters);

  AdjointKernel tangent{.body = forward(kernel.body, {activity, helpers, plan.tangents, plan.isPassed}).body};
  verify(tangent.body, "linearising");
  tidy(tangent.body, {.stores = true});
  shareSubexpressions(tangent.body);
  tidy(tangent.body, {.stores = true});
  refuseUnrepeatableCalls(tangent.body, Mode::Forward);
  tangent.decisions.variables = decisionsOn(kernel, activity, tangent.body);

  const bool isDeviceFunction = kernel.signature.isDeviceFunction;
  if (llvm::any_of(mentionsOf(tangent.body), [](const Var& var) { return var->isShared() && var->root->startsAsZero; }))
    fenceSharedMemory(tangent.body);
  if (kernel.signature.isReproducible) makeTangentReproducible(kernel, tangent, plan.tangents, assumptions, parameters);
  placeSharedMemory(tangent, parameters, assumptions, isDeviceFunction, Mode::Forward);
  if (isDeviceFunction)
    refuseLauncherWork(kernel, tangent, parameters);
  else
    spareRegisters(tangent, parameters);
  planWalk(tangent, parameters, /*mayStandStill=*/false);
  verify(tangent.body, "planning");
  tangent.parameters = parameters.usedBy(tangent, /*adjointsAreDistinct=*/true);
  return tangent;
}

}  // namespace

std::vector<Path> deriveTangent(Kernel kernel, const Module& module, HelperAdjoints& helpers) {
  const bool cooperates = anyStmt(kernel.body, [&](const Stmt& stmt) {
    if (!isSuppliedAdjoint(stmt) || !holdsCollective(stmt)) return false;
    if (kernel.signature.isDeviceFunction && !holdsBlockBarrier(kernel.body))
      refuse(stmt.origin->location,
             "lanes cooperate in this call's supplied adjoint, so its tangent needs the whole block",
             "put 'forward' on the kernel that calls it");
    return true;
  });
  if (cooperates) convergeThreads(kernel);
  Path usual{"", "launches that pass its tests"};
  usual.kernel =
      tangentKernel(kernel, module, helpers, kernel.signature.isDeviceFunction ? nullptr : &usual.assumptions);
  if (usual.assumptions.empty()) return {std::move(usual)};
  requireSmallUnsigned(usual.kernel, usual.assumptions);
  // Its blocks may walk over the grid, and so must keep all their threads.
  if (!cooperates) convergeThreads(kernel);
  Path general{"general", "any launch", {}, tangentKernel(std::move(kernel), module, helpers, nullptr)};
  general.kernel.capacity.reset();
  return {std::move(usual), std::move(general)};
}

}  // namespace adgen
