// In `v = fmaxf(v, __shfl_xor_sync(mask, v, d))` two lanes take the greater of the same two values, in opposite orders.
// In a tie each would hand its adjoint to its own value. That is the derivative of neither side of the kink, and wrong
// even where the maximum cancels out, as in a softmax. So in a tie the upper lane swaps its operands.
#include <llvm/ADT/STLExtras.h>

#include "normalize/normalize.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Runs code on floats of which only the order is known. Each stands for itself as a rank; truth values are 0 and 1.
class Ranker {
 public:
  using Value = std::optional<int>;
  static constexpr int kLesser = 2, kGreater = 3;

  void know(const Var& var, Value value) { values_[var] = value; }
  Value valueOf(const Var& var) { return values_[var]; }

  Value evaluate(const Expr& expr) {
    if (isVariable(expr)) return values_[expr->var];
    if (isZero(expr) || isOne(expr)) return isOne(expr);
    std::vector<int> operands;
    for (const Expr& operand : expr->operands) {
      const Value value = evaluate(operand);
      if (!value || (isComparison(expr->op) && *value < kLesser)) return std::nullopt;
      operands.push_back(*value);
    }
    if (expr->is(ExprKind::Select)) return operands[operands[0] ? 1 : 2];
    if (expr->is(ExprKind::Cast))
      return widens(expr->operands[0]->type, expr->type) ? Value(operands[0]) : std::nullopt;
    return expr->callee ? evaluateCall(*expr->callee, operands) : evaluateLogic(expr->op, operands);
  }

  bool run(const Block& block) {
    return llvm::all_of(block, [&](const Stmt& stmt) {
      if (const auto* branch = stmt.as<If>()) {
        const Value condition = evaluate(branch->condition);
        return condition && run(*condition ? branch->then : branch->otherwise);
      }
      if (const auto* declare = stmt.as<Declare>())
        know(declare->var, declare->value ? evaluate(declare->value) : Value{});
      if (const auto* assign = stmt.as<Assign>()) know(assign->target->var, evaluate(assign->value));
      return stmt.as<Declare>() || (stmt.as<Assign>() && isVariable(targetOf(stmt)));
    });
  }

 private:
  static Value evaluateLogic(Op op, const std::vector<int>& of) {
    switch (op) {
      case Op::Not: return !of[0];
      case Op::And: return of[0] && of[1];
      case Op::Or: return of[0] || of[1];
      case Op::Less: return of[0] < of[1];
      case Op::LessEqual: return of[0] <= of[1];
      case Op::Greater: return of[0] > of[1];
      case Op::GreaterEqual: return of[0] >= of[1];
      case Op::Equal: return of[0] == of[1];
      case Op::NotEqual: return of[0] != of[1];
      default: return std::nullopt;
    }
  }

  // A rule picks the argument whose partial is one, if the other's is zero.
  static Value evaluateCall(const Callee& callee, const std::vector<int>& arguments) {
    Ranker inside;
    for (const auto& [parameter, value] :
         llvm::zip(callee.body ? callee.body->parameters : callee.arguments, arguments))
      inside.know(parameter, value);
    if (callee.body) return inside.run(callee.body->body) ? inside.valueOf(callee.body->result) : std::nullopt;
    if (callee.partials.size() != 2 || llvm::is_contained(callee.partials, nullptr)) return std::nullopt;
    const Value first = inside.evaluate(callee.partials[0]), second = inside.evaluate(callee.partials[1]);
    return first && second && *first + *second == 1 ? Value(arguments[*second]) : std::nullopt;
  }

  VarMap<Value> values_;
};

// A lane's own value, and the variables that hold its partner's.
struct Exchange {
  Expr own;
  VarSet received;
  Expr flipped;
};

// Whether the expression is the greater of the two values, or else the lesser.
bool isExtreme(const Expr& expr, const Var& first, const Var& second) {
  const auto outcome = [&](int own, int other) {
    Ranker ranker;
    ranker.know(first, own);
    ranker.know(second, other);
    return ranker.evaluate(expr).value_or(0);
  };
  const int result = outcome(Ranker::kLesser, Ranker::kGreater);
  return result >= Ranker::kLesser && result == outcome(Ranker::kGreater, Ranker::kLesser);
}

// False, with nothing appended, unless the statement takes an extreme of the two values.
bool appendSwapping(Stmt stmt, const Exchange& exchange, Block& out) {
  const Expr own = exchange.own, other = refTo(*exchange.received.begin());
  const Expr first = refTo(makeLocal("ours", own->type)), second = refTo(makeLocal("theirs", own->type));
  const auto swap = [&](const Expr& node) {
    return equal(node, own) ? first : node->var && exchange.received.contains(node->var) ? second : node;
  };
  bool isFound = false;
  for (Expr* expr : isCompound(stmt) ? llvm::SmallVector<Expr*, 4>{} : expressionsOf(stmt))
    *expr = rewrite(*expr, [&](const Expr& node) {
      Expr swapped = node->is(ExprKind::Select) || node->callee ? rewrite(node, swap) : nullptr;
      if (!swapped || !isExtreme(swapped, first->var, second->var)) return node;
      isFound = true;
      return swapped;
    });
  if (!isFound) return false;
  const Expr lane = call("adgen::lane", {}, intType()), swaps = refTo(makeLocal("swaps", boolType()));
  const Expr isUpper = binary(Op::Greater, lane, binary(Op::BitXor, lane, cast(exchange.flipped, intType())));
  out.push_back({Declare{swaps->var, binary(Op::And, binary(Op::Equal, own, other), isUpper)}, stmt.origin, false,
                 "in a tie, both lanes must choose the same one's value"});
  out.push_back({Declare{first->var, select(swaps, other, own)}, stmt.origin});
  out.push_back({Declare{second->var, select(swaps, own, other)}, stmt.origin});
  out.push_back(std::move(stmt));
  return true;
}

// The same for `if (c) { v = e; ... }`, which becomes `if (c) { ... }` and then `v = c ? e : v`.
bool appendSwappingChoice(const Stmt& stmt, const Exchange& exchange, Block& out) {
  const auto* branch = stmt.as<If>();
  if (!branch || !branch->otherwise.empty()) return false;
  for (const auto& [position, choice] : llvm::enumerate(branch->then)) {
    const auto* assign = choice.as<Assign>();
    // An element may exist only where the condition holds.
    if (!assign || !assign->target->var->isLocal() ||
        !(isVariable(assign->target) || (isComparison(branch->condition->op) && equal(assign->target, exchange.own))))
      continue;
    Block rest = branch->then, replacement;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(position));
    const Expr value = select(branch->condition, assign->value, assign->target);
    if (mentionsAny(value, writesOf(rest)) || mentionsOf(rest).contains(assign->target->var)) continue;
    if (!rest.empty()) replacement.push_back({If{branch->condition, std::move(rest), {}}, stmt.origin});
    if (!appendSwapping({Assign{assign->target, value}, stmt.origin}, exchange, replacement)) continue;
    append(out, std::move(replacement));
    return true;
  }
  return false;
}

}  // namespace

void breakTiesAlike(Block& body) {
  Block out;
  std::vector<Exchange> exchanges;
  for (Stmt& stmt : body) {
    for (Block* inner : blocksOf(stmt)) breakTiesAlike(*inner);
    const auto swaps = [&](const Exchange& exchange) {
      return appendSwapping(stmt, exchange, out) || appendSwappingChoice(stmt, exchange, out);
    };
    if (llvm::none_of(exchanges, swaps)) out.push_back(stmt);
    const VarSet written = writesOf(stmt);
    std::erase_if(exchanges, [&](const Exchange& exchange) {
      return holdsBarrier(stmt) || mentionsAny(exchange.own, written) || mentionsAny(exchange.flipped, written) ||
             llvm::any_of(exchange.received, [&](const Var& var) { return written.contains(var); });
    });
    const Expr value = stmt.as<Declare>() ? stmt.as<Declare>()->value : nullptr, shuffle = collectiveCallOf(stmt);
    for (Exchange& exchange : exchanges)
      if (value && isVariable(value) && exchange.received.contains(value->var))
        exchange.received.insert(declaredBy(stmt));
    if (shuffle && shuffle->callee->name == "__shfl_xor_sync" && shuffle->type->isFloat() &&
        !hasEffects(shuffle->operands[1]))
      exchanges.push_back({shuffle->operands[1], {declaredBy(stmt)}, shuffle->operands[2]});
  }
  body = std::move(out);
}

}  // namespace adgen
