// An adjoint that the user supplies runs forwards, at the point where the reverse sweep reaches it: see
// tree/supplied.h.
#include <llvm/Support/SaveAndRestore.h>

#include "derive/reverser.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {

void Reverser::findSuppliedState(const Block& body) {
  forEachStmt(body, [&](const Stmt& stmt) {
    if (isSuppliedAdjoint(stmt)) suppliedState_.merge(writesOf(stmt));
  });
}

void Reverser::runSupplied(const Stmt& branch, const Names& names, Block& out) {
  const llvm::SaveAndRestore inside(isInSupplied_, true);
  appendForward(branch.as<If>()->then, names, out);
}

bool Reverser::translateSupplied(const Stmt& stmt, const Names& names, Block& out) {
  const auto* invoke = stmt.as<Invoke>();
  if (const auto* declare = stmt.as<Declare>(); declare && declare->var->standing == Standing::Shorthand) {
    namedLoads_[declare->var] = declare->value;
  } else if (invoke && invoke->call->is(Meaning::TakeSeeds)) {
    for (std::size_t i = 0; i < invoke->updates.size(); i += 2)
      if (const Var& link = invoke->updates[i + 1]; hasAdjoint(link))
        out.push_back(
            {Assign{substitute(refTo(invoke->updates[i]), names), adjointOf(refTo(link), names)}, stmt.origin, true});
    return true;
  } else if (invoke && invoke->call->is(Meaning::Pull)) {
    if (inputs_.activity.isActive(stmt))
      handDown(stmt, invoke->call->operands[0], substitute(invoke->call->operands[1], names), names, out);
    return true;
  } else if (invoke && invoke->call->is(Meaning::Tie)) {
    return true;
  } else if (inputs_.activity.isActive(stmt)) {
    refuse(stmt.origin->location, "which element this supplied adjoint adds to depends on a value that it has copied",
           "index the adjoint directly");
  }
  return false;
}

}  // namespace adgen
