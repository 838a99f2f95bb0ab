#include "fast/late_sums.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Parts the statements between the two loops into those that need the sums and those that don't.
class Parter {
 public:
  Parter(VarSet sums, const ArrayPlan& arrays) : waiting_(std::move(sums)), arrays_(arrays) {}

  void part(llvm::ArrayRef<Stmt> statements, bool isNested, Block& early, Block& late) {
    for (Stmt stmt : statements) {
      const Stmt read = withSeedAsLoad(stmt, arrays_);
      if (auto* branch = stmt.as<If>(); branch && !mentionsAny(branch->condition, waiting_)) {
        If first{branch->condition, {}, {}}, second{branch->condition, {}, {}};
        part(branch->then, true, first.then, second.then);
        part(branch->otherwise, true, first.otherwise, second.otherwise);
        early.push_back({std::move(first), stmt.origin, stmt.cited});
        late.push_back({std::move(second), stmt.origin, stmt.cited});
      } else if (waits(stmt)) {
        waiting_.merge(changedBy(stmt));
        late.push_back(stmt);
      } else {
        early.push_back(read);
        if (isNested && read.as<Declare>() && !collectiveCallOf(read) && llvm::none_of(expressionsOf(read), hasEffects))
          late.push_back(read);
        else if (isNested && declaredBy(read))
          outOfReach_.insert(declaredBy(read));
      }
    }
  }

  bool waits(const Stmt& stmt) const {
    return llvm::any_of(mentionsOf(stmt), [&](const Var& var) { return waiting_.contains(var); });
  }

  // Whether the late statements mean the same after `passed`, which holds the early ones and the reverse loop.
  bool canWait(const Block& late, const Block& passed) const {
    const auto isInPlace = [](const Stmt& stmt) {
      return holdsCollective(stmt) || stmt.as<Consume>() || stmt.as<Accumulate>() ||
             llvm::any_of(expressionsOf(stmt), hasEffects);
    };
    const VarSet changed = reassignedIn(passed);
    return !anyStmt(late, isInPlace) && llvm::none_of(mentionsOf(late), [&](const Var& var) {
      return changed.contains(var) || outOfReach_.contains(var) || var->isShared() || var->storage == Storage::Tape ||
             isExchanged(var);
    });
  }

 private:
  // The barriers that order its accesses stay where they are. The body may still name the array, or its copy.
  bool isExchanged(const Var& var) const {
    const auto copy = arrays_.workingCopies.find(var);
    return arrays_.exchanged.contains(copy == arrays_.workingCopies.end() ? var : copy->second->var);
  }

  VarSet waiting_, outOfReach_;
  const ArrayPlan& arrays_;
};

bool spare(Block& block, std::size_t forward, const Substitution& recounts, const VarSet& tiles,
           const ArrayPlan& arrays) {
  VarSet sums = writesOf(block[forward]);
  std::erase_if(sums, [&](const Var& var) { return tiles.contains(var); });
  if (sums.empty() || !llvm::all_of(sums, [&](const Var& var) { return recounts.contains(var); })) return false;
  const auto recountsThem = [&](const Stmt& stmt) {
    return llvm::all_of(sums, [&](const Var& var) { return writesOf(stmt).contains(recounts.at(var)->var); });
  };
  const llvm::ArrayRef<Stmt> rest = llvm::ArrayRef(block).drop_front(forward + 1);
  const Stmt* back = llvm::find_if(rest, recountsThem);
  if (back == rest.end()) return false;

  Parter parter(sums, arrays);
  Block passed, late;
  parter.part({rest.begin(), back}, false, passed, late);
  passed.push_back(*back);
  if (parter.waits(*back) || !parter.canWait(late, passed)) return false;

  const OriginPtr origin = block[forward].origin;
  Block out(block.begin(), block.begin() + static_cast<std::ptrdiff_t>(forward));
  if (holdsBarrier(block[forward])) out.push_back({Barrier{}, origin});  // other code may rely on it
  append(out, std::move(passed));
  for (const Var& var : sums) out.push_back({Assign{refTo(var), recounts.at(var)}, origin});
  append(out, std::move(late));
  out.insert(out.end(), back + 1, rest.end());
  block = std::move(out);
  return true;
}

}  // namespace

bool useRecounts(Block& body, const Substitution& recounts, const VarSet& tiles, const ArrayPlan& arrays) {
  bool isSpared = false;
  for (std::size_t i = 0; i < body.size(); ++i) {
    if (body[i].as<Loop>() && spare(body, i, recounts, tiles, arrays)) isSpared = true;
    for (Block* inner : blocksOf(body[i])) isSpared = useRecounts(*inner, recounts, tiles, arrays) || isSpared;
  }
  return isSpared;
}

}  // namespace adgen
