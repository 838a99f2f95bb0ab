#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "normalize/normalize.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

class LoadNamer {
 public:
  explicit LoadNamer(const VarSet& changing) : changing_(changing) {}

  void run(Block& block) {
    for (Stmt& stmt : block) {
      origin_ = stmt.origin;
      if (auto* assign = stmt.as<Assign>()) {
        nameIn(*assign);
      } else if (!stmt.as<Loop>() && !(stmt.as<Invoke>() && stmt.as<Invoke>()->call->is(Meaning::Tie))) {
        for (Expr* expr : expressionsOf(stmt)) *expr = nameIn(*expr);
      }
      if (holdsBarrier(stmt)) known_.clear();
      const VarSet written = writesOf(stmt);
      std::erase_if(known_, [&](const auto& entry) {  // Reversal takes a named load to serve one statement.
        return mentionsAny(entry.first, written) || entry.second->var->standing == Standing::Shorthand;
      });
      if (const auto* assign = stmt.as<Assign>(); assign && isForwarded(*assign))
        known_.emplace_back(assign->target, assign->value);
      for (Block* inner : blocksOf(stmt)) LoadNamer(changing_).run(*inner);
      out_.push_back(std::move(stmt));
    }
    block = std::move(out_);
  }

 private:
  bool isForwarded(const Assign& assign) const {
    return changing_.contains(assign.target->var) && !incrementOf(assign) && !assign.atomic &&
           llvm::none_of(assign.target->operands,
                         [&](const Expr& index) { return mentions(index, assign.target->var); });
  }

  void nameIn(Assign& assign) {
    const Expr original = assign.target;
    std::vector<Expr> indices;
    for (const Expr& index : original->operands) indices.push_back(nameIn(index));
    const Expr increment = changing_.contains(original->var) ? incrementOf(assign) : nullptr;
    assign.target = withOperands(original, std::move(indices));
    if (assign.atomic) {
      assign.value = withOperands(assign.value, {assign.target, nameIn(assign.value->operands[1])});
      return;
    }
    if (increment) {
      // The element that is added to stays in place, since no adjoint needs its value.
      const Expr sum = assign.value->is(ExprKind::Cast) ? assign.value->operands[0] : assign.value;
      const Expr term = nameIn(sum->is(Op::Subtract) ? sum->operands[1] : increment);
      assign.value = cast(binary(sum->op, cast(assign.target, sum->type), term), assign.target->type);
      return;
    }
    assign.value = nameIn(assign.value);
    if (changing_.contains(original->var)) assign.value = hold(assign.target, assign.value, Standing::Temporary);
  }

  // A load that isn't always evaluated might be out of bounds, so it stays where it is.
  Expr nameIn(const Expr& expr) {
    std::vector<Expr> operands = expr->operands;
    for (Expr& operand : llvm::MutableArrayRef(operands).take_front(isLazy(expr) ? 1 : operands.size()))
      operand = nameIn(operand);
    Expr node = withOperands(expr, std::move(operands));
    if (!node->is(ExprKind::Ref) || !changing_.contains(node->var)) return node;
    const auto found = llvm::find_if(known_, [&](const auto& entry) { return equal(entry.first, node); });
    if (found != known_.end()) return found->second;
    return known_.emplace_back(node, hold(node, node, Standing::Shorthand)).second;
  }

  Expr hold(const Expr& element, const Expr& value, Standing standing) {
    const Var var = makeLocal(elementName(element), value->type, standing);
    out_.push_back({Declare{var, value}, origin_});
    return refTo(var);
  }

  const VarSet& changing_;
  std::vector<std::pair<Expr, Expr>> known_;  // elements, and the locals that hold them
  Block out_;
  OriginPtr origin_;
};

}  // namespace

void nameLoads(Block& body, const VarSet& changing) { LoadNamer(changing).run(body); }

}  // namespace adgen
