#include "plan/refusals.h"

#include <algorithm>

#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {

void refuseLauncherWork(const Kernel& function, const AdjointKernel& adjoint, const KernelParameters& parameters) {
  const auto locationOf = [&](const Stmt& stmt) {
    return stmt.origin ? stmt.origin->location : function.signature.kernelLocation;
  };
  const std::string otherwise =
      std::string("put '") + directiveOf(function.signature.mode) + "' on the kernel that calls it";
  for (const KernelParameter& parameter : parameters.usedBy(adjoint, false))
    forEachStmt(adjoint.body, [&](const Stmt& stmt) {
      const auto isIt = [&](const Var& var) { return var->root == parameter.root; };
      if (parameter.value->is(ExprKind::Call) && !isCompound(stmt) && std::ranges::any_of(mentionsOf(stmt), isIt))
        refuse(locationOf(stmt),
               std::string("the ") + derivativeIn(function.signature.mode) + " needs memory for " +
                   quote(parameter.root->name) + ", which only a launcher can provide",
               otherwise + ", or work in a local or __shared__ array of the function's own");
    });
  if (function.signature.mode == Mode::Reverse && holdsBarrier(adjoint.body) && !holdsBlockBarrier(function.body))
    refuse(function.signature.kernelLocation,
           "threads share memory in " + quote(function.signature.kernelName) +
               " without a __syncthreads, so its adjoint can't tell which threads call it",
           otherwise);
}

void refuseUnrepeatableCalls(const Block& body, Mode mode) {
  forEachStmt(body, [&](const Stmt& stmt) {
    if (const auto* invoke = stmt.as<Invoke>();
        invoke && invoke->call->callee->isUnrepeatable && (mode == Mode::Reverse || invoke->call->callee->form.empty()))
      throw Refusal(invoke->call->callee->unknown.value());
  });
}

}  // namespace adgen
