#include "plan/sums.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kLargestSummedTable = 32;  // scalars, each a register

Var makeSum(const std::string& name, const TypePtr& type) {
  return makeVariable({.name = name + "_sum", .type = type, .isAdjoint = true});
}

void redirect(Stmt& stmt, const Expr& sum) { stmt.node = Assign{sum, plus(sum, stmt.as<Accumulate>()->value)}; }

bool isOneElement(const Expr& element) { return llvm::all_of(element->operands, isSameEverywhere); }

class GridSummer {
 public:
  GridSummer(AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover)
      : adjoint_(adjoint), arrays_(arrays), prover_(prover) {}

  void visit(Stmt& stmt) {
    const Expr target = stmt.as<Accumulate>() ? targetOf(stmt) : nullptr;
    if (!target || target->var->storedAs || arrays_.byAdjoint.at(target->var).argument.role != Role::In) return;
    if (const std::int64_t length = tableLength(target->var); length > 1 && !isOneElement(target))
      redirect(stmt, refTo(tableFor(target, length, stmt.origin), {target->operands.back()}));
    else if (isOneElement(target))
      redirect(stmt, refTo(scalarFor(target, stmt.origin)));
  }

 private:
  // The number of elements, if the threads all go through one small table by loop counters. Else 0.
  std::int64_t tableLength(const Var& adjoint) const {
    const AdjointArray& array = arrays_.byAdjoint.at(adjoint);
    const Atoms& atoms = prover_.accesses().atoms();
    const auto isCounted = [&](const Access* access) {
      return access->subscripts.size() == 1 &&
             llvm::none_of(access->index.atoms(), [&](AtomId id) { return atoms[id].step.isZero(); });
    };
    if (array.accesses.empty() || !llvm::all_of(array.accesses, isCounted)) return 0;
    const Range extent = prover_.extentOf(array.accesses);
    if (!extent.low || !extent.high || extent.low->constant().value_or(-1) < 0) return 0;
    const std::int64_t length = extent.high->constant().value_or(kLargestSummedTable) + 1;
    return length <= kLargestSummedTable ? length : 0;
  }

  Stmt addTotal(const Expr& element, const Expr& sum, const OriginPtr& origin) const {
    Stmt add{Invoke{call("adgen::add_block_sum", {unary(Op::Address, element), sum}, intType(), true), {}}, origin,
             false, "all threads share it: one atomic a block"};
    if (!arrays_.byAdjoint.at(element->var).mayBeNull) return add;
    return {If{isPassed(element->var), {add}, {}}, origin};
  }

  Var declareSum(const Expr& target, const TypePtr& type, const OriginPtr& origin) {
    const bool isElement =
        !type->isArray() && arrays_.byAdjoint.at(target->var).argument.isArray() && !isZero(target->operands[0]);
    Var sum = makeSum(isElement ? elementName(target) : target->var->name, type);
    adjoint_.prologue.push_back({Declare{sum, literal(0, target->type)}, origin});
    return sum;
  }

  Var scalarFor(const Expr& target, const OriginPtr& origin) {
    const auto known = llvm::find_if(scalars_, [&](const auto& entry) { return equal(entry.first, target); });
    if (known != scalars_.end()) return known->second;
    Var sum = scalars_.emplace_back(target, declareSum(target, target->type, origin)).second;
    adjoint_.epilogue.push_back(addTotal(target, refTo(sum), origin));
    return sum;
  }

  Var tableFor(const Expr& target, std::int64_t length, const OriginPtr& origin) {
    Var& sums = tables_[target->var];
    if (sums) return sums;
    sums = declareSum(target, arrayOf(target->type, length), origin);
    const Expr entry = refTo(makeLocal("entry", intType()));
    std::vector<Expr> indices = target->operands;
    indices.back() = entry;
    adjoint_.epilogue.push_back({Loop{upTo(entry->var, integerLiteral(length)),
                                      nullptr,
                                      {addTotal(refTo(target->var, indices), refTo(sums, {entry}), origin)}},
                                 origin});
    return sums;
  }

  AdjointKernel& adjoint_;
  const ArrayPlan& arrays_;
  const Prover& prover_;
  std::vector<std::pair<Expr, Var>> scalars_;
  VarMap<Var> tables_;
};

// The adds to one element within a block, by the positions of the statements that hold them.
struct Run {
  Expr target;
  std::size_t first = 0, last = 0;
  unsigned count = 0;      // two or more for one in a loop
  bool isCertain = false;  // the element is sure to be touched, so it is in bounds
  OriginPtr origin;
  const Stmt* source = nullptr;
};

void findRuns(const Stmt& stmt, std::size_t position, unsigned depth, bool inLoop, std::vector<Run>& runs) {
  if (stmt.as<Accumulate>()) {
    auto run = llvm::find_if(runs, [&](const Run& known) { return equal(known.target, targetOf(stmt)); });
    if (run == runs.end()) run = runs.insert(run, {targetOf(stmt), position});
    *run = {run->target,
            run->first,
            position,
            run->count + (inLoop ? 2 : 1),
            run->isCertain || depth == 0,
            stmt.origin,
            stmt.as<Accumulate>()->source};
  }
  for (const Block* inner : blocksOf(stmt))
    for (const Stmt& child : *inner) findRuns(child, position, depth + 1, inLoop || stmt.as<Loop>(), runs);
}

// Whether the address means the same throughout, and nothing looks at the adjoint meanwhile.
bool canDelay(const Run& run, const Block& block, bool isExchanged) {
  const VarSet address = readsOf(run.target);
  bool isSafe = true;
  for (std::size_t i = run.first; i <= run.last; ++i)
    forEachStmt(block[i], [&](const Stmt& stmt) {
      if (const auto* add = stmt.as<Accumulate>()) {
        isSafe = isSafe && !mentions(add->value, run.target->var);
        return;
      }
      VarSet touched;
      addOwnReads(stmt, touched);
      const auto isInAddress = [&](const Var& var) { return var && address.contains(var); };
      if ((stmt.as<Barrier>() && isExchanged) || touched.contains(run.target->var) || isInAddress(declaredBy(stmt)) ||
          llvm::any_of(ownWrites(stmt), isInAddress))
        isSafe = false;
    });
  return isSafe;
}

// The element is then the thread's own, until a barrier.
bool isTakenAtEndOf(llvm::ArrayRef<Stmt> statements, const Expr& element) {
  for (const Stmt& stmt : llvm::reverse(statements)) {
    if (stmt.as<Consume>() && equal(targetOf(stmt), element)) return true;
    const auto moves = [&](const Expr& index) { return mentionsAny(index, writesOf(stmt)); };
    if (holdsBarrier(stmt) || llvm::any_of(element->operands, moves)) return false;
  }
  return false;
}

}  // namespace

void sumOverGrid(AdjointKernel& adjoint, const ArrayPlan& arrays, const Prover& prover) {
  GridSummer summer(adjoint, arrays, prover);
  forEachStmtIn(adjoint.body, [&](Stmt& stmt) { summer.visit(stmt); });
}

void sumWithinThread(Block& body, const ArrayPlan& arrays) {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < body.size(); ++i) findRuns(body[i], i, 0, false, runs);
  std::vector<Block> before(body.size()), after(body.size());
  for (const Run& run : runs) {
    // After a store's adjoint has been taken, one certain add can become the element's only write.
    const bool wasTaken = isTakenAtEndOf(llvm::ArrayRef(body).take_front(run.first), run.target);
    const bool isInOneBranch = run.first == run.last && body[run.first].as<If>();
    const bool saves = wasTaken ? run.count > 1 || !run.isCertain : run.count > 1 && !isInOneBranch;
    if (!saves || !canDelay(run, body, arrays.exchanged.contains(run.target->var))) continue;
    const Expr sum = refTo(makeVariable({.name = elementName(run.target),
                                         .type = run.target->type,
                                         .standing = Standing::Temporary,
                                         .isAdjoint = true,
                                         .suffix = "sum"}));
    forEachStmtIn(body, [&](Stmt& stmt) {
      if (stmt.as<Accumulate>() && equal(targetOf(stmt), run.target)) redirect(stmt, sum);
    });
    before[run.first].push_back({Declare{sum->var, literal(0, sum->type)}, run.origin});
    const Stmt add{Accumulate{run.target, sum, run.source}, run.origin};
    after[run.last].push_back(run.isCertain || wasTaken
                                  ? add
                                  : Stmt{If{binary(Op::NotEqual, sum, literal(0, sum->type)), {add}, {}}, run.origin});
  }
  Block out;
  for (std::size_t i = 0; i < body.size(); ++i) {
    for (Block* inner : blocksOf(body[i])) sumWithinThread(*inner, arrays);
    append(out, std::move(before[i]));
    out.push_back(std::move(body[i]));
    append(out, std::move(after[i]));
  }
  body = std::move(out);
}

}  // namespace adgen
