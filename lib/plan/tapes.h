// Decides where tapes lie and how long they are.
#pragma once

#include "analysis/prover.h"
#include "plan/parameters.h"

namespace adgen {

class TapePlanner {
 public:
  // Without `assumptions`, no tape may depend on a count's being small enough for the workspace.
  TapePlanner(const Accesses& accesses, Assumptions* assumptions) : accesses_(accesses), assumptions_(assumptions) {}

  // The loop's checkpoint schedule, a type in the support code; empty if its tape has a slot for every trip.
  std::string scheduleOf(const Stmt& loop) const;

  // Gives each tape that is still in use a local array or a piece of the workspace.
  void place(AdjointKernel& adjoint, const VarMap<const Stmt*>& tapes, KernelParameters& parameters) const;

 private:
  std::optional<std::int64_t> fixedTripsOf(const Stmt& loop) const;

  const Accesses& accesses_;
  Assumptions* assumptions_;
};

}  // namespace adgen
