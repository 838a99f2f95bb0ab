#include "analysis/roles.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/exchanges.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The first accesses that show how the kernel uses an array.
struct Usage {
  const Access* store = nullptr;
  const Access* oldRead = nullptr;       // of what it held before the launch
  const Access* doubtfulRead = nullptr;  // perhaps of that
};

Usage usageOf(const Argument& argument, const Kernel& kernel, const Prover& prover) {
  Usage usage;
  const auto keepFirst = [](const Access*& first, const Access* access) {
    if (!first || access->order < first->order) first = access;
  };
  for (const auto& [array, accesses] : prover.accesses().byArray()) {
    if (argumentOf(kernel, array) != &argument) continue;
    const bool isWritten = llvm::any_of(accesses, std::mem_fn(&Access::writes));
    for (const Access* access : accesses) {
      if (access->writes()) keepFirst(usage.store, access);
      if (access->kind == Access::Kind::Store) continue;
      const Coverage coverage = isWritten ? prover.coverageOf(*access) : Coverage::ReadsOldContents;
      if (coverage != Coverage::Proved)
        keepFirst(coverage == Coverage::Plausible ? usage.doubtfulRead : usage.oldRead, access);
    }
  }
  return usage;
}

Role inferRole(const Argument& argument, const Usage& usage) {
  if (!holdsFloats(argument.element())) return Role::Constant;
  if (!usage.store) return Role::In;
  return usage.oldRead || usage.doubtfulRead ? Role::InOut : Role::Out;
}

void checkRole(const Argument& argument, const Usage& usage, const Location& clause) {
  const std::string name = quote(argument.name);
  if (argument.role == Role::In && usage.store)
    refuse(usage.store->stmt->origin->location, name + " is declared 'in', but the kernel writes it here",
           "declare it inout(" + argument.name + ")");
  if (argument.role == Role::Out && usage.oldRead)
    refuse(usage.oldRead->stmt->origin->location,
           name + " is declared 'out', but this may read what it held before the launch",
           "declare it inout(" + argument.name + "), or store each element before it is read");
  if (argument.saved && usage.oldRead)
    refuse(usage.oldRead->stmt->origin->location,
           name + " is declared 'saved', but this may read what it held before the launch",
           "remove saved(" + argument.name + "): it is for arrays that the kernel only writes");
  checkClauses(argument, clause);
}

void refuseLostDerivatives(const Kernel& kernel, const Prover& prover, const Activity& activity) {
  for (const auto& [array, accesses] : prover.accesses().byArray()) {
    const Argument* argument = argumentOf(kernel, array);
    if (!array->isMemory()) continue;
    const bool hasRole = array->isShared() || (argument && argument->role != Role::Constant);
    const std::string name = argument ? argument->name : array->root->name;
    for (const Access* access : accesses) {
      if (!hasRole && access->writes() && activity.isActive(*access->stmt))
        refuse(access->stmt->origin->location,
               "an active value is stored in " + quote(name) + " and may be read back, but " + quote(name) +
                   " has no role, so its derivative would be lost",
               argument ? "add scratch(" + name + ") or inout(" + name + ")" : "keep the value in a local variable");
      if (access->kind == Access::Kind::Unknown && hasRole && array->scalarType()->isFloat())
        throw Refusal(access->stmt->as<Invoke>()->call->callee->unknown.value());
    }
  }
}

}  // namespace

void checkClauses(const Argument& argument, const Location& clause) {
  const std::string name = quote(argument.name);
  const bool hasAdjoint = argument.role != Role::Constant && argument.role != Role::Scratch;
  if (argument.optional && !hasAdjoint)
    refuse(clause, name + " is 'optional', but has no adjoint", "give it a role, or remove the clause");
  if (argument.overwrite && argument.role != Role::In)
    refuse(clause, "'overwrite' is for 'in' parameters, which " + name + " is not", "remove it from the clause");
  if (argument.overwrite && argument.isArray() && !argument.size)
    refuse(clause, "'overwrite' needs the size of " + name, "add size(" + argument.name + ": COUNT)");
}

void nameAdjoints(Signature& signature) {
  std::set<std::string> taken;
  for (const Parameter& parameter : signature.parameters) taken.insert(parameter.name);
  for (Parameter& parameter : signature.parameters)
    for (Argument& argument : parameter.arguments) {
      // A binding keeps the results of only those arrays whose old contents it needn't keep.
      if (signature.isBound && (argument.role == Role::InOut || argument.role == Role::Scratch || argument.read))
        argument.saved = false;
      if (signature.isBound && argument.role == Role::In) argument.optional = true;
      if (argument.role == Role::Constant || argument.role == Role::Scratch) continue;
      argument.adjointName = claimName("d_" + argument.identifier(), taken);
    }
}

bool readsOldContentsOf(const Kernel& kernel, const std::string& name) {
  Assumptions sensible;
  const Accesses accesses(kernel, &sensible);
  const Argument* argument = kernel.signature.findArgument(name);
  return argument && usageOf(*argument, kernel, Prover(accesses, &sensible)).oldRead;
}

ActivityQuestion questionFor(const Kernel& kernel, const Prover& prover) {
  ActivityQuestion question;
  for (const Var& var : mentionsOf(kernel.body)) {
    if (var->isMemory() && !prover.isReadBack(var)) question.neverReadBack.insert(var);
    const Argument* argument = argumentOf(kernel, var);
    if (!argument || !var->scalarType()->isFloat()) continue;
    if (argument->isInput()) question.inputs.insert(var);
    if (argument->isOutput()) question.outputs.insert(var);
  }
  return question;
}

ActivityQuestion questionForAnyLaunch(const Kernel& kernel) {
  const Accesses accesses(kernel, nullptr);
  return questionFor(kernel, Prover(accesses, nullptr));
}

void settleRoles(Kernel& kernel) {
  // What holds for any sensible launch is enough to judge a role by.
  Assumptions sensible;
  const Accesses accesses(kernel, &sensible);
  const Prover prover(accesses, &sensible);
  for (Parameter& parameter : kernel.signature.parameters)
    for (Argument& argument : parameter.arguments) {
      const Usage usage = argument.isArray() ? usageOf(argument, kernel, prover) : Usage{};
      if (kernel.infersRoles && parameter.passing != Passing::Result && !argument.isVariable)
        argument.role = inferRole(argument, usage);
      checkRole(argument, usage, kernel.signature.location);
      argument.written = usage.store != nullptr;
      argument.read = !argument.isArray() || usage.oldRead || (usage.doubtfulRead && argument.role != Role::Out);
    }
  nameAdjoints(kernel.signature);

  const Activity activity(kernel.body, questionForAnyLaunch(kernel));
  refuseLostDerivatives(kernel, prover, activity);
  activity.refuseUnknownDerivatives(kernel.body);

  refuseHiddenExchanges(kernel, prover);
}

}  // namespace adgen
