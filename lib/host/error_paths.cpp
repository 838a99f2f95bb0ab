#include "host/error_paths.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "tree/host.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

Expr withZeros(const Expr& expr, const VarSet& zeros) {
  return rewrite(expr, [&](const Expr& node) {
    if (node->var && node->type->isLeaf() && zeros.contains(node->var)) return literal(0, node->type);
    if (node->is(ExprKind::Select) && equal(node->operands[1], node->operands[2])) return node->operands[1];
    return isOffsetAddress(node) && isZero(node->operands[1]) ? node->operands[0] : node;
  });
}

// Visits the statements that can run, given the zeros.
void forEachReachable(const Block& block, const VarSet& zeros, llvm::function_ref<void(const Stmt&)> visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    const auto* branch = stmt.as<If>();
    const Expr condition = branch ? withZeros(branch->condition, zeros) : nullptr;
    for (const Block* inner : blocksOf(stmt))
      if (!condition || !plainValue(condition) || isOne(condition) == (inner == &branch->then))
        forEachReachable(*inner, zeros, visit);
  }
}

// A stream or an event that the function creates is null here.
bool ordersNothing(const Expr& call) {
  return (call->callee->name.ends_with(".join") || call->callee->name.ends_with(".signal")) &&
         isZero(call->operands[0]);
}

void dropExits(Block& block) {
  expandEach(block, [](Stmt stmt, Block& out) {
    if (!isAbandonment(stmt)) out.push_back(std::move(stmt));
  });
}

}  // namespace

void foldZeros(Block& body) {
  VarSet zeros;
  forEachStmt(body, [&](const Stmt& stmt) {
    const Var var = stmt.as<Declare>() ? declaredBy(stmt) : nullptr;
    if (var && (var->scalarType()->isAddress() || var->scalarType()->isInteger() || var->scalarType()->isBool()))
      zeros.insert(var);
  });
  for (std::size_t before = SIZE_MAX; std::exchange(before, zeros.size()) != zeros.size();)
    forEachReachable(body, zeros, [&](const Stmt& stmt) {
      if (!stmt.as<Invoke>() && (!valueOf(stmt) || isZero(withZeros(valueOf(stmt), zeros)))) return;
      for (const Var& var : ownWrites(stmt)) zeros.erase(var);
      if (stmt.as<Declare>()) zeros.erase(declaredBy(stmt));
    });
  expandEach(body, [&](Stmt stmt, Block& out) {
    if (const Var var = targetOf(stmt) ? targetOf(stmt)->var : declaredBy(stmt); var && zeros.contains(var)) return;
    for (Expr* expr : expressionsOf(stmt)) *expr = withZeros(*expr, zeros);
    auto* branch = stmt.as<If>();
    const Expr made = stmt.as<Invoke>() ? stmt.as<Invoke>()->call : nullptr;
    if (branch && plainValue(branch->condition))
      append(out, std::move(isOne(branch->condition) ? branch->then : branch->otherwise));
    else if (!made || !ordersNothing(made))
      out.push_back(std::move(stmt));
  });
}

void dropUnknowableExits(Block& body) {
  VarSet unknown;
  for (std::size_t before = SIZE_MAX; std::exchange(before, unknown.size()) != unknown.size();)
    forEachStmt(body, [&](const Stmt& stmt) {
      const Expr value = valueOf(stmt);
      if (!value || !((value->callee && value->callee->isUnrepeatable) || mentionsAny(value, unknown))) return;
      for (const Var& var : ownWrites(stmt)) unknown.insert(var);
      if (stmt.as<Declare>()) unknown.insert(declaredBy(stmt));
    });
  forEachStmtIn(body, [&](Stmt& stmt) {
    if (stmt.as<If>() && mentionsAny(stmt.as<If>()->condition, unknown))
      for (Block* arm : blocksOf(stmt)) dropExits(*arm);
  });
}

}  // namespace adgen
