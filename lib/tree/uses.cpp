#include "tree/uses.h"

#include <algorithm>

#include "tree/algebra.h"

namespace adgen {
namespace {

template <class Tree>
VarSet collectWrites(const Tree& tree) {
  VarSet written;
  VarSet declared;
  forEachStmt(tree, [&](const Stmt& stmt) {
    if (const Var var = declaredBy(stmt)) declared.insert(var);
    for (const Var& var : ownWrites(stmt))
      if (!declared.contains(var)) written.insert(var);
  });
  return written;
}

template <class Tree>
VarSet collectMentions(const Tree& tree) {
  VarSet mentioned;
  forEachStmt(tree, [&](const Stmt& stmt) {
    addOwnReads(stmt, mentioned);
    for (const Var& var : ownWrites(stmt)) mentioned.insert(var);
  });
  return mentioned;
}

enum class FirstUse : std::uint8_t { None, Read, Assigned };

FirstUse firstUse(const Block& block, const Var& var) {
  for (const Stmt& stmt : block) {
    VarSet reads;
    addOwnReads(stmt, reads);
    if (reads.contains(var)) return FirstUse::Read;
    if (const auto* assign = stmt.as<Assign>(); assign && assign->target->var == var && isVariable(assign->target))
      return FirstUse::Assigned;
    bool everyArmAssigns = stmt.as<If>() != nullptr;
    for (const Block* inner : blocksOf(stmt)) {
      const FirstUse use = firstUse(*inner, var);
      if (use == FirstUse::Read) return use;
      everyArmAssigns = everyArmAssigns && use == FirstUse::Assigned;
    }
    if (everyArmAssigns) return FirstUse::Assigned;
  }
  return FirstUse::None;
}

// A conversion between integers or between floats, which an increment may be wrapped in.
Expr withoutResizing(const Expr& expr) {
  return expr->is(ExprKind::Cast) && expr->operands[0]->type->kind == expr->type->kind ? expr->operands[0] : expr;
}

bool isFusedMultiplyAdd(const Expr& expr) {
  static const std::set<std::string> kNames = {"fma", "fmaf", "__fmaf_rn", "__fma_rn"};
  if (!expr->callee || expr->callee->partials.size() != 3) return false;
  const std::string& name = expr->callee->name;
  return kNames.contains(name.substr(name.rfind(':') + 1)) &&
         std::ranges::all_of(expr->operands, [&](const Expr& operand) { return sameType(operand->type, expr->type); });
}

}  // namespace

void addReads(const Expr& expr, VarSet& reads) {
  forEachNode(expr, [&](const Expr& node) {
    if (node->var) reads.insert(node->var);
  });
}

VarSet readsOf(const Expr& expr) {
  VarSet reads;
  addReads(expr, reads);
  return reads;
}

void addOwnReads(const Stmt& stmt, VarSet& reads) {
  auto expressions = expressionsOf(stmt);
  if (stmt.as<Assign>()) {
    const Expr target = expressions.pop_back_val();
    expressions.append(target->operands.begin(), target->operands.end());
  }
  for (const Expr& expr : expressions) addReads(expr, reads);
}

llvm::SmallVector<Var, 2> ownWrites(const Stmt& stmt) {
  if (const Expr target = targetOf(stmt)) return {target->var};
  if (const auto* invoke = stmt.as<Invoke>()) return {invoke->updates.begin(), invoke->updates.end()};
  return {};
}

VarSet writesOf(const Stmt& stmt) { return collectWrites(stmt); }
VarSet writesOf(const Block& block) { return collectWrites(block); }
VarSet mentionsOf(const Stmt& stmt) { return collectMentions(stmt); }
VarSet mentionsOf(const Block& block) { return collectMentions(block); }

VarSet changedBy(const Stmt& stmt) {
  VarSet changed = writesOf(stmt);
  forEachStmt(stmt, [&](const Stmt& inner) {
    if (const Var declared = declaredBy(inner)) changed.insert(declared);
  });
  return changed;
}

VarSet reassignedIn(const Block& block) {
  VarSet reassigned;
  forEachStmt(block, [&](const Stmt& stmt) {
    for (const Var& var : ownWrites(stmt)) reassigned.insert(var);
  });
  return reassigned;
}

bool mentions(const Expr& expr, const Var& var) {
  return anyNode(expr, [&](const Expr& node) { return node->var == var; });
}

bool mentionsAny(const Expr& expr, const VarSet& vars) {
  return anyNode(expr, [&](const Expr& node) { return node->var && vars.contains(node->var); });
}

bool isSameEverywhere(const Expr& value) {
  return llvm::all_of(readsOf(value), [](const Var& var) { return var->storage == Storage::Parameter; });
}

bool hasEffects(const Expr& expr) { return expr->holdsEffects; }

bool loadsFromMemory(const Expr& expr) {
  return anyNode(expr, [](const Expr& node) { return node->var && node->var->isMemory() && node->type->isLeaf(); });
}

bool readsOnEntry(const Block& block, const Var& var) { return firstUse(block, var) == FirstUse::Read; }

bool mayFault(const Expr& expr) {
  return anyNode(expr, [](const Expr& node) {
    const bool divides = (node->is(Op::Divide) || node->is(Op::Remainder)) && node->type->isInteger();
    return (node->var && node->var->isArray()) || (node->callee && node->callee->body) ||
           (divides && constantOf(node->operands[1]).value_or(0) == 0);
  });
}

Expr incrementOf(const Assign& assign) {
  if (isVariable(assign.target) && isFusedMultiplyAdd(assign.value) && equal(assign.value->operands[2], assign.target))
    return binary(Op::Multiply, assign.value->operands[0], assign.value->operands[1]);
  const Expr sum = withoutResizing(assign.value);
  if (!sum->is(Op::Add) && !sum->is(Op::Subtract)) return nullptr;
  const auto isTarget = [&](const Expr& operand) {
    return operand->type->bytes >= assign.target->type->bytes && equal(withoutResizing(operand), assign.target);
  };
  const Expr &left = sum->operands[0], &right = sum->operands[1];
  if (isTarget(left)) return sum->is(Op::Add) ? right : negated(right);
  return sum->is(Op::Add) && isTarget(right) ? left : nullptr;
}

}  // namespace adgen
