#include "emit/print_expr.h"

#include <llvm/ADT/StringExtras.h>

#include <array>
#include <charconv>
#include <cmath>
#include "tree/bits.h"

namespace adgen {
namespace {

// clang-format off
enum Precedence : std::uint8_t {
  kSelect = 1, kOr, kAnd, kBitOr, kBitXor, kBitAnd, kEquality, kOrder, kShift, kSum, kProduct, kUnary, kPrimary
};
// clang-format on

bool isFloatProduct(const Expr& expr) {
  return expr->type->isFloat() && (expr->is(Op::Multiply) || expr->is(Op::Divide));
}

int precedenceOf(const Expr& expr) {
  if (expr->is(ExprKind::Select)) return kSelect;
  if (expr->is(ExprKind::Detach)) return precedenceOf(expr->operands[0]);
  if (expr->is(Op::Negate) && isFloatProduct(expr->operands[0])) return kProduct;
  if (expr->is(ExprKind::Unary) || (plainValue(expr) && std::signbit(*plainValue(expr)))) return kUnary;
  switch (expr->op) {
    case Op::Or: return kOr;
    case Op::And: return kAnd;
    case Op::BitOr: return kBitOr;
    case Op::BitXor: return kBitXor;
    case Op::BitAnd: return kBitAnd;
    case Op::Equal:
    case Op::NotEqual: return kEquality;
    case Op::ShiftLeft:
    case Op::ShiftRight: return kShift;
    case Op::Add:
    case Op::Subtract: return kSum;
    case Op::None: return kPrimary;
    default: return isComparison(expr->op) ? kOrder : kProduct;
  }
}

std::string printCast(const TypePtr& type, const std::string& operand) {
  const bool isOneWord = type->name.find(' ') == std::string::npos && !type->isEnum;
  return (isOneWord ? type->name : "static_cast<" + type->name + ">") + "(" + operand + ")";
}

std::string printFloat(double value, const TypePtr& type) {
  const bool isSingle = type->bytes == sizeof(float);
  if (!std::isfinite(value)) {
    const std::string name = std::isnan(value) ? "NAN" : "INFINITY";
    return (value < 0 ? "-" : "") + (isSingle ? name : printCast(type, name));
  }
  std::array<char, 40> digits{};
  char* const end = isSingle ? std::to_chars(digits.begin(), digits.end(), static_cast<float>(value)).ptr
                             : std::to_chars(digits.begin(), digits.end(), value).ptr;
  std::string text(digits.data(), end);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  if (const std::size_t padded = text.find("e-0"); padded != std::string::npos) text.erase(padded + 2, 1);
  return isSingle ? text + "f" : text;
}

std::string printLiteral(const Expr& expr) {
  const TypePtr& type = expr->type;
  if (!expr->spelling.empty()) return expr->spelling;
  if (type->isFloat()) return printFloat(expr->real, type);
  if (type->isHandle()) return type->isAddress() ? "nullptr" : type->name + "{}";
  if (type->isBool()) return expr->integer != 0 ? "true" : "false";
  static const std::map<std::string, std::string> kSuffixes = {{"int", ""},         {"unsigned", "u"},
                                                               {"long", "L"},       {"size_t", "UL"},
                                                               {"long long", "LL"}, {"unsigned long long", "ULL"}};
  const auto suffix = kSuffixes.find(type->name);
  // The least value of a signed type has no literal.
  if (suffix == kSuffixes.end() ||
      (type->isSigned && expr->integer == llvm::minIntN(static_cast<std::int64_t>(type->bytes) * 8)))
    return printCast(type, expr->integer == INT64_MIN ? "INT64_MIN" : std::to_string(expr->integer));
  return (type->isSigned ? std::to_string(expr->integer) : std::to_string(static_cast<std::uint64_t>(expr->integer))) +
         suffix->second;
}

// The operand without a conversion that C++ would apply beside a partner of its type.
Expr implicitly(const Expr& expr) {
  if (plainValue(expr) && expr->type->isInteger() && expr->integer >= 0 && expr->integer <= INT32_MAX &&
      !expr->type->isEnum)
    return integerLiteral(expr->integer);
  if (!expr->is(ExprKind::Cast)) return expr;
  const TypePtr &from = expr->operands[0]->type, &to = expr->type;
  if (from->isEnum || to->isEnum) return expr;
  const bool wins = to->isFloat() ? !from->isFloat() || from->bytes < to->bytes
                                  : !from->isFloat() && to->bytes >= intType()->bytes &&
                                        (from->bytes < to->bytes || (from->bytes == to->bytes && !to->isSigned));
  return wins ? expr->operands[0] : expr;
}

// Whether `target op= right` would convert its target to this operation's type too.
bool isTypeOfCompound(const Expr& operation, const TypePtr& target) {
  const TypePtr& type = operation->type;
  if (operation->is(Op::ShiftLeft) || operation->is(Op::ShiftRight))
    return target->bytes < type->bytes && sameType(type, intType());
  if (type->isFloat() != target->isFloat()) return type->isFloat();
  return type->bytes > target->bytes || (type->bytes == target->bytes && !type->isSigned);
}

}  // namespace

std::string ExprPrinter::print(const Expr& expr, int context) const {
  if (precedenceOf(expr) < context) return "(" + print(expr, 0) + ")";
  switch (expr->kind) {
    case ExprKind::Literal: return printLiteral(expr);
    case ExprKind::Ref:
      return expr->var->storedAs && expr->type->isFloat()
                 ? widenerOf(expr->var->storedAs) + "(" + printReference(expr) + ")"
                 : printReference(expr);
    case ExprKind::Unary:
      return expr->is(Op::Negate) ? printNegation(expr->operands[0])
                                  : symbolOf(expr->op) + print(expr->operands[0], kUnary);
    case ExprKind::Binary: return printBinary(expr);
    case ExprKind::Select:
      return print(expr->operands[0], kOr) + " ? " + print(expr->operands[1], kOr) + " : " +
             print(expr->operands[2], kSelect);
    case ExprKind::Cast: return printCast(expr->type, print(expr->operands[0]));
    case ExprKind::Call: return printCall(expr);
    default: return print(expr->operands[0], context);
  }
}

// -(a * b) is exactly -a * b.
std::string ExprPrinter::printNegation(const Expr& operand) const {
  if (!isFloatProduct(operand)) return "-" + print(operand, kPrimary);
  const Expr& left = operand->operands[0];
  return printNegation(left) + " " + symbolOf(operand->op) + " " + print(implicitly(operand->operands[1]), kUnary);
}

std::string ExprPrinter::printReference(const Expr& expr) const {
  std::string text = nameOf_(expr->var);
  llvm::StringRef path = expr->var->path;
  for (const Expr& index : expr->operands) {
    const auto [member, rest] = path.split("[]");
    if (!(expr->var->root && expr->var->root->isReference && &index == expr->operands.data()))
      text += member.str() + "[" + print(index) + "]";
    path = rest;
  }
  return text + path.split("[]").first.str();
}

std::string ExprPrinter::printBinary(const Expr& expr) const {
  Expr left = expr->operands[0], right = expr->operands[1];
  const int own = precedenceOf(expr);
  if (own != kShift) {  // one side must keep the type
    const bool typesTheSum =
        !isComparison(expr->op) && plainValue(right) && sameType(right->type, offsetType()) && implicitly(left) != left;
    const Expr plainRight = typesTheSum ? right : implicitly(right);
    if (sameType(plainRight->type, right->type)) left = implicitly(left);
    right = plainRight;
  }
  // Compilers warn about these mixtures, and readers misread them.
  const bool isBitwise = own == kShift || (own >= kBitOr && own <= kBitAnd);
  const auto context = [&](const Expr& operand, int needed) {
    if (isBitwise && !operand->is(expr->op)) return static_cast<int>(kUnary);
    return own == kOr && operand->is(Op::And) ? kAnd + 1 : isComparison(expr->op) ? kOrder + 1 : needed;
  };
  const bool isChain = (own == kAnd || own == kOr) && right->is(expr->op);
  return print(left, context(left, own)) + " " + symbolOf(expr->op) + " " +
         print(right, context(right, isChain ? own : own + 1));
}

std::string ExprPrinter::printCall(const Expr& expr) const {
  if (const std::vector<std::string>& form = expr->callee->form; !form.empty()) {
    std::string text = form.front();
    for (const auto& [operand, following] : llvm::zip(expr->operands, llvm::drop_begin(form))) {
      const bool holdsBits = expr->is(Meaning::Pack) || (expr->is(Meaning::Piece) && &operand == expr->operands.data());
      const TypePtr type = !holdsBits                ? operand->type
                           : expr->is(Meaning::Pack) ? expr->callee->piece
                                                     : expr->callee->whole;
      if (!type->isNarrow())
        text += print(operand);
      else
        text += operand->var && operand->var->storedAs == type
                    ? printReference(operand)
                    : "adgen::narrow_bits<" + type->name + ">(" + print(operand) + ")";
      text += following;
    }
    return text;
  }
  // The user's and CUDA's functions may be overloaded, but the support functions take integers as long long.
  const bool isSupport = expr->callee->name.starts_with("adgen::");
  std::vector<std::string> arguments;
  for (const Expr& operand : expr->operands)
    arguments.push_back(print(isSupport && operand->type->isInteger() ? implicitly(operand) : operand));
  return expr->callee->name + "(" + llvm::join(arguments, ", ") + ")";
}

std::string ExprPrinter::printConverted(const Expr& expr) const {
  if (expr->is(ExprKind::Detach)) return printConverted(expr->operands[0]);
  const Expr inner = expr->is(ExprKind::Cast) ? expr->operands[0] : nullptr;
  const bool isResized =
      inner && inner->type->isInteger() && expr->type->isInteger() && !inner->type->isEnum && !expr->type->isEnum;
  return print(isResized ? inner : implicitly(expr));
}

std::string ExprPrinter::printStored(const Expr& target, const Expr& value) const {
  const TypePtr& narrow = target->var->storedAs;
  if (!narrow) return print(value);
  if (value->var && value->var->storedAs == narrow) return printReference(value);
  const bool isRounded = value->is(Meaning::Round) && equal(value, roundedTo(narrow, value->operands[0]));
  return narrowerOf(narrow) + "(" + print(isRounded ? value->operands[0] : value) + ")";
}

std::string ExprPrinter::printAssignment(const Expr& target, const Expr& value) const {
  if (value->is(ExprKind::Detach)) return printAssignment(target, value->operands[0]);
  if (target->var->storedAs) return printReference(target) + " = " + printStored(target, value);
  const Expr operation = value->is(ExprKind::Cast) ? value->operands[0] : value;
  const bool isCompound =
      operation->is(ExprKind::Binary) && !operation->type->isBool() && !target->type->isEnum &&
      (operation == value || isTypeOfCompound(operation, target->type)) &&
      equal(operation == value ? operation->operands[0] : implicitly(operation->operands[0]), target);
  if (!isCompound) return print(target) + " = " + printConverted(value);
  const Expr& rest = operation->operands[1];
  if (target->type->isInteger() && isOne(rest) && (operation->is(Op::Add) || operation->is(Op::Subtract)))
    return (operation->is(Op::Add) ? "++" : "--") + print(target);
  return print(target) + " " + symbolOf(operation->op) + "= " + print(operation == value ? implicitly(rest) : rest);
}

}  // namespace adgen
