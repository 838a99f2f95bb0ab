#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "analysis/loops.h"
#include "normalize/normalize.h"
#include "tree/algebra.h"
#include "tree/uses.h"

namespace adgen {
namespace {

void splitConjunction(const Expr& condition, std::vector<Expr>& parts) {
  if (!condition->is(Op::And)) return parts.push_back(condition);
  for (const Expr& operand : condition->operands) splitConjunction(operand, parts);
}

Expr withoutCast(const Expr& expr) {
  return expr->is(ExprKind::Cast) && expr->operands[0]->type->isInteger() ? expr->operands[0] : expr;
}

Op mirrored(Op op) {
  switch (op) {
    case Op::Less: return Op::Greater;
    case Op::LessEqual: return Op::GreaterEqual;
    case Op::Greater: return Op::Less;
    case Op::GreaterEqual: return Op::LessEqual;
    default: return op;
  }
}

bool jumpsOut(const Block& body) {
  std::set<LabelPtr> inside;
  bool found = false;
  forEachStmt(body, [&](const Stmt& stmt) {
    if (const auto* scope = stmt.as<Scope>()) inside.insert(scope->label);
    if (const auto* jump = stmt.as<Jump>()) found = found || !inside.contains(jump->label);
  });
  return found;
}

// `constants` holds the values of the locals that never change.
bool isPositive(const Expr& step, const Substitution& constants) {
  if (step->is(ExprKind::Literal)) return step->integer > 0;
  if (isVariable(step) && constants.contains(step->var)) return isPositive(constants.at(step->var), constants);
  if (step->var) return step->var->storage == Storage::Builtin && step->var->name.ends_with("Dim");
  return (step->is(ExprKind::Cast) || step->is(Op::Multiply)) &&
         llvm::all_of(step->operands, [&](const Expr& operand) { return isPositive(operand, constants); });
}

bool isPlainlyNotNegative(const Expr& value, const Substitution& constants) {
  if (value->is(ExprKind::Literal)) return value->integer >= 0;
  if (isVariable(value) && constants.contains(value->var))
    return isPlainlyNotNegative(constants.at(value->var), constants);
  if (value->var) return !value->type->isSigned;
  const bool keepsSign =
      value->is(ExprKind::Cast) ||
      llvm::is_contained({Op::Add, Op::Multiply, Op::Divide, Op::Remainder, Op::ShiftRight, Op::BitAnd}, value->op);
  return keepsSign && value->type->isInteger() &&
         llvm::all_of(value->operands, [&](const Expr& operand) { return isPlainlyNotNegative(operand, constants); });
}

// A negative counter fails an unsigned test, though its later values would pass. No pass expects that of a counter.
void skipIfStartIsNegative(Stmt& stmt, const Substitution& constants) {
  const std::optional<Counter> counter = stmt.as<Loop>()->counter;
  if (!counter || counter->descends() || !counter->var->type->isSigned || counter->end->type->isSigned ||
      isPlainlyNotNegative(counter->begin, constants))
    return;
  stmt = {If{binary(Op::GreaterEqual, counter->begin, literal(0, counter->begin->type)), {stmt}, {}}, stmt.origin};
}

// What a loop is judged by, besides itself.
struct Setting {
  const Block& before;
  const Substitution& constants;
  bool hasOtherExits;
};

// The value that the statement just before the loop gives the variable, if it does.
Expr startOf(const Var& var, const Block& before) {
  if (before.empty() || before.back().as<Invoke>()) return nullptr;
  return declaredBy(before.back()) == var || writesOf(before.back()).contains(var) ? valueOf(before.back()) : nullptr;
}

// The counter that `var compare end` describes, with `var` itself standing for its start.
std::optional<Counter> counterFor(const Loop& loop, const Expr& tested, Op compare, const Expr& end,
                                  const Setting& setting) {
  const auto& [before, constants, hasOtherExits] = setting;
  if (!isVariable(withoutCast(tested)) || !end->type->isInteger()) return std::nullopt;
  const Var var = withoutCast(tested)->var;
  const Expr stride = var->isLocal() ? strideOf(loop, var) : nullptr;
  if (!stride || end->type->bytes < var->type->bytes || mentionsAny(end, writesOf(loop.body))) return std::nullopt;
  // An unsigned step down is a huge step up.
  const bool wraps =
      plainValue(stride) && !stride->type->isSigned && (stride->integer >> (8 * stride->type->bytes - 1)) != 0;
  const Expr magnitude = wraps ? unary(Op::Negate, stride) : withoutSign(stride);
  const Expr step = cast(withoutCast(magnitude ? magnitude : stride), var->type);

  // Where the test is the only way out, the loop would never end if the step had the wrong sign or missed the limit.
  // An unsigned counter would wrap around to it, unless the lower of the two ends is zero.
  const Expr lower = magnitude ? end : startOf(var, before);
  const bool staysInOrder = (var->type->isSigned && end->type->isSigned) || (lower && isZero(lower));
  if (compare == Op::NotEqual && isOne(step) && !hasOtherExits && staysInOrder)
    compare = magnitude ? Op::Greater : Op::Less;
  const Counter counter{var, refTo(var), compare, end, step};
  if (compare == Op::NotEqual || compare == Op::Equal || counter.descends() != (magnitude != nullptr))
    return std::nullopt;
  // A negative step would end the loop by wrapping around an unsigned test.
  const bool mayLeaveBackwards =
      hasOtherExits || (!end->type->isSigned && withoutCast(magnitude ? magnitude : stride)->type->isSigned);
  if (mayLeaveBackwards && !isPositive(step, constants)) return std::nullopt;
  const bool mayWrap = counter.descends() && !end->type->isSigned && (counter.isInclusive() || !isOne(step));
  return mayWrap ? std::nullopt : std::optional(counter);
}

// Moves the variable into the header. The original follows along, for any code after its step that reads it.
void adoptCounter(Stmt& stmt, Counter counter, Block& before) {
  Loop& loop = *stmt.as<Loop>();
  const Var original = counter.var;
  const auto increment =
      llvm::find_if(loop.body, [&](const Stmt& inner) { return writesOf(inner).contains(original); });

  counter.var = makeLocal(original->name, original->type);
  counter.begin = refTo(makeLocal("first_" + original->name, original->type, Standing::Temporary));
  // The start is usually given just before the loop, and reads better in the header.
  const Expr given = startOf(original, before);
  before.push_back({Declare{counter.begin->var, refTo(original)}, stmt.origin});
  if (given && !mentions(given, original) && !mentionsAny(given, writesOf(loop.body))) counter.begin = given;

  const Substitution values = {{original, refTo(counter.var)}};
  for (Stmt& inner : llvm::make_range(loop.body.begin(), increment + 1)) substitute(inner, values);
  increment->as<Assign>()->target = refTo(original);
  loop.counter = std::move(counter);
}

// What stands before the first `continue` runs on every trip, and may step the counter.
void liftUnskipped(Block& body) {
  auto* scope = body.empty() ? nullptr : body.front().as<Scope>();
  if (!scope) return;
  const auto skipped = llvm::find_if(scope->body, [](const Stmt& stmt) { return jumpsOut({stmt}); });
  const Block lifted(scope->body.begin(), skipped);
  scope->body.erase(scope->body.begin(), skipped);
  body.insert(body.begin(), lifted.begin(), lifted.end());
}

void recognizeCounter(Stmt& stmt, Block& before, const Substitution& constants) {
  Loop& loop = *stmt.as<Loop>();
  liftUnskipped(loop.body);
  std::vector<Expr> tests;
  splitConjunction(loop.condition, tests);
  const Setting setting{before, constants, tests.size() > 1 || jumpsOut(loop.body)};
  for (std::size_t i = 0; i < tests.size(); ++i) {
    const Expr test = tests[i];
    if (!isComparison(test->op)) continue;
    std::optional<Counter> counter = counterFor(loop, test->operands[0], test->op, test->operands[1], setting);
    if (!counter) counter = counterFor(loop, test->operands[1], mirrored(test->op), test->operands[0], setting);
    // The counter is tested first, so its limit must be safe to evaluate without the tests that stood before it.
    if (!counter || (i > 0 && mayFault(counter->end))) continue;
    adoptCounter(stmt, *counter, before);
    tests.erase(tests.begin() + static_cast<long>(i));
    loop.condition = nullptr;
    for (const Expr& other : tests) {
      const Expr kept = substitute(other, {{counter->var, refTo(declaredBy(stmt))}});
      loop.condition = loop.condition ? binary(Op::And, loop.condition, kept) : kept;
    }
    return;
  }
}

}  // namespace

void recognizeCounters(Block& body) {
  Substitution constants;
  forEachStmt(body, [&](const Stmt& stmt) {
    if (stmt.as<Declare>() && valueOf(stmt)) constants[declaredBy(stmt)] = valueOf(stmt);
    for (const Var& var : ownWrites(stmt)) constants.erase(var);
  });
  expandEach(body, [&](Stmt stmt, Block& out) {
    if (const auto* loop = stmt.as<Loop>(); loop && loop->condition && !loop->counter) {
      recognizeCounter(stmt, out, constants);
      skipIfStartIsNegative(stmt, constants);
    }
    out.push_back(std::move(stmt));
  });
}

}  // namespace adgen
