// The state of one reversal. Blocks and branches are in reverse.cpp, assignments and expressions in reverse_step.cpp,
// loops in reverse_loop.cpp, and the ways to do with less tape in reverse_jacobian.cpp and reverse_thinly.cpp.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "derive/partials.h"
#include "derive/reverse.h"

namespace adgen {

// The variables that hold the forward values at some point of the adjoint, where those aren't the originals.
using Names = Substitution;

class Reverser {
 public:
  explicit Reverser(const ReverseInputs& inputs) : inputs_(inputs) {}

  Reversed run(const Block& body);

 private:
  // reverse.cpp
  struct Sweep {
    Block forward, back;
  };
  Sweep sweepApart(llvm::ArrayRef<Stmt> body, Names names);
  Block sweep(llvm::ArrayRef<Stmt> body, Names names);
  // Sweeps code that has run before: a part of `owner`, or all of it.
  void sweepAgain(const Stmt& owner, llvm::ArrayRef<Stmt> body, Names names, Block& out);
  static Stmt rewind(const Stmt& stmt);
  void declareAdjoints(llvm::ArrayRef<Stmt> body, Block& out);
  // Whether the loop must run again just before its adjoint, so that no barrier lies between a store and its undoing.
  bool isRecordedLate(const Stmt& stmt) const;
  // The statement as the forward kernel ran it, with locals of its own.
  void appendForward(const Stmt& stmt, Names& names, Block& out);
  void appendForward(const Block& block, Names names, Block& out);
  void reverseIf(const Stmt& stmt, const Names& names, Block& out);
  Expr conditionOf(const If& branch, const Names& names) const;
  // What the statements change of the forward state: locals and working copies.
  VarSet stateOf(VarSet written) const;
  // Starts a variable afresh from `value`, so that code can run again without spoiling the one that it replaces.
  static Stmt restart(const Var& var, const Expr& value, const std::string& suffix, Names& names);
  bool hasAdjoint(const Var& var) const;
  // The adjoint of an element or variable, with the indices that it has under `names`.
  Expr adjointOf(const Expr& reference, const Names& names);

  // reverse_step.cpp
  class Step;
  void reverseStep(const Stmt& stmt, const Names& before, const Names& after, Block& out);

  // Hands an adjoint down an expression of the statement.
  void handDown(const Stmt& stmt, const Expr& expr, const Expr& adjoint, const Names& names, Block& out);

  // reverse_supplied.cpp
  void findSuppliedState(const Block& body);
  void runSupplied(const Stmt& branch, const Names& names, Block& out);
  // False unless the statement, of a supplied adjoint, means something else than it says.
  bool translateSupplied(const Stmt& stmt, const Names& names, Block& out);

  // reverse_loop.cpp
  struct Recording {
    std::string schedule;
    VarMap<Var> tapes;
    Var trips;  // counted by the forward sweep
    bool isTripByCounter = false;
    Var jacobian;                   // which stands in for all of that, with
    std::vector<Stmt> columns;      // an add of nothing to each adjoint that it has a column for
    Var lastBusy, links;            // the list of the trips that did anything, if only those are taped
    std::int64_t segmentTrips = 0;  // if only the first trip of each segment is taped
    Substitution sums;              // the forward sweep's names for those that the reverse may form again
  };
  Recording recordLoop(const Stmt& stmt, Names& names, Block& out);
  void reverseLoop(const Stmt& stmt, const Recording& recording, const Names& before, const Names& after, Block& out);
  VarSet carriedBy(const Stmt& stmt) const;
  bool runsInAnyOrder(const Stmt& stmt) const;
  bool mayRecount(const Stmt& stmt) const;
  void startTrip(const Stmt& stmt, const Recording& recording, const Expr& trip, const Expr& slot, Names& names,
                 Block& out) const;
  void replayUpTo(const Stmt& stmt, const Recording& recording, const Expr& trip, const Expr& trips, Names& names,
                  Block& out);
  void decideExits(const Block& body, llvm::function_ref<Expr(const Var& flag)> isTaken);

  // The trip's own counter.
  static Stmt counterAt(const Counter& original, const Expr& trip, Names& names);
  // The reverse of one trip, with the carried variables from `slot` of the recording's tapes if that is given.
  void reverseTrip(const Stmt& stmt, const Recording& recording, const Expr& trip, const Expr& trips, const Expr& slot,
                   const Names& after, Names names, Block& out);
  void replayTrip(const Stmt& stmt, const Recording& recording, const Expr& trip, Names& names, Block& out);

  // reverse_jacobian.cpp
  std::optional<Recording> carryJacobian(const Stmt& stmt, Names names, Block& out);
  static void applyJacobian(const Stmt& stmt, const Recording& recording, Block& out);

  // reverse_thinly.cpp
  // Moves the `records`, which put one trip on the tapes, into the forward loop so that few trips make them.
  bool recordThinly(const Stmt& stmt, const Block& records, const Expr& trip, Recording& recording, Block& out);
  void reverseBusyTrips(const Stmt& stmt, const Recording& recording, Names names, const Names& after, Block& out);
  void reverseSegments(const Stmt& stmt, const Recording& recording, const Expr& trips, Names names, const Names& after,
                       Block& out);

  const ReverseInputs& inputs_;
  bool isInStep_ = true;      // every thread of the block runs the code being reversed
  bool isGoingBack_ = false;  // over a thread's own code, in a trip whose tiles have been filled
  bool isInSupplied_ = false;
  VarSet suppliedState_;  // the shared arrays of supplied adjoints, which the forward sweep never sees
  VarMap<Var> localAdjoints_;
  VarMap<Expr> namedLoads_;           // they hold an element for one statement, and share its adjoint
  VarMap<Expr> exitDecisions_;        // by flag: whether the trip being run is the one that left its loop that way
  std::set<const If*> busyBranches_;  // which the trip being reversed is known to have gone into
  VarMap<const Stmt*> saves_;
  Substitution recounts_, recounting_;  // by the forward sweep's sum; and by the source's, within its loop
  std::map<const Stmt*, std::int64_t> tripsPerSlot_;
  VarMap<std::string> methods_;
};

}  // namespace adgen
