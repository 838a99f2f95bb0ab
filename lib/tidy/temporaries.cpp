#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr unsigned kLongestShorthand = 8;  // in nodes
constexpr unsigned kTallestInlined = 32;   // so that a long chain of temporaries never becomes one expression

bool isTrivial(const Expr& expr) {
  if (expr->is(ExprKind::Cast) || expr->is(Op::Negate) || (expr->is(ExprKind::Detach) && expr->type->isInteger()))
    return isTrivial(expr->operands[0]);
  return expr->is(ExprKind::Literal) || isVariable(expr);
}

// Where in one block each variable is read and written, by the position of the statement.
class BlockUses {
 public:
  struct Reads {
    unsigned count = 0;
    std::size_t last = 0;
    bool inLoop = false;
  };

  explicit BlockUses(const Block& block) : block_(block) {
    for (std::size_t i = 0; i < block.size(); ++i) record(block[i], i, false);
  }

  Reads readsOf(const Var& var) const { return reads_.contains(var) ? reads_.at(var) : Reads{}; }
  bool isWritten(const Var& var) const { return writes_.contains(var); }

  // Whether `var` may change after statement `from` and before statement `to` has read it.
  bool changesBetween(const Var& var, std::size_t from, std::size_t to) const {
    const auto positions = writes_.find(var);
    if (positions == writes_.end()) return false;
    const auto next = std::ranges::upper_bound(positions->second, from);
    if (next == positions->second.end()) return false;
    return *next < to || (*next == to && (isCompound(block_[to]) || block_[to].as<Invoke>()));
  }

  bool hasBarrierBetween(std::size_t from, std::size_t to) const {
    const auto next = barriers_.upper_bound(from);
    return next != barriers_.end() && *next <= to;
  }

 private:
  void record(const Stmt& stmt, std::size_t position, bool inLoop) {
    const auto* loop = stmt.as<Loop>();
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        if (!node->var) return;
        Reads& reads = reads_[node->var];
        reads = {reads.count + 1, position, reads.inLoop || inLoop || loop};
      });
    if (!isCompound(stmt) && ordersMemory(stmt)) barriers_.insert(position);
    for (const Var& var : ownWrites(stmt)) writes_[var].push_back(position);
    for (const Block* inner : blocksOf(stmt))
      for (const Stmt& child : *inner) record(child, position, inLoop || loop);
  }

  const Block& block_;
  VarMap<Reads> reads_;
  std::set<std::size_t> barriers_;
  VarMap<std::vector<std::size_t>> writes_;
};

// A constant truth value gives way, so that the choices that it makes are folded.
bool isKeptByName(const Declare& declare) {
  return declare.var->standing == Standing::Named &&
         !(declare.var->type->isBool() && !declare.var->isFlag && plainValue(declare.value));
}

bool isWorthInlining(const Declare& declare, const BlockUses::Reads& reads) {
  if (declare.var->isArray()) return declare.value->is(ExprKind::Ref) && declare.value->type->element;
  if (isTrivial(declare.value)) return true;
  if (reads.inLoop || declare.value->height > kTallestInlined) return false;
  return reads.count == 1 || (declare.var->standing == Standing::Shorthand && declare.value->is(ExprKind::Ref) &&
                              sizeOf(declare.value) <= kLongestShorthand);
}

void inlineIn(Block& block, const Results& results) {
  const BlockUses uses(block);
  Substitution values;
  std::vector<bool> isInlined(block.size());
  for (std::size_t i = 0; i < block.size(); ++i) {
    substitute(block[i], values);
    const auto* declare = block[i].as<Declare>();
    if (!declare || !declare->value || isKeptByName(*declare) || uses.isWritten(declare->var) ||
        results.variables.contains(declare->var) || hasEffects(declare->value))
      continue;
    const BlockUses::Reads reads = uses.readsOf(declare->var);
    const auto changes = [&](const Var& var) { return uses.changesBetween(var, i, reads.last); };
    if (!isWorthInlining(*declare, reads) || llvm::any_of(readsOf(declare->value), changes)) continue;
    if (loadsFromMemory(declare->value) && uses.hasBarrierBetween(i, reads.last)) continue;
    values[declare->var] = declare->value;
    isInlined[i] = true;
  }
  Block kept;
  for (std::size_t i = 0; i < block.size(); ++i)
    if (!isInlined[i]) kept.push_back(std::move(block[i]));
  block = std::move(kept);
  for (Stmt& stmt : block)
    for (Block* inner : blocksOf(stmt)) inlineIn(*inner, results);
}

}  // namespace

void inlineTemporaries(Block& body, const Results& results) { inlineIn(body, results); }

}  // namespace adgen
