#include "analysis/loops.h"

#include <algorithm>

#include "tree/uses.h"

namespace adgen {
namespace {

// The one statement that assigns the scalar, if it runs on every trip.
const Assign* soleAssignment(const Loop& loop, const Var& var) {
  const Assign* found = nullptr;
  for (const Stmt& stmt : loop.body) {
    if (!writesOf(stmt).contains(var)) continue;
    if (found || !stmt.as<Assign>() || var->isArray()) return nullptr;
    found = stmt.as<Assign>();
  }
  return found;
}

bool isInvariant(const Loop& loop, const Expr& expr) {
  VarSet changing = writesOf(loop.body);
  if (loop.counter) changing.insert(loop.counter->var);
  forEachStmt(loop.body, [&](const Stmt& stmt) {
    if (const Var declared = declaredBy(stmt)) changing.insert(declared);
  });
  return !mentionsAny(expr, changing);
}

bool failsIfSet(const Expr& condition, const Var& flag) {
  if (condition->is(Op::And))
    return std::ranges::any_of(condition->operands, [&](const Expr& part) { return failsIfSet(part, flag); });
  return condition->is(Op::Not) && equal(condition->operands[0], refTo(flag));
}

}  // namespace

Expr strideOf(const Loop& loop, const Var& var) {
  if (!var->type->isInteger() || var->type->bytes < intType()->bytes) return nullptr;
  const Assign* assign = soleAssignment(loop, var);
  const Expr stride = assign ? incrementOf(*assign) : nullptr;
  return stride && isInvariant(loop, stride) ? stride : nullptr;
}

Expr settledValueOf(const Loop& loop, const Var& var) {
  const Assign* assign = soleAssignment(loop, var);
  return assign && assign->value->is(ExprKind::Literal) ? assign->value : nullptr;
}

bool isOnlySummed(const Loop& loop, const Var& var) {
  bool onlySummed = !loop.condition || !mentions(loop.condition, var);
  forEachStmt(loop.body, [&](const Stmt& stmt) {
    const auto* assign = stmt.as<Assign>();
    if (assign && assign->target->var == var) {
      const Expr increment = incrementOf(*assign);
      const auto readsIt = [&](const Expr& expr) { return mentions(expr, var); };
      onlySummed =
          onlySummed && increment && !readsIt(increment) && std::ranges::none_of(assign->target->operands, readsIt);
      return;
    }
    VarSet reads;
    addOwnReads(stmt, reads);
    onlySummed = onlySummed && !reads.contains(var) && std::ranges::count(ownWrites(stmt), var) == 0;
  });
  return onlySummed;
}

bool endsLoop(const Loop& loop, const Var& var) {
  return var->isFlag && loop.condition && failsIfSet(loop.condition, var);
}

}  // namespace adgen
