// Decides, for each array and active parameter, where its adjoint lives, how its seeds are counted once, and whether
// the adjoint needs a working copy of it.
#pragma once

#include "analysis/activity.h"
#include "analysis/prover.h"
#include "plan/parameters.h"
#include "tree/walk.h"

namespace adgen {

// How a store gets the adjoint of the element that it wrote.
enum class SeedUse : std::uint8_t {
  Read,   // each element is stored once, so the seed is simply read
  Claim,  // the seed is read-only, and the first to set the element's bit in the workspace gets it
  Take,   // the adjoint is writable, and is left zero
};

struct AdjointArray {
  Var primal;
  Argument argument;    // a shared array passes for `scratch`
  AccessList accesses;  // of the primal: those whose reverse touches this adjoint
  SeedUse seedUse = SeedUse::Take;
  Var claims;
  bool mayBeNull = false;
};

struct ArrayPlan {
  Substitution adjoints;       // by primal
  Substitution workingCopies;  // by primal
  VarMap<AdjointArray> byAdjoint;
  VarSet exchanged;              // the working copies and adjoints through which the threads of a block pass values
  VarSet finalStores;            // outputs in which no thread overwrites a store of its own
  VarMap<std::string> doubtful;  // working copies of outputs whose old contents may be read, with their names

  bool mayBeNull(const Var& array) const { return byAdjoint.contains(array) && byAdjoint.at(array).mayBeNull; }
};

// Throws Refusal if an array must be copied and has no size.
ArrayPlan planArrays(const Kernel& kernel, const Prover& prover, const Activity& activity,
                     KernelParameters& parameters);

// Where adgen couldn't prove that an `out` array is read only after it is stored, has the adjoint test each read.
void guardDoubtfulReads(Block& body, const ArrayPlan& plan);

// A Consume of a seed that is simply read becomes a Declare. Any other statement stays as it is.
Stmt withSeedAsLoad(Stmt stmt, const ArrayPlan& arrays);

// Whether the caller passed this adjoint, which is `optional`.
Expr isPassed(const Var& adjoint);

// The position of an element among the scalars of its variable.
Expr flatIndexOf(const Expr& element);

}  // namespace adgen
