// Decides where tapes lie and how long they are.
#pragma once

#include "analysis/prover.h"
#include "plan/parameters.h"

namespace adgen {

class TapePlanner {
 public:
  // Without `assumptions`, no tape may depend on a count's being small enough for the workspace.
  TapePlanner(const Accesses& accesses, Assumptions* assumptions, bool hasWorkspace)
      : accesses_(accesses), assumptions_(assumptions), hasWorkspace_(hasWorkspace) {}

  // The loop's checkpoint schedule, a type in the support code; empty if its tape has a slot for every trip.
  std::string scheduleOf(const Stmt& loop) const;

  // Whether it may make more trips than a thread's own array would be kept for.
  bool isLong(const Stmt& loop) const { return !fixedTripsOf(loop); }
  void setTripsPerSlot(std::map<const Stmt*, std::int64_t> byLoop) { tripsPerSlot_ = std::move(byLoop); }

  // The length of the loop's tapes, for the launcher.
  Expr slotsOf(const Stmt& loop) const;

  // Gives each tape that is still in use a local array or a piece of the workspace.
  void place(AdjointKernel& adjoint, const VarMap<const Stmt*>& tapes, KernelParameters& parameters) const;

 private:
  std::optional<std::int64_t> fixedTripsOf(const Stmt& loop) const;
  // A thread's own array for the tape, or the block's if it holds snapshots. Null if it belongs in the workspace.
  Var arrayFor(const Var& tape, const Stmt& loop) const;

  const Accesses& accesses_;
  Assumptions* assumptions_;
  bool hasWorkspace_;
  std::map<const Stmt*, std::int64_t> tripsPerSlot_;  // one, for a loop that isn't here
};

}  // namespace adgen
