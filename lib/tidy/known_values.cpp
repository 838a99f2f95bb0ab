#include <algorithm>

#include "tidy/tidy.h"
#include "tree/algebra.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Where an adjoint has turned out to be zero, the terms that it scales vanish.
Expr foldAroundZero(const Expr& expr, const std::vector<Expr>& operands) {
  switch (expr->op) {
    case Op::Negate: return negated(operands[0]);
    case Op::Add: return plus(operands[0], operands[1]);
    case Op::Subtract: return minus(operands[0], operands[1]);
    case Op::Multiply: return times(operands[0], operands[1]);
    case Op::Divide: return over(operands[0], operands[1]);
    default: return withOperands(expr, operands);
  }
}

bool isAdjointValue(const Expr& expr) {
  return anyNode(expr, [](const Expr& node) { return node->var && node->var->isAdjoint; });
}

Expr fold(const Expr& expr, const Substitution& known) {
  if (isVariable(expr)) {
    const auto found = known.find(expr->var);
    return found == known.end() ? expr : found->second;
  }
  std::vector<Expr> operands;
  bool foundZero = false;
  for (const Expr& operand : expr->operands) {
    operands.push_back(fold(operand, known));
    foundZero = foundZero || (isZero(operands.back()) && operand->type->isFloat() && isAdjointValue(operand));
  }
  return foundZero ? foldAroundZero(expr, operands) : withOperands(expr, std::move(operands));
}

void learn(const Var& var, const Expr& value, Substitution& known) {
  const bool isKnown = value && var->isLocal() && !var->isArray() &&
                       ((var->isAdjoint && isZero(value)) || (var->isFlag && plainValue(value)));
  if (isKnown)
    known[var] = value;
  else
    known.erase(var);
}

void foldBlock(Block& block, Substitution& known);

void foldIf(Stmt stmt, Substitution& known, Block& out) {
  If& branch = *stmt.as<If>();
  branch.condition = fold(branch.condition, known);
  if (plainValue(branch.condition)) {
    Block& taken = isOne(branch.condition) ? branch.then : branch.otherwise;
    foldBlock(taken, known);
    append(out, std::move(taken));
    return;
  }
  Substitution otherwise = known;
  foldBlock(branch.then, known);
  foldBlock(branch.otherwise, otherwise);
  std::erase_if(known, [&](const auto& entry) {
    const auto other = otherwise.find(entry.first);
    return other == otherwise.end() || !equal(other->second, entry.second);
  });
  out.push_back(std::move(stmt));
}

// False if the assignment changes nothing.
bool foldAssign(Assign& assign, Substitution& known) {
  assign.value = fold(assign.value, known);
  const Expr old = fold(assign.target, known);
  if (!isVariable(assign.target)) assign.target = old;
  // A store of an element to itself still makes the kernel a writer of it.
  const bool isPrimalStore =
      assign.target->var->isMemory() && !assign.target->var->isAdjoint && !isVariable(assign.target);
  if (equal(assign.value, old) && !isPrimalStore) return false;
  learn(assign.target->var, assign.value, known);
  return true;
}

void foldBlock(Block& block, Substitution& known) {
  Block out;
  for (Stmt& stmt : block) {
    if (stmt.as<If>()) {
      foldIf(std::move(stmt), known, out);
      continue;
    }
    if (auto* assign = stmt.as<Assign>()) {
      if (foldAssign(*assign, known)) out.push_back(std::move(stmt));
      continue;
    }
    for (const Var& var : writesOf(stmt)) known.erase(var);
    for (Expr* expr : expressionsOf(stmt)) *expr = fold(*expr, known);
    if (const auto* declare = stmt.as<Declare>()) learn(declare->var, declare->value, known);
    if (auto* loop = stmt.as<Loop>()) {
      Substitution inside = known;
      foldBlock(loop->body, inside);
    }
    if (const auto* accumulate = stmt.as<Accumulate>(); !accumulate || !isZero(accumulate->value))
      out.push_back(std::move(stmt));
  }
  block = std::move(out);
}

}  // namespace

void foldKnownValues(Block& body) {
  Substitution known;
  foldBlock(body, known);
}

}  // namespace adgen
