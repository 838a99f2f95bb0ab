// `for (half = 16; half > 0; half /= 2)` becomes `for (level = 0; level < 5; ++level) { half = 16 >> level; ... }`,
// which needs no tape for `half` and has a known number of trips.
#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "normalize/normalize.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The shift by one that the statement amounts to for a positive variable, or None.
Op shiftIn(const Stmt& stmt) {
  const auto* assign = stmt.as<Assign>();
  if (!assign || !assign->target->var->isLocal() || !assign->target->var->type->isInteger() ||
      assign->target->type->bytes < intType()->bytes || !assign->value->is(ExprKind::Binary) ||
      !equal(assign->value->operands[0], assign->target))
    return Op::None;
  const Op op = assign->value->op;
  const std::optional<std::int64_t> by = constantOf(assign->value->operands[1]);
  if (op == Op::ShiftLeft || op == Op::ShiftRight) return by == 1 ? op : Op::None;
  return by != 2 ? Op::None : op == Op::Multiply ? Op::ShiftLeft : op == Op::Divide ? Op::ShiftRight : Op::None;
}

// Whether the test keeps the variable positive, and fails before it has been shifted out.
bool endsInTime(const Expr& test, const Var& var, Op shift, std::optional<std::int64_t> start) {
  if (!isComparison(test->op) || !equal(test->operands[0], cast(refTo(var), test->operands[0]->type)) ||
      !test->operands[0]->type->isInteger())
    return false;
  if (shift == Op::ShiftLeft) return start.value_or(0) > 0 && (test->is(Op::Less) || test->is(Op::LessEqual));
  const std::int64_t limit = constantOf(test->operands[1]).value_or(-1);
  return (test->is(Op::Greater) && limit >= 0) || (test->is(Op::GreaterEqual) && limit > 0) ||
         (test->is(Op::NotEqual) && limit == 0 && (start.value_or(0) > 0 || !var->type->isSigned));
}

std::optional<std::int64_t> countTrips(const Expr& test, const Var& var, Op shift, std::int64_t value) {
  for (std::int64_t trips = 0; value >= 0 && value <= INT32_MAX; ++trips) {
    const std::optional<std::int64_t> holds = constantOf(substitute(test, {{var, integerLiteral(value, var->type)}}));
    if (holds != 1) return holds ? std::optional(trips) : std::nullopt;
    value = shift == Op::ShiftLeft ? value * 2 : value / 2;
  }
  return std::nullopt;
}

void recognizeHalving(Stmt& stmt, Block& before) {
  Loop& loop = *stmt.as<Loop>();
  const Op shift = loop.body.empty() ? Op::None : shiftIn(loop.body.back());
  if (shift == Op::None) return;
  const Var original = targetOf(loop.body.back())->var;
  const bool isJustSet =
      !before.empty() &&
      (before.back().as<Declare>() ? declaredBy(before.back()) == original
                                   : before.back().as<Assign>() && targetOf(before.back())->var == original);
  const std::optional<std::int64_t> start = isJustSet ? constantOf(valueOf(before.back())) : std::nullopt;
  const auto changesIt = [&](const Stmt& inner) { return writesOf(inner).contains(original); };
  if (!endsInTime(loop.condition, original, shift, start) || llvm::count_if(loop.body, changesIt) > 1) return;

  const Var first = makeLocal("first_" + original->name, original->type, Standing::Temporary);
  before.push_back({Declare{first, start ? integerLiteral(*start, first->type) : refTo(original)}, stmt.origin});
  const Var level = makeLocal("level", intType()), now = makeLocal(original->name, original->type);
  const Expr value = binary(shift, refTo(first), refTo(level));
  const std::optional<std::int64_t> trips = start ? countTrips(loop.condition, original, shift, *start) : std::nullopt;
  const auto bits = static_cast<std::int64_t>(original->type->bytes * 8);
  loop.counter = {level, integerLiteral(0), Op::Less, integerLiteral(trips.value_or(bits)), integerLiteral(1)};
  loop.condition = trips ? nullptr : substitute(loop.condition, {{original, value}});
  substitute(loop.body, {{original, refTo(now)}});
  loop.body.back().as<Assign>()->target = refTo(original);  // for any code after the loop that reads it
  loop.body.insert(loop.body.begin(), {Declare{now, value}, stmt.origin});
}

}  // namespace

void recognizeHalving(Block& body) {
  expandEach(body, [](Stmt stmt, Block& out) {
    if (const auto* loop = stmt.as<Loop>(); loop && loop->condition) recognizeHalving(stmt, out);
    out.push_back(std::move(stmt));
  });
}

}  // namespace adgen
