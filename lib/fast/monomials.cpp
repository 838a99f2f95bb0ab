#include "fast/monomials.h"

#include <llvm/ADT/STLExtras.h>

#include "tidy/tidy.h"
#include "tree/algebra.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::size_t kMostFactors = 16, kMostStatements = 200;

struct Monomial {
  double coefficient = 1;
  std::vector<Expr> factors;
};

// A product that the code forms anyway.
struct Formed {
  Monomial product;
  Expr spelling;
};

bool isProduct(const Expr& expr) { return expr->type->isFloat() && (expr->is(Op::Multiply) || expr->is(Op::Negate)); }
bool isOfAdjoint(const Expr& expr) { return llvm::any_of(readsOf(expr), std::mem_fn(&Variable::isAdjoint)); }

// False, with nothing changed, unless the part is among the factors.
bool divide(Monomial& whole, const Monomial& part) {
  std::vector<Expr> left = whole.factors;
  for (const Expr& factor : part.factors) {
    const auto found = llvm::find_if(left, [&](const Expr& other) { return equal(factor, other); });
    if (found == left.end()) return false;
    left.erase(found);
  }
  whole = {whole.coefficient / part.coefficient, std::move(left)};
  return true;
}

std::size_t multiplicationsIn(const Block& block) {
  std::vector<Expr> distinct;
  forEachNode(block, [&](const Expr& node) {
    if (node->is(Op::Multiply) && llvm::none_of(distinct, [&](const Expr& known) { return equal(known, node); }))
      distinct.push_back(node);
  });
  return distinct.size();
}

class Regrouper {
 public:
  explicit Regrouper(const Block& block) : reassigned_(reassignedIn(block)) {
    forEachStmt(block, [&](const Stmt& stmt) {
      for (const Expr& expr : expressionsOf(stmt)) findNeeded(expr, false);
    });
  }

  void visit(Stmt& stmt) {
    Expr* value = stmt.as<Declare>()  ? &stmt.as<Declare>()->value
                  : stmt.as<Assign>() ? &stmt.as<Assign>()->value
                                      : nullptr;
    if (value && *value) {
      const Expr original = std::exchange(*value, regroup(*value));
      remember(declaredBy(stmt), original);
    }
    const VarSet written = writesOf(stmt);
    const auto isStale = [&](const Monomial& product) {
      return llvm::any_of(product.factors, [&](const Expr& factor) { return mentionsAny(factor, written); });
    };
    std::erase_if(adjoints_, [&](const auto& entry) { return isStale(entry.second); });
    std::erase_if(formed_, [&](const Formed& known) { return isStale(known.product); });
  }

 private:
  // The variables that are more than a factor somewhere, and so are computed in any case.
  void findNeeded(const Expr& expr, bool isFactor) {
    if (expr->var && !isFactor) needed_.insert(expr->var);
    for (const Expr& operand : expr->operands) findNeeded(operand, isProduct(expr));
  }

  void expand(const Expr& expr, Monomial& into) const {
    if (isProduct(expr)) {
      if (expr->is(Op::Negate)) into.coefficient = -into.coefficient;
      for (const Expr& operand : expr->operands) expand(operand, into);
    } else if (const double number = std::abs(plainValue(expr).value_or(0)); number >= 1. / 16 && number <= 16) {
      into.coefficient *= expr->real;
    } else if (isVariable(expr) && adjoints_.contains(expr->var)) {
      into.coefficient *= adjoints_.at(expr->var).coefficient;
      llvm::append_range(into.factors, adjoints_.at(expr->var).factors);
    } else {
      into.factors.push_back(expr);
    }
  }

  Monomial expanded(const Expr& expr) const {
    Monomial product;
    expand(expr, product);
    return product;
  }

  void remember(const Var& var, const Expr& value) {
    forEachNode(value, [&](const Expr& node) {
      if (isProduct(node) && !isOfAdjoint(node) && !mayFault(node)) formed_.push_back({expanded(node), node});
    });
    if (!var || reassigned_.contains(var) || !isProduct(value) || mayFault(value) || hasEffects(value)) return;
    const Monomial product = expanded(value);
    if (!var->isAdjoint || product.factors.size() > kMostFactors) return;
    adjoints_[var] = product;
    if (needed_.contains(var)) formed_.push_back({product, refTo(var)});
  }

  // Takes out the largest part that has been formed, of adjoints or not, and returns it. Else one.
  Expr takeFormed(Monomial& product, bool ofAdjoint, const TypePtr& type) const {
    const Formed* best = nullptr;
    for (const Formed& known : formed_)
      if (Monomial trial = product; isOfAdjoint(known.spelling) == ofAdjoint && divide(trial, known.product) &&
                                    known.product.factors.size() > (best ? best->product.factors.size() : 1))
        best = &known;
    return best && divide(product, best->product) ? best->spelling : literal(1, type);
  }

  Expr regroup(const Expr& expr) const {
    if (isLazy(expr) || hasEffects(expr)) return expr;
    if (!isProduct(expr) || !isOfAdjoint(expr)) {
      std::vector<Expr> operands;
      for (const Expr& operand : expr->operands) operands.push_back(regroup(operand));
      return withOperands(expr, std::move(operands));
    }
    Monomial product = expanded(expr);
    const Expr adjoint = takeFormed(product, true, expr->type), primal = takeFormed(product, false, expr->type);
    Expr result = times(times(literal(product.coefficient, expr->type), adjoint), primal);
    for (const Expr& factor : product.factors) result = times(result, factor);
    return result;
  }

  const VarSet reassigned_;
  VarSet needed_;
  VarMap<Monomial> adjoints_;
  std::vector<Formed> formed_;
};

}  // namespace

void regroupProducts(Block& block) {
  if (block.size() > kMostStatements) return;
  const Results results{.stores = true, .variables = writesOf(block)};
  tidy(block, results);
  Block regrouped = block;
  Regrouper regrouper(block);
  for (Stmt& stmt : regrouped) regrouper.visit(stmt);
  removeDeadCode(regrouped, results);
  if (multiplicationsIn(regrouped) < multiplicationsIn(block)) block = std::move(regrouped);
}

}  // namespace adgen
