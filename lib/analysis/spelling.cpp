#include "analysis/spelling.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/uses.h"

namespace adgen {

Speller::Speller(const Kernel& kernel, const Accesses& accesses)
    : accesses_(accesses), reassigned_(reassignedIn(kernel.body)) {
  for (const Builtin which : {Builtin::ThreadIdx, Builtin::BlockIdx})
    for (unsigned axis = 0; axis < kAxes; ++axis)
      known_[Atoms::valueOf(Atoms::idOf(which, axis))] =
          refTo(which == Builtin::ThreadIdx && axis < kernel.box.size() ? kernel.box[axis].var : builtin(which, axis));
}

void Speller::enter(const std::vector<Nesting>& around, const Stmt& stmt) {
  for (const auto& [level, nesting] : llvm::enumerate(around)) {
    if (nesting.owner == &stmt) return;
    if (const Var counter = nesting.owner ? declaredBy(*nesting.owner) : nullptr)
      known_.try_emplace(accesses_.factsOf(*nesting.owner).counter, refTo(counter));
    const Stmt* holder = level + 1 < around.size() ? around[level + 1].owner : &stmt;
    for (const Stmt* earlier = nesting.block->data(); earlier != holder; ++earlier) {
      const auto* declare = earlier->as<Declare>();
      if (!declare || !declare->value || !declare->var->type->isInteger() || reassigned_.contains(declare->var))
        continue;
      if (const auto value = accesses_.valueOf(declare->value); value && !accesses_.atoms().isOnHost(*value))
        known_.try_emplace(*value, refTo(declare->var));
    }
  }
}

Expr Speller::spell(AtomId id) const {
  if (const auto known = known_.find(Atoms::valueOf(id)); known != known_.end()) return known->second;
  const Atom& atom = accesses_.atoms()[id];
  if (atom.host || !atom.node || !atom.node->is(ExprKind::Binary)) return atom.host;
  std::vector<Expr> operands;
  for (const auto& [value, operand] : llvm::zip(atom.operands, atom.node->operands))
    operands.push_back(operand->type->isInteger() ? spell(value, operand->type) : nullptr);
  return llvm::is_contained(operands, nullptr) ? nullptr : withOperands(atom.node, std::move(operands));
}

Expr Speller::spell(const Polynomial& value, const TypePtr& type) const {
  if (const auto known = known_.find(value); known != known_.end()) return cast(known->second, type);
  for (const auto& [part, name] : llvm::reverse(known_)) {
    const auto isHeld = [&](const auto& term) { return llvm::is_contained(value.terms(), term); };
    if (part.terms().empty() || part.atoms().size() < 2 || !llvm::all_of(part.terms(), isHeld)) continue;
    if (const Expr rest = spell(value - part, type); rest && (value - part).terms().rbegin()->second > 0)
      return binary(Op::Add, cast(name, type), rest);
  }
  std::vector<std::pair<Polynomial::Monomial, std::int64_t>> terms(value.terms().begin(), value.terms().end());
  std::ranges::sort(terms, std::greater{},
                    [](const auto& term) { return std::tuple(term.second > 0, term.first.size(), term.first); });
  Expr sum = integerLiteral(0, type);
  for (const auto& [monomial, coefficient] : terms) {
    Expr product = integerLiteral(std::abs(coefficient), type);
    for (const AtomId id : monomial) {
      const Expr factor = spell(id);
      if (!factor) return nullptr;
      product = binary(Op::Multiply, product, cast(factor, type));
    }
    sum = binary(coefficient > 0 ? Op::Add : Op::Subtract, sum, product);
  }
  return sum;
}

}  // namespace adgen
