#include "analysis/uniformity.h"

#include <llvm/ADT/ArrayRef.h>

#include <utility>

#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::int64_t kWarpSize = 32, kWarpBits = 5;

bool dropsLane(const Expr& expr) {
  const std::int64_t right = expr->is(ExprKind::Binary) ? constantOf(expr->operands[1]).value_or(-1) : -1;
  if (expr->is(Op::ShiftRight)) return right >= kWarpBits;
  return (expr->is(Op::Divide) || expr->is(Op::Less) || expr->is(Op::GreaterEqual)) && right > 0 &&
         right % kWarpSize == 0;
}

}  // namespace

Uniformity::Uniformity(const Kernel& kernel) {
  for (const Var& var : mentionsOf(kernel.body))
    if (kernel.differsByThread(var)) agreements_[var] = Agreement::None;
  for (unsigned axis = 0; axis < kAxes; ++axis)
    agreements_[builtin(Builtin::ThreadIdx, axis)] = axis == 0 ? Agreement::None : Agreement::Warp;
  while (std::exchange(changed_, false)) visit(kernel.body);
}

Agreement Uniformity::on(const Expr& expr) const {
  const Collective collective = expr->callee ? expr->callee->collective : Collective::None;
  if (collective == Collective::BlockVote) return Agreement::Block;
  if (collective == Collective::WarpVote)
    return expr->callee->unknown ? Agreement::None : std::max(Agreement::Warp, on(expr->operands[0]));
  if (collective == Collective::Shuffle) return Agreement::None;
  const auto known = expr->var ? agreements_.find(expr->var) : agreements_.end();
  Agreement agreement = known == agreements_.end() ? Agreement::Block : known->second;
  for (const Expr& operand : expr->operands) agreement = std::max(agreement, on(operand));
  return dropsLane(expr) ? std::min(agreement, Agreement::Warp) : agreement;
}

Agreement Uniformity::onHeaderOf(const Stmt& stmt) const {
  Agreement agreement = Agreement::Block;
  for (const Expr& expr : expressionsOf(stmt)) agreement = std::max(agreement, on(expr));
  return agreement;
}

void Uniformity::lower(const Var& var, Agreement agreement) {
  Agreement& known = agreements_[var];
  changed_ = changed_ || agreement > known;
  known = std::max(known, agreement);
}

// Threads that read one element of memory in one phase get one value, so stores there don't count.
void Uniformity::visit(const Block& block) {
  for (const Stmt& stmt : block) {
    const Agreement own = stmt.as<Invoke>() ? Agreement::None : onHeaderOf(stmt);
    if (const Var var = declaredBy(stmt)) {
      const auto* loop = stmt.as<Loop>();
      depths_[var] = headers_.size();
      lower(var, loop ? std::max(on(loop->counter->begin), on(loop->counter->step)) : own);
    }
    for (const Var& var : ownWrites(stmt)) {
      if (!var->isLocal()) continue;
      lower(var, own);
      for (const Agreement header : llvm::ArrayRef(headers_).drop_front(depths_[var])) lower(var, header);
    }
    headers_.push_back(own);
    for (const Block* inner : blocksOf(stmt)) visit(*inner);
    headers_.pop_back();
  }
}

}  // namespace adgen
