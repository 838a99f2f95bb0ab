// A variable is live only if a statement that is itself needed reads it, so chains and cycles of dead values go at
// once.
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "tidy/tidy.h"
#include "tree/uses.h"

namespace adgen {
namespace {

class DeadCodeRemover {
 public:
  explicit DeadCodeRemover(const Results& results) : results_(results) {}

  void run(Block& body) {
    VarSet live = results_.variables;
    mark(body, live);
    sweep(body);
  }

 private:
  // Turns what is live after the block into what is live before it. True if any of it is needed.
  bool mark(const Block& block, VarSet& live) {
    bool anyNeeded = false;
    for (const Stmt& stmt : llvm::reverse(block)) {
      const bool isNeeded = stmt.as<If>()     ? markIf(*stmt.as<If>(), live)
                            : stmt.as<Loop>() ? markLoop(stmt, live)
                                              : markSimple(stmt, live);
      if (!isNeeded) continue;
      needed_.insert(&stmt);
      addOwnReads(stmt, live);
      for (const Var& var : ownWrites(stmt)) assigned_.insert(var);
      anyNeeded = true;
    }
    return anyNeeded;
  }

  bool markIf(const If& branch, VarSet& live) {
    VarSet otherwise = live;
    const bool isThenNeeded = mark(branch.then, live);
    const bool isOtherwiseNeeded = mark(branch.otherwise, otherwise);
    live.merge(otherwise);
    return isThenNeeded || isOtherwiseNeeded;
  }

  bool markLoop(const Stmt& stmt, VarSet& live) {
    // Kept between visits, or nested loops would take exponential time.
    VarSet head = std::move(liveAtHead_[&stmt]);
    head.merge(live);
    bool isNeeded = false;
    for (bool grew = true; grew;) {
      const std::size_t before = head.size();
      VarSet inside = head;
      isNeeded = mark(stmt.as<Loop>()->body, inside);
      if (isNeeded) addOwnReads(stmt, inside);
      if (const Var counter = declaredBy(stmt)) inside.erase(counter);
      head.merge(inside);
      grew = head.size() > before;
    }
    live = head;
    liveAtHead_[&stmt] = std::move(head);
    return isNeeded;
  }

  bool markSimple(const Stmt& stmt, VarSet& live) {
    if (const auto* declare = stmt.as<Declare>())
      return live.erase(declare->var) > 0 || (declare->value && hasEffects(declare->value));
    if (const auto* assign = stmt.as<Assign>()) {
      const Var& var = assign->target->var;
      return isResult(var) || (isVariable(assign->target) ? live.erase(var) > 0 : live.contains(var));
    }
    if (const auto* invoke = stmt.as<Invoke>(); invoke && !invoke->updates.empty())
      return llvm::any_of(invoke->updates, [&](const Var& var) { return isResult(var) || live.contains(var); });
    if (const Var declared = declaredBy(stmt)) live.erase(declared);
    return true;
  }

  bool isResult(const Var& var) const {
    return var->storage == Storage::Reference || (var->isMemory() && (var->isAdjoint || results_.stores));
  }

  void sweep(Block& block) {
    Block kept;
    for (Stmt& stmt : block) {
      if (auto* declare = stmt.as<Declare>(); declare && !needed_.contains(&stmt) && assigned_.contains(declare->var)) {
        declare->value = nullptr;
      } else if (!needed_.contains(&stmt)) {
        continue;
      }
      for (Block* inner : blocksOf(stmt)) sweep(*inner);
      kept.push_back(std::move(stmt));
    }
    block = std::move(kept);
  }

  const Results& results_;
  llvm::DenseSet<const Stmt*> needed_;
  llvm::DenseMap<const Stmt*, VarSet> liveAtHead_;
  VarSet assigned_;
};

}  // namespace

void removeDeadCode(Block& body, const Results& results) { DeadCodeRemover(results).run(body); }

}  // namespace adgen
