#include "fast/zero_seeds.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/costs.h"
#include "tree/collectives.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kMostSeeds = 8;  // each holds a register through the forward sweep

bool isSeed(const Stmt& stmt) { return stmt.as<Consume>() != nullptr; }

// Whether adjoints in memory are used only to read seeds and to add to gradients, which stay as they are if skipped.
bool onlyReadsSeedsAndAdds(const Block& body, const ArrayPlan& arrays) {
  const auto isForeign = [](const Expr& node) {
    return hasEffects(node) || (node->var && node->var->isMemory() && node->var->isAdjoint);
  };
  return !anyStmt(body, [&](const Stmt& stmt) {
    if (const auto* seed = stmt.as<Consume>()) return arrays.byAdjoint.at(seed->adjoint->var).seedUse != SeedUse::Read;
    if (const auto* add = stmt.as<Accumulate>()) {
      const Argument& argument = arrays.byAdjoint.at(add->target->var).argument;
      return argument.role != Role::In || argument.overwrite || anyNode(add->value, isForeign);
    }
    if (const auto* invoke = stmt.as<Invoke>())  // the adjoint of a helper, whose effects are its updates
      return invoke->updates.empty() || llvm::any_of(invoke->updates, std::mem_fn(&Variable::isMemory)) ||
             llvm::any_of(invoke->call->operands, [&](const Expr& operand) { return anyNode(operand, isForeign); });
    return holdsCollective(stmt) ||
           llvm::any_of(expressionsOf(stmt), [&](const Expr& expr) { return anyNode(expr, isForeign); });
  });
}

// Moves the declarations that the element's index needs from `work` to `ahead`. False if it needs anything else there.
bool hoistIndex(const Expr& element, Block& work, Block& ahead) {
  VarSet needed;
  for (const Expr& index : element->operands) addReads(index, needed);
  const auto isNeeded = [&](const Var& var) { return needed.contains(var); };
  Block hoisted;
  for (auto stmt = work.end(); stmt != work.begin();) {
    if (llvm::none_of(changedBy(*--stmt), isNeeded)) continue;
    if (!stmt->as<Declare>()) return false;
    addOwnReads(*stmt, needed);
    hoisted.insert(hoisted.begin(), std::move(*stmt));
    stmt = work.erase(stmt);
  }
  append(ahead, std::move(hoisted));
  return true;
}

std::int64_t usesOf(const Var& var, const Block& block) {
  std::int64_t uses = 0;
  forEachNode(block, [&](const Expr& node) { uses += node->var == var ? 1 : 0; });
  return uses;
}

// Guards the block from its first seed or long loop on. It is part of `body`.
bool guardRest(Block& block, const Block& body) {
  const auto start = llvm::find_if(block, [](const Stmt& stmt) { return isSeed(stmt) || anyStmt(stmt, isLongLoop); });
  const Block rest(start, block.end());
  const VarSet outer = writesOf(block);
  const auto maySkip = [&](const Var& var) {
    return var->isMemory()                 ? var->isAdjoint
           : var->storage == Storage::Tape ? usesOf(var, block) == usesOf(var, body)
                                           : !outer.contains(var);
  };
  if (!anyStmt(rest, isLongLoop) || !llvm::all_of(writesOf(rest), maySkip)) return false;

  Block seeds, work;
  Expr hasSeed = boolLiteral(false);
  for (Stmt stmt : rest) {
    const auto* seed = stmt.as<Consume>();
    if (seed) {
      if (!hoistIndex(seed->adjoint, work, seeds)) return false;
      hasSeed = binary(Op::Or, hasSeed, binary(Op::NotEqual, refTo(seed->var), literal(0, seed->var->type)));
      stmt.cited = false;
    }
    (seed ? seeds : work).push_back(std::move(stmt));
  }
  const OriginPtr origin = work.front().origin;
  block.erase(start, block.end());
  append(block, std::move(seeds));
  // The lanes decide together, so that they can still share their atomics.
  block.push_back({If{call(runtime::kAnyLane, {hasSeed}, boolType(), true), std::move(work), {}}, origin});
  return true;
}

bool guardSeeds(Block& block, const Block& body, std::int64_t seeds) {
  if (llvm::count_if(block, isSeed) == seeds) return guardRest(block, body);
  return llvm::any_of(block, [&](Stmt& stmt) {
    return llvm::any_of(blocksOf(stmt), [&](Block* inner) { return guardSeeds(*inner, body, seeds); });
  });
}

}  // namespace

void skipZeroSeeds(AdjointKernel& adjoint, const ArrayPlan& arrays) {
  std::int64_t seeds = 0;
  forEachStmt(adjoint.body, [&](const Stmt& stmt) { seeds += isSeed(stmt) ? 1 : 0; });
  if (seeds > 0 && seeds <= kMostSeeds && onlyReadsSeedsAndAdds(adjoint.body, arrays) &&
      guardSeeds(adjoint.body, adjoint.body, seeds))
    adjoint.explain("A warp whose seeds are all zero skips the work.");
}

}  // namespace adgen
