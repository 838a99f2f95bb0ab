// A variable is live only if a statement that is itself needed reads it, so chains and cycles of dead values go at
// once.
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "tidy/tidy.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// A set of variables that is cheap to copy, as each branch must.
class Live {
 public:
  using Numbers = llvm::DenseMap<const Variable*, unsigned>;
  explicit Live(Numbers& numbers) : numbers_(&numbers) {}

  std::size_t size() const { return bits_.count(); }
  bool contains(const Var& var) { return bits_.test(numberOf(var)); }
  void insert(const Var& var) { bits_.set(numberOf(var)); }
  void merge(const Live& other) { bits_ |= other.bits_; }

  // Whether it was there.
  bool erase(const Var& var) {
    const bool wasThere = contains(var);
    bits_.reset(numberOf(var));
    return wasThere;
  }

  void addOwnReadsOf(const Stmt& stmt) {
    VarSet reads;
    addOwnReads(stmt, reads);
    for (const Var& var : reads) insert(var);
  }

 private:
  unsigned numberOf(const Var& var) {
    const unsigned number = numbers_->try_emplace(var.get(), numbers_->size()).first->second;
    if (number >= bits_.size()) bits_.resize(numbers_->size());
    return number;
  }

  Numbers* numbers_;
  llvm::BitVector bits_;
};

class DeadCodeRemover {
 public:
  explicit DeadCodeRemover(const Results& results) : results_(results) {}

  void run(Block& body) {
    Live live(numbers_);
    for (const Var& var : results_.variables) live.insert(var);
    mark(body, live);
    sweep(body);
  }

 private:
  // Turns what is live after the block into what is live before it. True if any of it is needed.
  bool mark(const Block& block, Live& live) {
    bool anyNeeded = false;
    for (const Stmt& stmt : llvm::reverse(block)) {
      const bool isNeeded = stmt.as<If>()     ? markIf(*stmt.as<If>(), live)
                            : stmt.as<Loop>() ? markLoop(stmt, live)
                                              : markSimple(stmt, live);
      if (!isNeeded) continue;
      needed_.insert(&stmt);
      live.addOwnReadsOf(stmt);
      for (const Var& var : ownWrites(stmt)) assigned_.insert(var);
      anyNeeded = true;
    }
    return anyNeeded;
  }

  bool markIf(const If& branch, Live& live) {
    Live otherwise = live;
    const bool isThenNeeded = mark(branch.then, live);
    const bool isOtherwiseNeeded = mark(branch.otherwise, otherwise);
    live.merge(otherwise);
    return isThenNeeded || isOtherwiseNeeded;
  }

  bool markLoop(const Stmt& stmt, Live& live) {
    // Kept between visits, or nested loops would take exponential time.
    Live& head = liveAtHead_.try_emplace(&stmt, numbers_).first->second;
    head.merge(live);
    bool isNeeded = false;
    for (bool grew = true; grew;) {
      const std::size_t before = head.size();
      Live inside = head;
      isNeeded = mark(stmt.as<Loop>()->body, inside);
      if (isNeeded) inside.addOwnReadsOf(stmt);
      if (const Var counter = declaredBy(stmt)) inside.erase(counter);
      head.merge(inside);
      grew = head.size() > before;
    }
    live = head;
    return isNeeded;
  }

  bool markSimple(const Stmt& stmt, Live& live) {
    if (const auto* declare = stmt.as<Declare>())
      return live.erase(declare->var) || (declare->value && hasEffects(declare->value));
    if (const auto* assign = stmt.as<Assign>()) {
      const Var& var = assign->target->var;
      return isResult(var) || (isVariable(assign->target) ? live.erase(var) : live.contains(var));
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
  Live::Numbers numbers_;
  std::map<const Stmt*, Live> liveAtHead_;
  VarSet assigned_;
};

}  // namespace

void removeDeadCode(Block& body, const Results& results) { DeadCodeRemover(results).run(body); }

}  // namespace adgen
