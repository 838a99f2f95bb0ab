#include "analysis/prover.h"

#include <llvm/ADT/STLExtras.h>

#include <functional>

#include "analysis/injectivity.h"
#include "analysis/rotations.h"
#include "tree/collectives.h"
#include "tree/walk.h"

namespace adgen {
namespace {

std::vector<const Stmt*> sharedLoops(const Access& a, const Access& b) {
  std::vector<const Stmt*> loops = a.loops();
  std::erase_if(loops, [&](const Stmt* loop) { return !b.isInside(*loop); });
  return loops;
}

bool areInOppositeArms(const Access& a, const Access& b) {
  const auto [left, right] = std::ranges::mismatch(a.around, b.around);
  return left != a.around.end() && right != b.around.end() && left->owner == right->owner;
}

bool mayOverrunRow(const Access& access, Atoms& atoms) {
  const Type* level = access.ref->var->type.get();
  return llvm::any_of(
      llvm::drop_begin(access.subscripts, !access.subscripts.empty()), [&](const Polynomial& subscript) {
        level = level->element.get();
        const Range range = atoms.rangeOf(subscript, access.facts);
        return !range.low || !range.high || !atoms.isNeverNegative(*range.low) ||
               !atoms.isNeverNegative(Polynomial(static_cast<std::int64_t>(level->length) - 1) - *range.high);
      });
}

bool includes(const Facts& known, const Facts& wanted) {
  return llvm::all_of(wanted, [&](const Polynomial& fact) { return llvm::is_contained(known, fact); });
}

}  // namespace

bool Prover::accept(const std::optional<Tests>& tests, const Var& array) const {
  if (!tests || tests->empty()) return tests.has_value();
  if (!assumptions_ || !array->isMemory()) return false;
  for (const Expr& test : *tests) assumptions_->require(test);
  return true;
}

// The components of a position that the kernel looks at. The others are assumed to be zero.
std::set<AtomId> Prover::positionsIn(Builtin which, Tests& tests) const {
  const Builtin extent = which == Builtin::BlockIdx ? Builtin::GridDim : Builtin::BlockDim;
  std::set<AtomId> used;
  for (unsigned axis = 0; axis < kAxes; ++axis) {
    if (accesses_.usesPosition(Atoms::idOf(which, axis)))
      used.insert(Atoms::idOf(which, axis));
    else if (!accesses_.isBox())
      tests.push_back(binary(Op::Equal, refTo(builtin(extent, axis)), integerLiteral(1, unsignedType())));
  }
  return used;
}

bool Prover::proveOwned(const AccessList& accesses, const std::set<AtomId>& owners, AtomTest varies,
                        Tests tests) const {
  if (accesses.empty()) return true;
  const std::optional<Tests> more = proveOwners(accesses_.atoms(), accesses, owners, varies);
  if (more) llvm::append_range(tests, *more);
  return more && accept(tests, accesses.front()->ref->var);
}

bool Prover::isOwned(const AccessList& accesses) const {
  Tests tests;
  std::set<AtomId> owners = positionsIn(Builtin::BlockIdx, tests);
  owners.merge(positionsIn(Builtin::ThreadIdx, tests));
  const auto varies = [&](AtomId id) { return !accesses_.atoms()[id].isUniform; };
  if (proveOwned(accesses, owners, varies, tests)) return true;
  const std::optional<Tests> more = proveOwnersOfRotated(accesses_.atoms(), accesses, owners, varies);
  if (more) llvm::append_range(tests, *more);
  return more && accept(tests, accesses.front()->ref->var);
}

bool Prover::isOwnedInPhase(const AccessList& accesses) const {
  const bool isOneTrip = llvm::all_of(accesses, [&](const Access* access) {
    return access->phase == accesses.front()->phase && !accesses_.phases().flowsInto(access->phase, access->phase);
  });
  const auto varies = [&](AtomId id) {
    const Atom& atom = accesses_.atoms()[id];
    return !atom.isCommon || (atom.depth > 0 && !isOneTrip);
  };
  Tests tests;
  const std::set<AtomId> owners = positionsIn(Builtin::ThreadIdx, tests);
  return proveOwned(accesses, owners, varies, tests);
}

bool Prover::isSoleWriter(const Access& store) const {
  return isOwnedInPhase(only(accesses_.of(store.ref->var), [&](const Access& other) {
    return other.writes() && accesses_.phases().areConcurrent(other.phase, store.phase);
  }));
}

bool Prover::isPrivate(const Var& array) const {
  if (!array->isMemory() || !accesses_.phases().hasBarriers()) return true;
  if (const auto known = private_.find(array); known != private_.end()) return known->second;
  return private_[array] = isPrivate(accesses_.of(array));
}

// Twins have nothing to tell one another, unless each adds its own term or can learn which it is.
bool Prover::isPrivate(const AccessList& accesses) const {
  const auto varies = [&](AtomId id) { return !accesses_.atoms()[id].isCommon || accesses_.atoms()[id].depth > 0; };
  const bool twinsMayDiffer = accesses_.seesLane() || llvm::any_of(accesses, std::mem_fn(&Access::isAtomic));
  Tests ignored;
  return proveOwned(accesses, positionsIn(Builtin::ThreadIdx, ignored), varies, {}) &&
         (!twinsMayDiffer || testsForTwins().empty());
}

bool Prover::needsNoBarriers(const Var& array) const {
  return !accesses_.phases().hasBarriers() || (isPrivate(array) && testsForTwins().empty());
}

std::vector<Expr> Prover::testsForTwins() const {
  Tests tests;
  positionsIn(Builtin::ThreadIdx, tests);
  if (!shape_) return tests;
  for (const Expr& test : tests) shape_->require(test);
  return {};
}

bool Prover::mayCrossThreads(const Access& earlier, const Access& later) const {
  if (!accesses_.phases().hasBarriers()) return false;
  const bool mayWait = (earlier.order < later.order && earlier.phase != later.phase) ||
                       llvm::any_of(sharedLoops(earlier, later), [](const Stmt* loop) { return holdsBarrier(*loop); });
  return mayWait && !isPrivate(earlier.ref->var);
}

bool Prover::isStoredOnce(const AccessList& stores) const {
  if (stores.empty()) return true;
  // Asking first with a scratch list keeps the tests of a failed proof out of the launcher.
  Assumptions scratch;
  const Prover trial(accesses_, assumptions_ ? &scratch : nullptr);
  return trial.isOwned(stores) && trial.isStoredOncePerThread(stores) &&
         accept(scratch.tests, stores.front()->ref->var);
}

bool Prover::isStoredOncePerThread(const AccessList& stores) const {
  for (const Access* earlier : stores)
    for (const Access* later : stores)
      if (mayFollow(*earlier, *later)) return false;
  return true;
}

bool Prover::areTripsApart(const Stmt& loop, const AccessList& accesses) const {
  if (accesses.empty()) return true;
  Atoms& atoms = accesses_.atoms();
  const AtomId digit = accesses_.factsOf(loop).digit;
  const auto varies = [&](AtomId id) { return atoms[id].depth >= atoms[digit].depth; };
  const Var& array = accesses.front()->ref->var;
  if (holdsBarrier(loop) && !isPrivate(array)) return false;

  // One dimension that tells the trips apart is enough, unless a pointer runs on from one row into the next.
  const std::size_t rank = accesses.front()->subscripts.size();
  const bool staysInRows = llvm::none_of(accesses, [&](const Access* access) { return mayOverrunRow(*access, atoms); });
  for (std::size_t dimension = 0; rank > 1 && staysInRows && dimension < rank; ++dimension) {
    std::deque<Access> projected;
    AccessList list;
    for (const Access* access : accesses) {
      if (access->subscripts.size() != rank) return false;
      projected.emplace_back(*access).index = access->subscripts[dimension];
      list.push_back(&projected.back());
    }
    if (const auto tests = proveOwners(atoms, list, {digit}, varies); tests && tests->empty()) return true;
  }
  const std::optional<Tests> alone = proveOwners(atoms, accesses, {digit}, varies);
  if (alone && alone->empty()) return true;
  // The guards on a thread's position can settle it: in k * n + i, `i < n` shows that n is not zero.
  const std::optional<Tests> together =
      proveOwners(atoms, accesses, {digit}, [&](AtomId id) { return !atoms[id].isUniform; });
  const bool isSameOutside = llvm::all_of(accesses, [&](const Access* access) {
    return llvm::all_of((access->index - accesses.front()->index).atoms(),
                        [&](AtomId id) { return varies(id) || atoms[id].isUniform; });
  });
  return (isSameOutside && together && together->empty()) || accept(alone, array);
}

bool Prover::neverMeet(const Access& a, const Access& b) const {
  Atoms& atoms = accesses_.atoms();
  const auto depth = static_cast<unsigned>(sharedLoops(a, b).size());
  const Polynomial gap = a.index - b.index;
  if (atoms.depthOf(a.index) > depth || atoms.depthOf(b.index) > depth) {
    // Parts of one row, which different loops cover.
    const auto spread = [&](const Access& access) {
      return atoms.decompose(access.index, access.facts, [&](AtomId id) { return atoms[id].depth > depth; });
    };
    const auto reach = [&](const Access& access, const Polynomial& base) {
      return atoms.rangeOf(access.index - base, access.facts);
    };
    const std::optional<Decomposition> first = spread(a);
    if (!first) return false;
    const Range left = reach(a, first->base), right = reach(b, first->base);
    const auto isBelow = [](const Range& x, const Range& y) {
      return x.high && y.low && (*y.low - *x.high).constant().value_or(0) > 0;
    };
    return isBelow(left, right) || isBelow(right, left);
  }
  if (gap.constant()) return !gap.isZero();
  if (lieApart(atoms, a, b)) return true;
  return atoms.isUniform(gap) &&
         accept(proveOwners(atoms, {&a, &b}, {}, [&](AtomId id) { return !atoms[id].isUniform; }), a.ref->var);
}

bool Prover::mayFollow(const Access& earlier, const Access& later) const {
  if (mayCrossThreads(earlier, later)) return true;
  const Atoms& atoms = accesses_.atoms();
  const unsigned depth = std::max(atoms.depthOf(earlier.index), atoms.depthOf(later.index));
  for (const auto& [level, loop] : llvm::enumerate(sharedLoops(earlier, later))) {
    if (depth <= level) return !neverMeet(earlier, later);  // every trip from here in touches the same two elements
    if (!areTripsApart(*loop, {&earlier, &later})) return true;
  }
  return earlier.order < later.order && !areInOppositeArms(earlier, later) && !neverMeet(earlier, later);
}

bool Prover::mayOverwrite(const Stmt& store) const {
  const AccessList writes = only(accesses_.of(targetOf(store)->var), std::mem_fn(&Access::writes));
  const Access& own = **std::ranges::find(writes, &store, &Access::stmt);
  return llvm::any_of(writes, [&](const Access* earlier) { return mayFollow(*earlier, own); });
}

bool Prover::isReadBack(const Var& array) const {
  const AccessList& all = accesses_.of(array);
  for (const Access* store : only(all, std::mem_fn(&Access::writes)))
    for (const Access* load : all)
      if (!load->writes() && mayFollow(*store, *load)) return true;
  return false;
}

// Whether every path through the statement stores the element that `read` reads.
bool Prover::mustStore(const Stmt& stmt, const Access& read) const {
  if (stmt.as<If>())
    return llvm::all_of(blocksOf(stmt), [&](const Block* arm) {
      return llvm::any_of(*arm, [&](const Stmt& inner) { return mustStore(inner, read); });
    });
  return llvm::any_of(accesses_.of(read.ref->var), [&](const Access* store) {
    return store->stmt == &stmt && store->kind == Access::Kind::Store && store->index == read.index;
  });
}

Coverage Prover::coverageOf(const Access& read) const {
  for (const auto& [level, nesting] : llvm::enumerate(read.around)) {
    const Stmt* holder = level + 1 < read.around.size() ? read.around[level + 1].owner : read.stmt;
    if (nesting.owner == holder) continue;  // a loop's condition
    for (const Stmt* stmt = nesting.block->data(); stmt != holder; ++stmt)
      if (mustStore(*stmt, read)) return Coverage::Proved;
  }
  const auto repeatsIn = [&](const Stmt* loop) {
    return llvm::any_of(
        read.loops(), [&](const Stmt* own) { return accesses_.factsOf(*own).digit == accesses_.factsOf(*loop).digit; });
  };
  // Without a branch on the way, a load happens on a loop's first trip too, before any store that is written after it.
  const std::vector<const Stmt*> loops = read.loops();
  const bool mayWait = !loops.empty() && read.around.back().owner != loops.back();
  Coverage coverage = Coverage::ReadsOldContents;
  for (const Access* store : accesses_.of(read.ref->var)) {
    // A stride may be assumed to keep two elements apart, but not a value that picks one of them, such as `k % 2`.
    const bool isPicked = llvm::any_of((read.index - store->index).atoms(), [&](AtomId id) {
      const Atom& atom = accesses_.atoms()[id];
      return atom.isUniform && atom.host && !atom.host->is(ExprKind::Ref);
    });
    if (store->kind != Access::Kind::Store || !(isPicked ? withoutTests() : *this).mayFollow(*store, read)) continue;
    const bool isEarlier = store->order < read.order && !areInOppositeArms(*store, read);
    const bool isSameElement = store->index == read.index;
    if (isEarlier && isSameElement && includes(read.facts, store->facts) && llvm::all_of(store->loops(), repeatsIn))
      return Coverage::Proved;
    if (isEarlier && mayCrossThreads(*store, read)) coverage = Coverage::Plausible;
    const bool isGuardedInLoop = !loops.empty() && (mayWait || read.facts.size() > store->facts.size());
    if (isSameElement ? isGuardedInLoop && !isEarlier && !sharedLoops(*store, read).empty()
                      : isEarlier || isGuardedInLoop || store->order < read.order)
      coverage = Coverage::Plausible;
  }
  return coverage;
}

Range Prover::extentOf(const AccessList& accesses) const {
  Atoms& atoms = accesses_.atoms();
  std::optional<Range> extent;
  for (const Access* access : accesses) {
    const Range range = atoms.rangeOf(access->index, access->facts);
    extent = extent ? atoms.unite(*extent, range) : range;
  }
  return extent.value_or(Range{0, -1});
}

}  // namespace adgen
