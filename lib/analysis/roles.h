// Compares the roles that the user gave with what the kernel does, or infers them from it.
#pragma once

#include "analysis/activity.h"
#include "analysis/prover.h"

namespace adgen {

// Refuses an `optional` or `overwrite` that doesn't suit the argument's role.
void checkClauses(const Argument& argument, const Location& clause);
void nameAdjoints(Signature& signature);

// Whether the kernel surely reads what this argument held before the launch.
bool readsOldContentsOf(const Kernel& kernel, const std::string& name);

// The kernel's inputs and outputs by their roles.
ActivityQuestion questionFor(const Kernel& kernel, const Prover& prover);
ActivityQuestion questionForAnyLaunch(const Kernel& kernel);

// Completes the signature's arguments. Refuses a role that the kernel contradicts, a derivative that would be lost, and
// threads that cooperate. The body has no jumps.
void settleRoles(Kernel& kernel);

}  // namespace adgen
