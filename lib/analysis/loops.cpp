#include "analysis/loops.h"

#include <algorithm>

#include "tree/uses.h"

namespace adgen {
namespace {

// The one statement of the loop's own body that changes the scalar.
const Stmt* soleWriter(const Loop& loop, const Var& var) {
  const Stmt* found = nullptr;
  for (const Stmt& stmt : loop.body) {
    if (!writesOf(stmt).contains(var)) continue;
    if (found || var->isArray()) return nullptr;
    found = &stmt;
  }
  return found;
}

// What a whole loop adds to an integer, if that follows from its header.
Expr totalStrideOf(const Loop& loop, const Var& var) {
  const Expr stride = loop.counter && !loop.condition ? strideOf(loop, var) : nullptr;
  if (!stride || !loop.counter) return nullptr;
  const auto& [counter, begin, compare, end, step] = *loop.counter;
  if (compare != Op::Less || !isZero(begin) || !isOne(step) || !sameType(counter->type, end->type)) return nullptr;
  const Expr trips = end->type->isSigned ? select(binary(Op::Greater, end, begin), end, begin) : end;
  return mayFault(trips) || mayFault(stride) ? nullptr : binary(Op::Multiply, cast(trips, stride->type), stride);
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
  const Stmt* writer = soleWriter(loop, var);
  if (!writer) return nullptr;
  const Expr stride = writer->as<Assign>() ? incrementOf(*writer->as<Assign>())
                      : writer->as<Loop>() ? totalStrideOf(*writer->as<Loop>(), var)
                                           : nullptr;
  return stride && isInvariant(loop, stride) ? stride : nullptr;
}

Expr settledValueOf(const Loop& loop, const Var& var) {
  const Stmt* writer = soleWriter(loop, var);
  const Assign* assign = writer ? writer->as<Assign>() : nullptr;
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
