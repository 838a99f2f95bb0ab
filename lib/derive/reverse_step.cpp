// The adjoint of `target = value`: take the target's adjoint, leave zero in its place, and hand it down through the
// expression to what that reads. The adjoint of a value that a branch selects is handed down inside that branch.
#include <llvm/ADT/STLExtras.h>

#include <cmath>

#include "derive/partials.h"
#include "derive/reverser.h"
#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Expr isNonZero(const Expr& adjoint) { return binary(Op::NotEqual, adjoint, literal(0, adjoint->type)); }

std::string describe(const Expr& expr) {
  if (expr->is(ExprKind::Ref)) return elementName(expr);
  if (expr->is(ExprKind::Call)) return "call";
  if (expr->is(Op::Add) || expr->is(Op::Subtract)) return expr->is(Op::Add) ? "sum" : "difference";
  return expr->is(Op::Multiply) ? "product" : expr->is(Op::Divide) ? "quotient" : "term";
}

void addFactors(const Expr& product, std::vector<Expr>& factors) {
  if (!product->is(Op::Multiply)) return factors.push_back(product);
  for (const Expr& operand : product->operands) addFactors(operand, factors);
}

// The product without the last of its factors that is `factor`; null if there is none.
Expr withoutFactor(const Expr& product, const Expr& factor) {
  if (!product->is(Op::Multiply)) return equal(product, factor) ? literal(1, product->type) : nullptr;
  if (const Expr right = withoutFactor(product->operands[1], factor)) return times(product->operands[0], right);
  const Expr left = withoutFactor(product->operands[0], factor);
  return left ? times(left, product->operands[1]) : nullptr;
}

}  // namespace

// Hands one statement's adjoint down its expression, into one block.
class Reverser::Step {
 public:
  Step(Reverser& reverser, const Stmt& stmt, const Names& names, Expr result, Block& out)
      : reverser_(reverser), stmt_(stmt), names_(names), result_(std::move(result)), out_(out) {}

  void emit(decltype(Stmt::node) node) { out_.push_back({std::move(node), stmt_.origin, true}); }

  Expr hold(const Expr& adjoint, const std::string& of, Standing standing = Standing::Temporary) {
    const Var var = makeAdjoint(of, adjoint->type, standing);
    emit(Declare{var, adjoint});
    return refTo(var);
  }

  void handDown(const Expr& expr, const Expr& adjoint) {
    collect(expr, adjoint);
    // The target's own adjoint goes last, so that the others can still read it.
    const Expr target = targetOf(stmt_);
    const auto isOwn = [&](const auto& entry) {
      return target && entry.first->var == reverser_.adjointOf(target, {})->var;
    };
    if (const auto own = llvm::find_if(sums_, isOwn); own != sums_.end()) std::rotate(own, own + 1, sums_.end());
    for (const auto& [into, sum] : sums_)
      into->var->isMemory() ? emit(Accumulate{into, sum, &stmt_}) : emit(Assign{into, plus(into, sum)});
    sums_.clear();
  }

  // Does `build` only if the condition holds.
  void when(const Expr& condition, llvm::function_ref<void(Step&)> build) {
    if (isZero(condition)) return;
    If* previous = out_.empty() || out_.back().origin != stmt_.origin || !isOpen_ ? nullptr : out_.back().as<If>();
    Block* into = nullptr;
    if (previous && equal(condition, previous->condition)) into = &previous->then;
    if (previous && equal(condition, unary(Op::Not, previous->condition))) into = &previous->otherwise;
    if (!into) {
      emit(If{condition, {}, {}});
      into = &out_.back().as<If>()->then;
    }
    isOpen_ = true;
    Step inner(reverser_, stmt_, names_, result_, *into);
    build(inner);
  }

 private:
  bool isVaried(const Expr& expr, std::size_t operand) const {
    return passesDerivative(expr, operand) && reverser_.inputs_.activity.isVaried(stmt_, expr->operands[operand]);
  }

  Expr forward(const Expr& expr) const {
    return expr == valueOf(stmt_) && result_ ? result_ : substitute(expr, names_);
  }

  void collect(const Expr& expr, Expr adjoint) {
    if (expr->is(ExprKind::Ref)) {
      const Expr into = reverser_.adjointOf(expr, names_);
      const auto earlier = llvm::find_if(sums_, [&](const auto& entry) { return equal(entry.first, into); });
      earlier == sums_.end() ? static_cast<void>(sums_.emplace_back(into, adjoint))
                             : static_cast<void>(earlier->second = plus(earlier->second, adjoint));
      return;
    }
    if (collectPowers(expr, adjoint)) return;
    std::vector<std::size_t> varied;
    for (std::size_t i = 0; i < expr->operands.size(); ++i)
      if (isVaried(expr, i)) varied.push_back(i);
    const Expr magnitude = withoutSign(adjoint) ? withoutSign(adjoint) : adjoint;
    if (varied.size() > 1 && !magnitude->is(ExprKind::Ref) && !(expr->callee && expr->callee->body))
      adjoint = hold(adjoint, describe(expr));
    if (expr->callee && expr->callee->body) return collectHelper(expr, varied, adjoint);
    for (const std::size_t i : varied) collectOperand(expr, i, adjoint);
  }

  // A product of one or two variables, one of them repeated, takes the power rule. False for anything else.
  bool collectPowers(const Expr& product, Expr adjoint) {
    std::vector<Expr> factors;
    addFactors(product, factors);
    std::vector<std::pair<Expr, int>> powers;
    for (const Expr& factor : factors) {
      if (!reverser_.inputs_.activity.isVaried(stmt_, factor)) continue;
      const auto known = llvm::find_if(powers, [&](const auto& power) { return equal(power.first, factor); });
      (known == powers.end() ? powers.emplace_back(factor, 0) : *known).second += 1;
      if (!factor->is(ExprKind::Ref) || powers.size() > 2) return false;
    }
    if (llvm::none_of(powers, [](const auto& power) { return power.second > 1; })) return false;
    const Expr magnitude = withoutSign(adjoint) ? withoutSign(adjoint) : adjoint;
    if (powers.size() > 1 && !magnitude->is(ExprKind::Ref)) adjoint = hold(adjoint, "product");
    for (const auto& [factor, power] : powers) {
      // The forward code has formed the product without its last factor, and no other.
      const Expr rest = withoutFactor(product, factor), multiple = times(literal(power, factor->type), adjoint);
      collect(factor, equal(factor, factors.back()) ? times(multiple, forward(rest)) : scaled(multiple, rest, names_));
    }
    return true;
  }

  void collectOperand(const Expr& expr, std::size_t i, const Expr& adjoint) {
    const Expr& operand = expr->operands[i];
    if (expr->callee && expr->callee->collective == Collective::Shuffle) return collectShuffle(expr, adjoint);
    if (expr->is(Meaning::Round) || expr->is(Meaning::Link)) return collect(operand, cast(adjoint, operand->type));
    if (expr->is(ExprKind::Call)) return collectRule(expr, i, adjoint);
    if (expr->is(ExprKind::Select)) {
      const Expr condition = forward(expr->operands[0]);
      return when(i == 1 ? condition : unary(Op::Not, condition),
                  [&](Step& inner) { inner.handDown(operand, adjoint); });
    }
    if (expr->is(Op::Multiply)) return collect(operand, times(adjoint, forward(expr->operands[1 - i])));
    if (expr->is(Op::Divide) && i == 0) return collect(operand, over(adjoint, forward(expr->operands[1])));
    if (expr->is(Op::Divide))
      return collectUnlessZero(operand, negated(times(over(adjoint, forward(operand)), forward(expr))), "divisor",
                               mayOverflow(operand));
    const bool flips = expr->is(Op::Negate) || (expr->is(Op::Subtract) && i == 1);
    collect(operand, flips ? negated(adjoint) : cast(adjoint, operand->type));
  }

  // As exp does in a sigmoid's divisor, which leaves the quotient finite and the divisor's adjoint zero.
  bool mayOverflow(const Expr& divisor) const {
    return reverser_.inputs_.selection.scalesByUnbounded(divisor) || anyNode(divisor, [&](const Expr& node) {
             if (!node->callee || !reverser_.inputs_.activity.isVaried(stmt_, node)) return false;
             return node->callee->body ||
                    llvm::any_of(node->callee->partials, [](const Expr& p) { return p && !splitPartial(p).condition; });
           });
  }

  // A function may flatten an infinite argument, as exp does a masked score, and then hands it an adjoint of zero.
  bool maySaturate(const Expr& argument) const {
    return reverser_.inputs_.selection.scalesByUnbounded(argument) || anyNode(argument, [&](const Expr& node) {
             if (node->is(ExprKind::Literal)) return std::isinf(node->real);
             return node->callee && reverser_.inputs_.activity.isVaried(stmt_, node) &&
                    llvm::any_of(node->callee->partials, [&](const Expr& p) {
                      return p && !splitPartial(p).condition && mentions(p, node->callee->result);
                    });
           });
  }

  void collectUnlessZero(const Expr& expr, const Expr& adjoint, const std::string& of, bool mayBeUnused) {
    if (!mayBeUnused) return collect(expr, adjoint);
    const Expr held = isVariable(adjoint) ? adjoint : hold(adjoint, of);
    when(isNonZero(held), [&](Step& inner) { inner.handDown(expr, held); });
  }

  void collectRule(const Expr& expr, std::size_t i, const Expr& adjoint) {
    const Callee& callee = *expr->callee;
    Substitution arguments = {{callee.result, forward(expr)}};
    for (const auto& [stand, operand] : llvm::zip(callee.arguments, expr->operands))
      arguments[stand] = forward(operand);
    const auto [condition, partial] = splitPartial(callee.partials[i]);
    const Expr& operand = expr->operands[i];
    const Expr passed = cast(scaled(adjoint, partial, arguments), operand->type);
    if (!condition) return collectUnlessZero(operand, passed, describe(operand), maySaturate(operand));
    when(substitute(condition, arguments), [&](Step& inner) { inner.handDown(operand, passed); });
  }

  // Each lane's adjoint goes back to the lane that it read.
  void collectShuffle(const Expr& expr, const Expr& adjoint) {
    std::vector<Expr> arguments;
    for (const Expr& operand : expr->operands) arguments.push_back(forward(operand));
    std::string transpose = expr->callee->transpose;
    if (transpose.empty()) {
      const Var source = makeLocal("source_lane", intType());
      arguments[1] = call("adgen::lane", {}, intType());
      emit(Declare{source, call(expr->callee, arguments, intType())});
      arguments = {arguments[0], adjoint, refTo(source)};
      transpose = "adgen::sum_into_lanes";
    }
    arguments[1] = adjoint;
    const Expr& sent = expr->operands[1];
    const Expr returned = hold(collectiveCall(transpose, Collective::Shuffle, std::move(arguments), adjoint->type),
                               "sent", Standing::Named);
    collectUnlessZero(sent, returned, "", !sent->is(ExprKind::Ref));
  }

  void collectHelper(const Expr& expr, const std::vector<std::size_t>& varied, const Expr& adjoint) {
    std::vector<Expr> arguments;
    std::vector<Var> updates;
    std::vector<std::pair<std::size_t, Var>> pending;
    for (const auto& [i, operand] : llvm::enumerate(expr->operands)) {
      arguments.push_back(forward(operand));
      if (!llvm::is_contained(varied, i)) continue;
      const bool isDirect = isVariable(operand) && isVariable(reverser_.adjointOf(operand, names_));
      updates.push_back(isDirect ? reverser_.adjointOf(operand, names_)->var
                                 : makeAdjoint(operand->is(ExprKind::Ref) ? describe(operand)
                                                                          : expr->callee->body->parameters[i]->name,
                                               operand->type));
      arguments.push_back(refTo(updates.back()));
      if (isDirect) continue;
      emit(Declare{updates.back(), literal(0, operand->type)});
      pending.emplace_back(i, updates.back());
    }
    arguments.push_back(adjoint);
    const std::string name = reverser_.inputs_.helpers.adjointOf(expr->callee->body, varied);
    emit(Invoke{call(name, std::move(arguments), intType(), true), std::move(updates)});
    for (const auto& [i, passed] : pending) {
      const Expr& operand = expr->operands[i];
      collectUnlessZero(operand, refTo(passed), "",
                        expr->callee->body->influence[i] != Influence::Always && !operand->is(ExprKind::Ref));
    }
  }

  Reverser& reverser_;
  const Stmt& stmt_;
  const Names& names_;
  Expr result_;  // the variable that holds the statement's value, if one does
  Block& out_;
  bool isOpen_ = false;  // the block's last If, if it ends in one, is this step's own
  std::vector<std::pair<Expr, Expr>> sums_;
};

void Reverser::handDown(const Stmt& stmt, const Expr& expr, const Expr& adjoint, const Names& names, Block& out) {
  Step step(*this, stmt, names, nullptr, out);
  step.handDown(expr, adjoint);
}

void Reverser::reverseStep(const Stmt& stmt, const Names& before, const Names& after, Block& out) {
  const Activity& activity = inputs_.activity;
  const auto* assign = stmt.as<Assign>();
  if (assign && recounting_.contains(assign->target->var)) {
    Names again = before;
    again[assign->target->var] = recounting_.at(assign->target->var);
    out.push_back({Assign{again.at(assign->target->var), substitute(assign->value, again)}, stmt.origin});
  }
  if (!activity.isUseful(stmt) || (!assign && !activity.isActive(stmt))) return;
  const Expr target = assign ? assign->target : refTo(declaredBy(stmt));
  const Var& var = target->var;
  if (!hasAdjoint(var) || namedLoads_.contains(var)) return;

  // `x += e` leaves the adjoint of x as it is.
  const Expr increment = assign && (var->isArray() || activity.isVaried(stmt, target)) ? incrementOf(*assign) : nullptr;
  const Expr value = increment ? increment : valueOf(stmt);
  const bool isActive = activity.isVaried(stmt, value);
  Expr own = adjointOf(target, before);
  const auto take = [&](Step& step) {
    if (!assign) return own;
    const bool isFirstStore =
        !increment && var->isLocal() && var->isArray() && inputs_.mayOverwrite && !inputs_.mayOverwrite(stmt);
    if (increment || isFirstStore) return step.hold(own, elementName(target), Standing::Shorthand);
    if (var->isMemory()) {
      const Var seed = makeAdjoint(elementName(target), target->type, Standing::Shorthand);
      step.emit(Consume{seed, own, &stmt});
      return refTo(seed);
    }
    Expr held = step.hold(own, "new_" + elementName(target));
    step.emit(Assign{own, literal(0, own->type)});
    return held;
  };
  const auto handDown = [&](Step& step, const Expr& adjoint) {
    if (isActive) step.handDown(value, cast(adjoint, value->type));
  };

  Step step(*this, stmt, before, var->isArray() ? nullptr : after.at(var), out);
  if (!inputs_.selection.needsGuard(stmt) || collectiveCallOf(stmt)) return handDown(step, take(step));
  if (!var->isArray() && mentions(value, var))
    return step.when(isNonZero(own), [&](Step& inner) { handDown(inner, take(inner)); });
  const Expr adjoint = take(step);
  step.when(isNonZero(adjoint), [&](Step& inner) { handDown(inner, adjoint); });
}

}  // namespace adgen
