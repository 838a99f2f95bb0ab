#include "host/lowering.h"

#include <llvm/ADT/STLExtras.h>

#include "tidy/tidy.h"
#include "tree/lists.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

bool isElement(const Expr& node) {
  return node->var && node->var->isMemory() && node->operands.size() == 1 && node->operands[0]->type->isAddress();
}

bool isTangent(const Expr& expr) {
  return anyNode(expr, [](const Expr& node) { return node->var && node->var->isAdjoint; });
}

TypePtr withSlopes(const TypePtr& type) {
  static const auto kSlope =
      std::make_shared<const Type>(Type{.kind = TypeKind::Float, .name = "adgen::Slope", .bytes = sizeof(double)});
  return type->isArray() ? arrayOf(withSlopes(type->element), type->length) : kSlope;
}

// The slope of a parameter, or of a member of one, is known by the address of its adjoint.
Expr slopeOfParameter(const Expr& tangent) {
  const Var& var = tangent->var;
  const Expr adjoint = verbatim(var->root->name, tangent->type);
  if (var->path.empty()) return call("adgen::slope_of", {adjoint}, tangent->type);
  return spelledAs({"adgen::slope_of(" + var->root->name + " ? &", " : nullptr)"},
                   {refTo(makeVariable({.type = var->type,
                                        .storage = Storage::Parameter,
                                        .root = std::make_shared<const Root>(Root{var->root->name + "[0]"}),
                                        .path = var->path}),
                          tangent->operands)},
                   tangent->type);
}

void useSlopes(Block& body) {
  rewrite(body,
          [](const Expr& node) { return node->is(ExprKind::Cast) && isTangent(node) ? node->operands[0] : node; });
  Substitution slopes;
  forEachStmt(body, [&](const Stmt& stmt) {
    if (const Var var = declaredBy(stmt); var && var->isAdjoint)
      slopes[var] = refTo(makeVariable({.name = var->name, .type = withSlopes(var->type), .isAdjoint = true}));
  });
  body = cloned(body, slopes);
  rewrite(body, [](const Expr& node) {
    return node->var && node->var->isAdjoint && node->var->storage == Storage::Parameter ? slopeOfParameter(node)
                                                                                         : node;
  });
}

Expr spelledOffset(const Expr& node, const Signature& signature) {
  Expr offset = node->operands[1];
  if (offset->is(ExprKind::Cast) && widens(offset->operands[0]->type, offset->type)) offset = offset->operands[0];
  if (isCheckedAddress(node)) return runCall(signature, "at", {node->operands[0], offset}, node->type);
  const auto wrap = [](const Expr& operand) {
    const bool binds = !operand->is(ExprKind::Select) && (!operand->is(ExprKind::Binary) || operand->is(Op::Multiply));
    return binds ? operand : spelledAs({"(", ")"}, {operand}, operand->type);
  };
  return spelledAs({"", " + ", ""}, {wrap(node->operands[0]), wrap(offset)}, node->type);
}

void addConjuncts(const Expr& condition, std::vector<Expr>& parts) {
  if (!condition->is(Op::And)) return parts.push_back(condition);
  for (const Expr& operand : condition->operands) addConjuncts(operand, parts);
}

// `c ? a : a` is a, and `c && d ? a : c ? a : b` is `c ? a : b`.
Expr withoutIdleChoice(const Expr& choice) {
  const Expr &condition = choice->operands[0], &then = choice->operands[1], &otherwise = choice->operands[2];
  std::vector<Expr> own, later;
  addConjuncts(condition, own);
  if (otherwise->is(ExprKind::Select) && equal(then, otherwise->operands[1]))
    addConjuncts(otherwise->operands[0], later);
  const bool isImplied = !later.empty() && llvm::all_of(later, [&](const Expr& part) {
    return llvm::any_of(own, [&](const Expr& known) { return equal(known, part); });
  });
  return isImplied || equal(then, otherwise) ? otherwise : choice;
}

// A pointer is copied once for each region that it may be in, and the first of those copies will do.
void mergeCopies(Block& body) {
  VarSet assigned;
  forEachStmt(body, [&](const Stmt& stmt) {
    for (const Var& var : ownWrites(stmt))
      if (!stmt.as<Declare>()) assigned.insert(var);
  });
  Substitution merged;
  const auto mergeIn = [&](const Block& block) {
    Substitution firstCopies;  // since the last statement that could change anything
    for (const Stmt& stmt : block) {
      const auto* copy = stmt.as<Declare>();
      if (!copy) firstCopies.clear();
      if (!copy || !copy->var->type->isAddress() || !copy->value || !isVariable(copy->value) ||
          assigned.contains(copy->var))
        continue;
      if (const auto [first, isNew] = firstCopies.try_emplace(copy->value->var, refTo(copy->var)); !isNew)
        merged[copy->var] = first->second;
    }
  };
  mergeIn(body);
  forEachStmt(body, [&](const Stmt& stmt) {
    for (const Block* inner : blocksOf(stmt)) mergeIn(*inner);
  });
  rewrite(body,
          [&](const Expr& node) { return node->var && merged.contains(node->var) ? merged.at(node->var) : node; });
}

// dim3(n, 1, 1) is n.
Expr shortened(const Expr& extent) {
  std::vector<Expr> sizes;
  for (const Expr& size : extent->operands)
    sizes.push_back(size->is(ExprKind::Cast) && size->operands[0]->type->isInteger() ? size->operands[0]
                    : plainValue(size)                                               ? integerLiteral(size->integer)
                                                                                     : size);
  while (sizes.size() > 1 && isOne(sizes.back())) sizes.pop_back();
  return sizes.size() == 1 ? sizes.front() : call("dim3", std::move(sizes), extent->type);
}

// Rules and casts bring in a few functions that only the device has.
Expr onTheHost(const Expr& made) {
  const std::string& name = made->callee->name;
  if (name.starts_with("rhypot"))
    return binary(Op::Divide, literal(1, made->type), call(name.substr(1), made->operands, made->type));
  if (name.starts_with("__") && name.find("_as_") != std::string::npos)
    return call("adgen::pack<" + spell(made->type) + ">", made->operands, made->type);
  return made;
}

}  // namespace

void lowerHostBody(Block& body, const Signature& signature) {
  if (signature.mode == Mode::Reverse) useSlopes(body);
  mergeCopies(body);
  forEachStmtIn(body, [&](Stmt& stmt) {
    if (const Expr target = targetOf(stmt); target && isElement(target))
      stmt.node = Invoke{runCall(signature, target->var->isAdjoint ? "set_derivative" : "write",
                                 {target->operands[0], stmt.as<Assign>()->value}, intType()),
                         {}};
    auto* invoke = stmt.as<Invoke>();
    if (!invoke) return;
    std::vector<Expr> operands = invoke->call->operands;
    std::erase_if(operands, [](const Expr& operand) { return isVariable(operand) && operand->var->isMemory(); });
    invoke->call = withOperands(invoke->call, std::move(operands));
  });
  rewrite(body, [&](const Expr& node) {
    if (isElement(node))
      return runCall(signature, node->var->isAdjoint ? "derivative_at" : "read", node->operands, node->type);
    if (isOffsetAddress(node)) return spelledOffset(node, signature);
    if (node->callee) return node->callee->name == "dim3" ? shortened(node) : onTheHost(node);
    return node->is(ExprKind::Select) ? withoutIdleChoice(node) : node;
  });
  // Which region a pointer is in no longer matters.
  expandEach(body, [](Stmt stmt, Block& out) {
    const auto* branch = stmt.as<If>();
    const auto isSame = [](const Stmt& a, const Stmt& b) {
      return a.as<Invoke>() && b.as<Invoke>() && equal(a.as<Invoke>()->call, b.as<Invoke>()->call);
    };
    if (branch && std::ranges::equal(branch->then, branch->otherwise, isSame)) return append(out, branch->then);
    out.push_back(std::move(stmt));
  });
  removeDeadCode(body, {.stores = true});
}

}  // namespace adgen
