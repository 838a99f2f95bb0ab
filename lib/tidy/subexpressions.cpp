#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr unsigned kShortestShared = 7;  // in nodes, for an expression that is no call
constexpr std::size_t kLookAhead = 200;  // statements; keeps the pass linear

// Values that a variable holds, and will until one of their operands changes.
using Available = std::vector<Declare>;

bool isValue(const Expr& expr) {
  return expr->type->isFloat() && !expr->operands.empty() && !expr->is(ExprKind::Cast) && !expr->is(Op::Negate) &&
         !expr->keepsShape && !hasEffects(expr) && !(expr->callee && expr->callee->collective != Collective::None);
}

bool isCostly(const Expr& expr) {
  if (!isValue(expr) || expr->is(ExprKind::Ref)) return false;
  unsigned floats = 0;
  forEachNode(expr, [&](const Expr& node) { floats += node->type->isFloat() ? 1 : 0; });
  return floats >= kShortestShared ||
         (expr->is(Meaning::Function) && expr->callee->form.empty() && !readsOf(expr).empty());
}

Expr reuse(const Expr& expr, const Available& available) {
  return rewrite(expr, [&](const Expr& node) {
    if (!isValue(node)) return node;
    const auto found = llvm::find_if(available, [&](const Declare& known) { return equal(known.value, node); });
    return found == available.end() ? node : refTo(found->var);
  });
}

// "sinf(angle)" is called sin_angle.
std::string nameFor(const Expr& expr) {
  if (!expr->callee || !expr->callee->form.empty())
    return expr->is(Op::Multiply) ? "product" : expr->is(Op::Divide) ? "ratio" : "term";
  llvm::StringRef function = llvm::StringRef(expr->callee->name).split('<').first;
  function = function.substr(function.rfind(':') + 1).ltrim('_');
  if (!expr->callee->body && sameType(expr->type, floatType()) && function != "erf") function.consume_back("f");
  const bool hasOneName = expr->operands.size() == 1 && expr->operands[0]->var;
  return function.str() + "_" + (hasOneName ? expr->operands[0]->var->name : "value");
}

// Whether `reuse` could turn the node into the value. This is far cheaper than trying it.
bool mayBecome(const Expr& node, const Expr& value, const Available& available) {
  if (node->height < value->height) return false;
  if (node->kind == value->kind && node->op == value->op && node->var == value->var &&
      node->operands.size() == value->operands.size())
    return value->is(ExprKind::Literal)
               ? equal(node, value)
               : std::ranges::equal(node->operands, value->operands,
                                    [&](const Expr& a, const Expr& b) { return mayBecome(a, b, available); });
  if (node->operands.empty() || !isVariable(value)) return false;
  const auto found = std::ranges::find(available, value->var, &Declare::var);
  return found != available.end() && mayBecome(node, found->value, available);
}

unsigned countUses(const Expr& value, llvm::ArrayRef<Stmt> statements, const Available& available) {
  const VarSet reads = readsOf(value);
  unsigned count = 0;
  for (const Stmt& stmt : statements.take_front(kLookAhead)) {
    const bool changesIt = anyStmt(stmt, [&](const Stmt& inner) {
      return llvm::any_of(ownWrites(inner), [&](const Var& var) { return reads.contains(var); });
    });
    if (changesIt && isCompound(stmt)) break;
    forEachStmt(stmt, [&](const Stmt& inner) {
      for (const Expr& expr : expressionsOf(inner))
        if (anyNode(expr, [&](const Expr& node) { return mayBecome(node, value, available); }))
          forEachNode(reuse(expr, available), [&](const Expr& node) { count += equal(node, value) ? 1 : 0; });
    });
    if (changesIt || count > 1) break;
  }
  return count;
}

// The innermost costly part of `expr` that is always evaluated and appears again, or null.
Expr findRepeated(const Expr& expr, llvm::ArrayRef<Stmt> statements, const Available& available) {
  for (const Expr& operand : llvm::ArrayRef(expr->operands).take_front(isLazy(expr) ? 1 : expr->operands.size()))
    if (Expr found = findRepeated(operand, statements, available)) return found;
  return isCostly(expr) && countUses(expr, statements, available) > 1 ? expr : nullptr;
}

// The expressions that a statement evaluates for their values, which leaves out its target.
llvm::SmallVector<Expr*, 4> valuesOf(Stmt& stmt) {
  auto expressions = expressionsOf(stmt);
  if (targetOf(stmt)) expressions.pop_back();
  if (stmt.as<Loop>() || stmt.as<Invoke>()) expressions.clear();
  return expressions;
}

void share(Block& block, Available available) {
  const VarSet reassigned = reassignedIn(block);
  Block out;
  for (std::size_t i = 0; i < block.size(); ++i) {
    Stmt& stmt = block[i];
    const auto* declare = stmt.as<Declare>();
    const bool keepsItsValue = declare && !reassigned.contains(declare->var) && !declare->var->isAdjoint;
    for (Expr* expr : valuesOf(stmt)) {
      *expr = reuse(*expr, available);
      while (const Expr repeated = findRepeated(*expr, llvm::ArrayRef(block).drop_front(i), available)) {
        if (repeated == *expr && keepsItsValue) break;
        available.push_back({makeLocal(nameFor(repeated), repeated->type, Standing::Temporary), repeated});
        out.push_back({available.back(), stmt.origin, stmt.cited});
        *expr = reuse(*expr, available);
      }
    }
    const VarSet written = writesOf(stmt);
    const bool waits = ordersMemory(stmt);
    std::erase_if(available, [&](const Declare& known) {
      return mentionsAny(known.value, written) || (waits && loadsFromMemory(known.value));
    });
    if (keepsItsValue && declare->value && isValue(declare->value)) available.push_back(*declare);
    if (available.size() > kLookAhead) available.erase(available.begin());
    for (Block* inner : blocksOf(stmt)) share(*inner, available);
    out.push_back(std::move(stmt));
  }
  block = std::move(out);
}

}  // namespace

void shareSubexpressions(Block& body) { share(body, {}); }

}  // namespace adgen
