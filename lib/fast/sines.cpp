#include "fast/sines.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::size_t kLookAhead = 200;  // statements; keeps the pass linear

// The angle, if the node is CUDA's own function of this name, in the angle's precision.
Expr angleOf(const Expr& node, const std::string& function) {
  if (!node->callee || node->callee->body || node->operands.size() != 1 ||
      !sameType(node->type, node->operands[0]->type))
    return nullptr;
  llvm::StringRef name = node->callee->name;
  name.consume_front("std");
  name.consume_front("::");
  return name == function || (name == function + "f" && sameType(node->type, floatType())) ? node->operands[0]
                                                                                           : nullptr;
}

bool isOf(const Expr& node, const std::string& function, const Expr& angle) {
  return node->operands.size() == 1 && equal(node->operands[0], angle) && angleOf(node, function);
}

// The angles of the sines and cosines that the expression is sure to evaluate.
void findAngles(const Expr& expr, std::vector<Expr>& angles) {
  for (const Expr& operand : llvm::ArrayRef(expr->operands).take_front(isLazy(expr) ? 1 : expr->operands.size()))
    findAngles(operand, angles);
  for (const char* function : {"sin", "cos"})
    if (const Expr angle = angleOf(expr, function); angle && !hasEffects(angle)) angles.push_back(angle);
}

// Pairs them from the first of the statements until the angle may change. Does nothing unless they hold both.
void pair(const Expr& angle, llvm::MutableArrayRef<Stmt> statements, Block& out) {
  const auto mayChangeAngle = [&](const Stmt& stmt) {
    return mentionsAny(angle, writesOf(stmt)) ||
           (loadsFromMemory(angle) && anyStmt(stmt, [](const Stmt& inner) { return inner.as<Barrier>(); }));
  };
  auto* end = llvm::find_if(statements, mayChangeAngle);
  if (end != statements.end() && !isCompound(*end)) ++end;
  const llvm::MutableArrayRef stretch(statements.begin(), end);
  const auto holds = [&](const char* function) {
    return llvm::any_of(stretch, [&](const Stmt& stmt) {
      return anyStmt(stmt, [&](const Stmt& inner) {
        return llvm::any_of(expressionsOf(inner), [&](const Expr& expr) {
          return anyNode(expr, [&](const Expr& node) { return isOf(node, function, angle); });
        });
      });
    });
  };
  if (!holds("cos") || !holds("sin")) return;
  Block paired(stretch.begin(), stretch.end());
  const std::string of = angle->var ? angle->var->name : "angle";
  const Var sine = makeLocal("sin_" + of, angle->type), cosine = makeLocal("cos_" + of, angle->type);
  rewrite(paired, [&](const Expr& node) {
    return isOf(node, "sin", angle) ? refTo(sine) : isOf(node, "cos", angle) ? refTo(cosine) : node;
  });
  const OriginPtr origin = stretch.front().origin;
  const Expr both = call(sameType(angle->type, floatType()) ? "sincosf" : "sincos",
                         {angle, unary(Op::Address, refTo(sine)), unary(Op::Address, refTo(cosine))}, intType(), true);
  out.insert(
      out.end(),
      {{Declare{sine, nullptr}, origin}, {Declare{cosine, nullptr}, origin}, {Invoke{both, {sine, cosine}}, origin}});
  std::ranges::move(paired, statements.begin());
}

}  // namespace

void pairSinesAndCosines(Block& body) {
  Block out;
  for (std::size_t i = 0; i < body.size(); ++i) {
    std::vector<Expr> angles;
    if (!body[i].as<Loop>())
      for (const Expr& expr : expressionsOf(std::as_const(body[i]))) findAngles(expr, angles);
    for (const Expr& angle : angles) pair(angle, llvm::MutableArrayRef(body).drop_front(i).take_front(kLookAhead), out);
    for (Block* inner : blocksOf(body[i])) pairSinesAndCosines(*inner);
    out.push_back(std::move(body[i]));
  }
  body = std::move(out);
}

}  // namespace adgen
