#include "tree/expr.h"

#include <llvm/ADT/Hashing.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <array>
#include <bit>

namespace adgen {
namespace {

constexpr std::array kSymbols = {"",  "-",  "!",  "~", "&",  "+", "-",  "*",  "/",  "%",  "&", "|",
                                 "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&&", "||"};

Expr make(Expression node) {
  node.holdsEffects = node.callee && node.callee->hasEffects;
  node.height = 1;
  node.shapeHash =
      llvm::hash_combine(node.kind, node.op, node.var.get(), node.integer, std::bit_cast<std::uint64_t>(node.real));
  for (const Expr& operand : node.operands) {
    node.holdsEffects = node.holdsEffects || operand->holdsEffects;
    node.height = std::max(node.height, operand->height + 1);
    node.shapeHash = llvm::hash_combine(node.shapeHash, operand->shapeHash);
  }
  return std::make_shared<const Expression>(std::move(node));
}

bool isPlainInteger(const Expr& expr) { return plainValue(expr) && !expr->type->isFloat(); }

// Small enough that signedness and overflow can't matter.
bool isSmallInteger(const Expr& expr) {
  return isPlainInteger(expr) && llvm::isInt<24>(expr->integer) && (expr->integer >= 0 || expr->type->isSigned);
}

Expr foldConstants(Op op, std::int64_t a, std::int64_t b, const TypePtr& type) {
  switch (op) {
    case Op::Add: return integerLiteral(a + b, type);
    case Op::Subtract: return integerLiteral(a - b, type);
    case Op::Multiply: return integerLiteral(a * b, type);
    case Op::Divide: return b == 0 ? nullptr : integerLiteral(a / b, type);
    case Op::Remainder: return b == 0 ? nullptr : integerLiteral(a % b, type);
    case Op::BitAnd: return integerLiteral(a & b, type);
    case Op::ShiftRight: return b < 0 || b >= 32 ? nullptr : integerLiteral(a >> b, type);
    case Op::Less: return boolLiteral(a < b);
    case Op::LessEqual: return boolLiteral(a <= b);
    case Op::Greater: return boolLiteral(a > b);
    case Op::GreaterEqual: return boolLiteral(a >= b);
    case Op::Equal: return boolLiteral(a == b);
    case Op::NotEqual: return boolLiteral(a != b);
    default: return nullptr;
  }
}

Expr foldLogic(Op op, const Expr& left, const Expr& right) {
  const bool decisive = op == Op::Or;
  if (isPlainInteger(left)) return isOne(left) == decisive ? left : right;
  if (isPlainInteger(right)) return isOne(right) == decisive ? right : left;
  // `i != 0 && i == 1`, as a choice among several places gives.
  const bool isImplied = op == Op::And && left->is(Op::NotEqual) && right->is(Op::Equal) &&
                         isVariable(left->operands[0]) && equal(left->operands[0], right->operands[0]) &&
                         isPlainInteger(left->operands[1]) && isPlainInteger(right->operands[1]) &&
                         left->operands[1]->integer != right->operands[1]->integer;
  return isImplied ? right : nullptr;
}

Expr foldIntegers(Op op, const Expr& left, const Expr& right) {
  if (op == Op::And || op == Op::Or) return foldLogic(op, left, right);
  if (isSmallInteger(left) && isSmallInteger(right))
    if (Expr folded = foldConstants(op, left->integer, right->integer, left->type)) return folded;
  if ((op == Op::Add && isZero(left)) || (op == Op::Multiply && (isOne(left) || isZero(right)))) return right;
  if ((op == Op::Add || op == Op::Subtract) && isZero(right)) return left;
  if ((op == Op::Multiply || op == Op::Divide) && (isOne(right) || isZero(left))) return left;
  return nullptr;
}

Op opposite(Op comparison) {
  switch (comparison) {
    case Op::Less: return Op::GreaterEqual;
    case Op::LessEqual: return Op::Greater;
    case Op::Greater: return Op::LessEqual;
    case Op::GreaterEqual: return Op::Less;
    case Op::Equal: return Op::NotEqual;
    default: return Op::Equal;
  }
}

// Null if the negation needs a `!`. An ordering of floats does, because of NaN.
Expr pushNegation(const Expr& condition) {
  if (isPlainInteger(condition)) return boolLiteral(isZero(condition));
  if (condition->is(Op::Not)) return condition->operands[0];
  if (!condition->is(ExprKind::Binary)) return nullptr;
  const Expr &left = condition->operands[0], &right = condition->operands[1];
  if (condition->is(Op::And) || condition->is(Op::Or))
    return binary(condition->is(Op::And) ? Op::Or : Op::And, unary(Op::Not, left), unary(Op::Not, right));
  const bool isEquality = condition->is(Op::Equal) || condition->is(Op::NotEqual);
  return isEquality || !left->type->isFloat() ? binary(opposite(condition->op), left, right) : nullptr;
}

Expr withoutWidening(const Expr& expr) {
  const bool isWidened = expr->is(ExprKind::Cast) && widens(expr->operands[0]->type, expr->type);
  return isWidened ? withoutWidening(expr->operands[0]) : expr;
}

}  // namespace

bool isComparison(Op op) { return op >= Op::Less && op <= Op::NotEqual; }

const char* symbolOf(Op op) { return kSymbols.at(static_cast<std::size_t>(op)); }

Op binaryOpFor(const std::string& symbol) {
  for (auto i = static_cast<std::size_t>(Op::Add); i < kSymbols.size(); ++i)
    if (symbol == kSymbols.at(i)) return static_cast<Op>(i);
  return Op::None;
}

Expr literal(double value, const TypePtr& type) {
  if (type->isBool()) return boolLiteral(value != 0);
  if (type->isHandle()) return make({.type = type});
  if (!type->isFloat()) return integerLiteral(static_cast<std::int64_t>(value), type);
  return make({.type = type, .real = type->bytes == sizeof(float) ? static_cast<float>(value) : value});
}

Expr integerLiteral(std::int64_t value, const TypePtr& type) {
  const auto bits = static_cast<unsigned>(type->bytes * 8);
  const std::uint64_t kept = static_cast<std::uint64_t>(value) & llvm::maskTrailingOnes<std::uint64_t>(bits);
  return make({.type = type, .integer = type->isSigned ? llvm::SignExtend64(kept, bits) : static_cast<int64_t>(kept)});
}

Expr boolLiteral(bool value) { return make({.type = boolType(), .integer = value ? 1 : 0}); }

Expr named(const Expr& constant, std::string spelling, bool isTemplateParameter) {
  Expression copy = *constant;
  copy.isTemplateParameter = isTemplateParameter;
  copy.spelling = std::move(spelling);
  return make(std::move(copy));
}

Expr verbatim(std::string text, TypePtr type) {
  return refTo(makeExternal(std::make_shared<const Root>(Root{std::move(text), std::move(type)}), Storage::Builtin));
}

Expr refTo(const Var& var, std::vector<Expr> indices) {
  TypePtr type = var->type;
  for (Expr& index : indices) {
    index = withoutWidening(index);
    if (isSmallInteger(index)) index = integerLiteral(index->integer);
    type = type->element;
  }
  return make({.kind = ExprKind::Ref, .type = type, .operands = std::move(indices), .var = var});
}

Expr unary(Op op, const Expr& operand) {
  if (op == Op::Not)
    if (Expr pushed = pushNegation(operand)) return pushed;
  if (op == Op::Negate && plainValue(operand))
    return operand->type->isFloat() ? literal(-operand->real, operand->type)
                                    : integerLiteral(-operand->integer, operand->type);
  const TypePtr type = op == Op::Address ? pointerTo(operand->type) : operand->type;
  return make({.kind = ExprKind::Unary, .type = type, .operands = {operand}, .op = op});
}

Expr binary(Op op, const Expr& left, const Expr& right) {
  if (!left->type->isFloat())
    if (Expr folded = foldIntegers(op, left, right)) return folded;
  if (op == Op::NotEqual && left->is(ExprKind::Literal) && right->is(ExprKind::Literal) && left->type->isFloat())
    return boolLiteral(left->real != right->real);
  const TypePtr& type = isComparison(op) ? boolType() : left->type;
  return make({.kind = ExprKind::Binary, .type = type, .operands = {left, right}, .op = op});
}

Expr select(const Expr& condition, const Expr& then, const Expr& otherwise) {
  if (plainValue(condition)) return isOne(condition) ? then : otherwise;
  return make({.kind = ExprKind::Select, .type = then->type, .operands = {condition, then, otherwise}});
}

Expr cast(const Expr& operand, const TypePtr& type) {
  if (sameType(operand->type, type)) return operand;
  if (isPlainInteger(operand) && type->isInteger() && !type->isEnum) return integerLiteral(operand->integer, type);
  if (const auto value = plainValue(operand); value && !type->isInteger()) return literal(*value, type);
  if (type->isBool()) return binary(Op::NotEqual, operand, literal(0, operand->type));
  if (const Expr narrow = withoutWidening(operand); narrow != operand) return cast(narrow, type);
  return make({.kind = ExprKind::Cast, .type = type, .operands = {operand}});
}

Expr call(CalleePtr callee, std::vector<Expr> arguments, TypePtr type) {
  return make(
      {.kind = ExprKind::Call, .type = std::move(type), .operands = std::move(arguments), .callee = std::move(callee)});
}

Expr call(std::string name, std::vector<Expr> arguments, TypePtr type, bool hasEffects) {
  auto callee = std::make_shared<const Callee>(Callee{.name = std::move(name), .hasEffects = hasEffects});
  return call(std::move(callee), std::move(arguments), std::move(type));
}

Expr detach(const Expr& operand) {
  if (operand->is(ExprKind::Literal) || operand->is(ExprKind::Detach)) return operand;
  return make({.kind = ExprKind::Detach, .type = operand->type, .operands = {operand}});
}

Expr atomicOutcome(Op op, const Expr& target, const Expr& term) {
  return make(
      {.kind = ExprKind::Binary, .type = target->type, .operands = {target, term}, .op = op, .keepsShape = true});
}

Expr withOperands(const Expr& expr, std::vector<Expr> operands) {
  if (operands == expr->operands) return expr;
  if (expr->keepsShape) {
    Expression changed = *expr;
    changed.operands = std::move(operands);
    return make(std::move(changed));
  }
  switch (expr->kind) {
    case ExprKind::Ref: return refTo(expr->var, std::move(operands));
    case ExprKind::Unary: return unary(expr->op, operands[0]);
    case ExprKind::Binary: return binary(expr->op, operands[0], operands[1]);
    case ExprKind::Select: return select(operands[0], operands[1], operands[2]);
    case ExprKind::Cast: return cast(operands[0], expr->type);
    case ExprKind::Detach: return detach(operands[0]);
    default: return call(expr->callee, std::move(operands), expr->type);
  }
}

std::optional<double> plainValue(const Expr& expr) {
  if (!expr->is(ExprKind::Literal) || !expr->spelling.empty()) return std::nullopt;
  if (expr->type->isFloat()) return expr->real;
  return expr->type->isSigned ? static_cast<double>(expr->integer)
                              : static_cast<double>(static_cast<std::uint64_t>(expr->integer));
}

std::optional<std::int64_t> constantOf(const Expr& expr) {
  if (expr->is(ExprKind::Literal) && !expr->type->isFloat()) return expr->integer;
  if (expr->var || expr->operands.empty()) return std::nullopt;
  std::vector<Expr> operands;
  for (const Expr& operand : expr->operands) {
    const std::optional<std::int64_t> value = constantOf(operand);
    if (!value) return std::nullopt;
    operands.push_back(integerLiteral(*value, operand->type));
  }
  const Expr folded = withOperands(expr, std::move(operands));
  return folded->is(ExprKind::Literal) ? constantOf(folded) : std::nullopt;
}

bool isLazy(const Expr& expr) { return expr->is(ExprKind::Select) || expr->is(Op::And) || expr->is(Op::Or); }

bool isZero(const Expr& expr) { return plainValue(expr) == 0.0; }

bool isOne(const Expr& expr) { return plainValue(expr) == 1.0; }

bool isVariable(const Expr& expr) { return expr->is(ExprKind::Ref) && expr->operands.empty(); }

bool equal(const Expr& a, const Expr& b) {
  if (a == b) return true;
  return a->shapeHash == b->shapeHash && a->kind == b->kind && a->op == b->op && a->var == b->var &&
         a->isTemplateParameter == b->isTemplateParameter && a->integer == b->integer &&
         std::bit_cast<std::uint64_t>(a->real) == std::bit_cast<std::uint64_t>(b->real) && sameType(a->type, b->type) &&
         (!a->callee || a->callee->name == b->callee->name) && equal(a->operands, b->operands);
}

bool equal(const std::vector<Expr>& a, const std::vector<Expr>& b) {
  return std::ranges::equal(a, b, [](const Expr& x, const Expr& y) { return equal(x, y); });
}

unsigned sizeOf(const Expr& expr) {
  unsigned size = expr->is(ExprKind::Cast) ? 0 : 1;
  for (const Expr& operand : expr->operands) size += sizeOf(operand);
  return size;
}

std::string elementName(const Expr& element) {
  std::string name = element->var->name;
  for (const Expr& index : element->operands) {
    if (isPlainInteger(index) && index->integer >= 0) {
      name += "_" + std::to_string(index->integer);
    } else if (isVariable(index) && index->var->isLocal()) {
      name += "_" + index->var->name;
    } else {
      return element->var->name + "_here";
    }
  }
  return name;
}

bool widens(const TypePtr& from, const TypePtr& to) {
  if (from->kind != to->kind || !from->isScalar() || from->isEnum || to->isEnum) return false;
  return from->isSigned == to->isSigned ? from->bytes <= to->bytes : to->isSigned && from->bytes < to->bytes;
}

}  // namespace adgen
