// Answers who can touch an element: which threads, which trips, and in what order.
//
// The source is taken to be free of races: see Barrier.
#pragma once

#include "analysis/accesses.h"
#include "tree/kernel.h"

namespace adgen {

// Whether a load sees only what its own thread stored.
enum class Coverage : std::uint8_t { Proved, Plausible, ReadsOldContents };

class Prover {
 public:
  // A proof may add tests to `assumptions`. With none, it must hold for every launch.
  Prover(const Accesses& accesses, Assumptions* assumptions) : Prover(accesses, assumptions, assumptions) {}

  const Accesses& accesses() const { return accesses_; }
  bool mayAssume() const { return assumptions_ != nullptr; }
  // For questions whose answer isn't worth a test that a sensible launch could fail.
  Prover withoutTests() const { return {accesses_, nullptr, shape_}; }

  // No two threads touch one element.
  bool isOwned(const AccessList& accesses) const;
  // No two threads of a block do, with no barrier between them. The accesses are those of concurrent phases.
  bool isOwnedInPhase(const AccessList& accesses) const;
  // No other thread of the block stores this element, with no barrier between them.
  bool isSoleWriter(const Access& store) const;
  // Threads never pass values to one another through this array. They may be twins, which differ only in an axis that
  // the kernel ignores, and so store the same values to the same elements.
  bool isPrivate(const Var& array) const;
  // No two threads of a block but twins touch one element, in any phases.
  bool isPrivate(const AccessList& accesses) const;
  // No barrier need order the array's accesses: it is private, and there are no twins.
  bool needsNoBarriers(const Var& array) const;
  // The tests of the block's shape that rule twins out, unless the launcher can be left to make them.
  std::vector<Expr> testsForTwins() const;
  // No element is stored twice: by any threads, or by one thread.
  bool isStoredOnce(const AccessList& stores) const;
  bool isStoredOncePerThread(const AccessList& stores) const;
  // No two trips of one run of the loop touch one element.
  bool areTripsApart(const Stmt& loop, const AccessList& accesses) const;
  // `later` may come after `earlier`, to the same element: in one thread, or in another after a barrier.
  bool mayFollow(const Access& earlier, const Access& later) const;
  // In one trip of the loops that they share, they touch different elements.
  bool neverMeet(const Access& a, const Access& b) const;
  // The store may hit an element that the thread has written before.
  bool mayOverwrite(const Stmt& store) const;
  // A load of this array may see a store to it.
  bool isReadBack(const Var& array) const;
  Coverage coverageOf(const Access& read) const;
  // The indices that the accesses can have.
  Range extentOf(const AccessList& accesses) const;

 private:
  Prover(const Accesses& accesses, Assumptions* assumptions, Assumptions* shape)
      : accesses_(accesses), assumptions_(assumptions), shape_(shape) {}

  using Tests = std::vector<Expr>;
  std::set<AtomId> positionsIn(Builtin which, Tests& tests) const;
  bool proveOwned(const AccessList& accesses, const std::set<AtomId>& owners, AtomTest varies, Tests tests) const;
  bool mayCrossThreads(const Access& earlier, const Access& later) const;
  bool accept(const std::optional<Tests>& tests, const Var& array) const;
  bool mustStore(const Stmt& stmt, const Access& read) const;

  const Accesses& accesses_;
  Assumptions* assumptions_;
  Assumptions* shape_;  // where tests of the block's shape may go, even without other tests
  mutable VarMap<bool> private_;
};

}  // namespace adgen
