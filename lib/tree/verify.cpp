#include "tree/verify.h"

#include <stdexcept>

#include "tree/uses.h"

namespace adgen {
namespace {

class Verifier {
 public:
  explicit Verifier(std::string pass) : pass_(std::move(pass)) {}

  void checkBlock(const Block& block) {
    std::vector<Var> declared;
    for (const Stmt& stmt : block) {
      const Var var = declaredBy(stmt);
      const bool isCounter = var && stmt.as<Loop>();
      if (isCounter) declare(var, stmt);
      checkStmt(stmt);
      if (isCounter) {
        visible_.erase(var);
      } else if (var) {
        declare(var, stmt);
        declared.push_back(var);
      }
    }
    for (const Var& var : declared) visible_.erase(var);
  }

 private:
  void declare(const Var& var, const Stmt& stmt) {
    require(visible_.insert(var).second, quote(var->name) + " is declared twice", stmt);
  }

  void checkStmt(const Stmt& stmt) {
    for (const Expr& expr : expressionsOf(stmt)) forEachNode(expr, [&](const Expr& node) { checkNode(node, stmt); });
    if (const auto* declare = stmt.as<Declare>(); declare && declare->value && declare->var->type->isScalar())
      require(sameType(declare->var->type, declare->value->type), "a declaration's types differ", stmt);
    if (const auto* assign = stmt.as<Assign>(); assign && assign->target->type->isScalar())
      require(sameType(assign->target->type, assign->value->type), "an assignment's types differ", stmt);
    if (const auto* branch = stmt.as<If>()) require(branch->condition->type->isBool(), "a condition is no bool", stmt);
    for (const Block* block : blocksOf(stmt)) checkBlock(*block);
  }

  void checkNode(const Expr& node, const Stmt& stmt) const {
    if (node->var && node->var->isLocal() && !visible_.contains(node->var))
      require(false, quote(node->var->name) + " is used outside its scope", stmt);
    const bool isShift = node->is(Op::ShiftLeft) || node->is(Op::ShiftRight);
    if ((node->is(ExprKind::Binary) && !isShift) || node->is(ExprKind::Select))
      require(sameType(node->operands.rbegin()[0]->type, node->operands.rbegin()[1]->type), "operand types differ",
              stmt);
  }

  void require(bool holds, std::string_view fault, const Stmt& stmt) const {
    if (holds) return;
    const std::string where = stmt.origin ? " for " + citation(stmt.origin->location) : "";
    throw std::logic_error(std::string(fault) + " after " + pass_ + where);
  }

  std::string pass_;
  VarSet visible_;
};

}  // namespace

void verify(const Block& body, const std::string& pass) { Verifier(pass).checkBlock(body); }

}  // namespace adgen
