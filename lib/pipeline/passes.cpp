#include "pipeline/passes.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "derive/reverse.h"
#include "normalize/normalize.h"
#include "plan/accumulation.h"
#include "plan/barriers.h"
#include "plan/journals.h"
#include "plan/launch.h"
#include "plan/refusals.h"
#include "plan/shared_memory.h"
#include "plan/sums.h"
#include "plan/tapes.h"
#include "plan/unrolling.h"
#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/uses.h"
#include "tree/verify.h"

namespace adgen {
namespace {

void normalize(Block& body, const Results& results) {
  verify(body, "importing");
  recognizeHalving(body);
  recognizeCounters(body);
  removeJumps(body);
  unpackCarriers(body, results);
  tidy(body, results);
  if (splitSmallArrays(body)) tidy(body, results);
  verify(body, "normalising");
}

// Leaves as few accesses as possible to arrays that change, and gives their loads names.
void simplifyMemory(Kernel& kernel, Assumptions* assumptions) {
  Block& body = kernel.body;
  {
    const Accesses accesses(kernel, assumptions);
    body = promoteElements(body, Prover(accesses, assumptions));
  }
  tidy(body, {.stores = true});
  VarSet changing;
  {
    const Accesses accesses(kernel, assumptions);
    const Prover prover(accesses, assumptions);
    for (const auto& [array, list] : accesses.byArray())
      if (array->isLocal() || prover.isReadBack(array)) changing.insert(array);
  }
  nameLoads(body, changing);
  verify(body, "simplifying memory");
}

// With `assumptions`, the kernel for launches that pass the tests that are added there. Without, one for any launch.
AdjointKernel deriveKernel(Kernel kernel, const Module& module, HelperAdjoints& helpers, Assumptions* assumptions) {
  guardCarvedMemory(kernel, assumptions);
  simplifyMemory(kernel, assumptions);
  const Accesses accesses(kernel, assumptions);
  const bool isDeviceFunction = kernel.signature.isDeviceFunction;
  const Prover prover(accesses, assumptions);
  const Activity activity(kernel.body, questionFor(kernel, prover));
  activity.refuseUnknownDerivatives(kernel.body);

  KernelParameters parameters(kernel, module.macroNames);
  const ArrayPlan arrays = planArrays(kernel, prover, activity, parameters);
  const Selection selection(kernel.body, activity, arrays.finalStores);
  const TapePlanner tapes(accesses, assumptions, !isDeviceFunction);
  const auto areTripsApart = [&](const Stmt& loop, const Var& array) {
    return (arrays.workingCopies.contains(array) ? prover : prover.withoutTests())
        .areTripsApart(loop, only(accesses.of(array), [&](const Access& access) { return access.isInside(loop); }));
  };
  const auto mayOverwrite = [&](const Stmt& store) { return prover.mayOverwrite(store); };
  Reversed reversed = reverse(kernel.body, {activity,
                                            selection,
                                            helpers,
                                            arrays.adjoints,
                                            {},
                                            arrays.workingCopies,
                                            areTripsApart,
                                            mayOverwrite,
                                            [&](const Stmt& loop) { return tapes.scheduleOf(loop); },
                                            arrays.exchanged});
  AdjointKernel adjoint{.body = std::move(reversed.body)};
  verify(adjoint.body, "reversing");
  tidy(adjoint.body, {});
  refuseUnrepeatableCalls(adjoint.body);

  if (!isDeviceFunction) sumOverGrid(adjoint, arrays, prover);
  sumWithinThread(adjoint.body, arrays);
  fenceSharedMemory(adjoint.body);
  removeIdleBarriers(adjoint.body, arrays.exchanged);
  placeAccumulations(adjoint.body, arrays, prover, assumptions, isDeviceFunction);
  Results kept;
  for (const Stmt& declaration : adjoint.prologue) kept.variables.insert(declaredBy(declaration));
  tidy(adjoint.body, kept);
  shareSubexpressions(adjoint.body);
  tidy(adjoint.body, kept);

  guardDoubtfulReads(adjoint.body, arrays);
  keepJournals(adjoint, kernel, arrays, prover, tapes, reversed.saves, parameters);
  tapes.place(adjoint, reversed.saves, parameters);
  placeSharedMemory(adjoint, parameters, assumptions, isDeviceFunction);
  if (isDeviceFunction) refuseLauncherWork(kernel, adjoint, parameters);
  planWalk(adjoint, parameters);
  Block whole;
  for (Block* part : {&adjoint.prologue, &adjoint.body, &adjoint.epilogue}) {
    unrollOverLocalArrays(*part);
    append(whole, *part);
  }
  verify(whole, "planning");

  const bool hasOneInput =
      llvm::count_if(kernel.signature.arguments(), [](const Argument* a) { return a->role == Role::In; }) < 2;
  if (assumptions && hasOneInput) assumptions->distinctAdjoints = false;
  adjoint.parameters = parameters.usedBy(adjoint, hasOneInput || (assumptions && assumptions->distinctAdjoints));
  return adjoint;
}

}  // namespace

AdjointModule differentiate(Module module, [[maybe_unused]] bool fastPaths) {
  for (const std::shared_ptr<Function>& helper : module.helpers) {
    normalize(helper->body, {.variables = {helper->result}});
    summarize(*helper);
  }
  for (const Kernel& kernel : module.kernels) module.globalNames.insert(kernel.signature.launcherName);
  HelperAdjoints helpers(module.globalNames);
  AdjointModule result;
  for (Kernel& kernel : module.kernels) {
    normalize(kernel.body, {.stores = true});
    settleRoles(kernel);
    if (kernel.signature.isDeviceFunction) localizeArrays(kernel);
    convergeThreads(kernel);
    recognizeShuffles(kernel);
    tidy(kernel.body, {.stores = true});
    verify(kernel.body, "converging");
    Adjoint adjoint{kernel.signature};
    adjoint.isCollective = holdsBlockBarrier(kernel.body);
    adjoint.usual =
        deriveKernel(kernel, module, helpers, kernel.signature.isDeviceFunction ? nullptr : &adjoint.assumptions);
    requireSmallUnsigned(adjoint.usual, adjoint.assumptions);
    if (!adjoint.assumptions.empty()) adjoint.general = deriveKernel(kernel, module, helpers, nullptr);
    result.adjoints.push_back(std::move(adjoint));
  }
  result.helpers = helpers.all();
  result.macroNames = std::move(module.macroNames);
  result.globalNames = std::move(module.globalNames);
  return result;
}

}  // namespace adgen
