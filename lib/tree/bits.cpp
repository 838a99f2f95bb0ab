#include "tree/bits.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace adgen {
namespace {

// The text that gives a result the type that it has in the tree. Bits that look like a NaN must survive as a float.
std::pair<std::string, std::string> widening(const TypePtr& type) {
  if (type->isEnum) return {"static_cast<" + arithmeticType(type)->name + ">(", ")"};
  return type->isNarrow() ? std::pair<std::string, std::string>("adgen::widen_bits(", ")")
                          : std::pair<std::string, std::string>();
}

std::string packerOf(const TypePtr& whole, const TypePtr& piece) {
  const std::string pair = piece->name + " as " + whole->name;
  if (pair == "int as float" || pair == "float as int") return "__" + piece->name + "_as_" + whole->name;
  if (pair == "unsigned as float") return "__uint_as_float";
  return pair == "float as unsigned" ? "__float_as_uint" : "adgen::pack<" + whole->name + ">";
}

Expr bitsCall(Callee callee, std::vector<Expr> operands, const Location& at) {
  const bool packs = callee.meaning == Meaning::Pack;
  const TypePtr from = packs ? callee.piece : callee.whole, to = packs ? callee.whole : callee.piece;
  const std::string narrow = from->isEnum ? "static_cast<" + from->name + ">(" : "", narrowed = from->isEnum ? ")" : "";
  const auto [widen, widened] = widening(to);
  callee.form.assign(operands.size() + 1, narrowed + ", " + (packs ? narrow : ""));
  callee.form.front() = widen + (packs ? packerOf(to, from) : "adgen::piece<" + to->name + ">") + "(" + narrow;
  callee.form.back() = (packs ? narrowed : "") + ")" + widened;
  callee.name = llvm::join(callee.form, "");
  callee.unknown = {
      at, "the gradient passes through the bits of " + quote(from->name) + " seen as " + quote(to->name),
      "compute the value with floating-point operations, or do this in a function and supply its adjoint with '#pragma "
      "adgen adjoint'"};
  return call(std::make_shared<const Callee>(std::move(callee)), std::move(operands), arithmeticType(to));
}

bool isAllZeroBits(const Expr& value) { return isZero(value) && !std::signbit(value->real); }

bool areAlike(const TypePtr& a, const TypePtr& b) {
  return sameType(a, b) || (a->isInteger() && b->isInteger() && a->bytes == b->bytes);
}

// What stands under conversions that change no bit.
Expr underlying(const Expr& value) {
  const bool keepsBits = value->is(ExprKind::Cast) && areAlike(value->type, value->operands[0]->type);
  return keepsBits ? underlying(value->operands[0]) : value;
}

// A bfloat16 is the upper half of a float, so code widens one with a shift or a mask. That bfloat16, else null.
Expr upperBfloatOf(const Expr& word) {
  if (!word->is(ExprKind::Binary)) return nullptr;
  Expr source = word->operands[0];
  while (source->is(ExprKind::Cast) && source->operands[0]->type->isInteger() &&
         source->type->bytes >= source->operands[0]->type->bytes)
    source = source->operands[0];
  if (!source->is(Meaning::Pack) || source->callee->piece != bfloatType()) return nullptr;
  const auto other = static_cast<std::uint32_t>(constantOf(word->operands[1]).value_or(0));
  if (word->is(Op::ShiftLeft) && other == 16) return source->operands.front();
  return word->is(Op::BitAnd) && other == 0xffff0000 && source->operands.size() == 2 ? source->operands.back()
                                                                                     : nullptr;
}

// The value that these are all the pieces of, in order. Else null.
Expr reassembled(const TypePtr& whole, const TypePtr& each, const std::vector<Expr>& pieces) {
  const auto isInPlace = [&](const auto& entry) {
    const Expr& piece = entry.value();
    return piece->is(Meaning::Piece) && areAlike(piece->callee->whole, whole) && areAlike(piece->callee->piece, each) &&
           equal(piece->operands[0], pieces.front()->operands[0]) &&
           constantOf(piece->operands[1]) == static_cast<std::int64_t>(entry.index());
  };
  return llvm::all_of(llvm::enumerate(pieces), isInPlace) ? pieces.front()->operands[0] : nullptr;
}

}  // namespace

Expr packBits(const TypePtr& whole, const TypePtr& piece, std::vector<Expr> pieces, const Location& at) {
  const TypePtr type = arithmeticType(whole);
  if (areAlike(whole, piece)) return cast(pieces.front(), type);
  if (llvm::all_of(pieces, isAllZeroBits)) return literal(0, type);
  if (const Expr original = reassembled(whole, piece, pieces)) return cast(original, type);
  if (const Expr only = pieces.size() == 1 ? underlying(pieces.front()) : nullptr) {
    // A narrow float that was widened on the way has other bits.
    if (only->is(Meaning::Pack) && areAlike(only->callee->whole, piece))
      return packBits(whole, only->callee->piece, only->operands, at);
    if (only->is(Meaning::Piece) && areAlike(only->callee->piece, piece))
      return pieceOf(whole, only->callee->whole, only->operands[0], only->operands[1], at);
    if (const Expr upper = whole == floatType() ? upperBfloatOf(only) : nullptr) return upper;
    if (only->is(ExprKind::Select) && whole->isFloat())
      return select(only->operands[0], packBits(whole, piece, {cast(only->operands[1], pieces.front()->type)}, at),
                    packBits(whole, piece, {cast(only->operands[2], pieces.front()->type)}, at));
  }
  return bitsCall({.meaning = Meaning::Pack, .whole = whole, .piece = piece}, std::move(pieces), at);
}

Expr pieceOf(const TypePtr& piece, const TypePtr& whole, const Expr& value, const Expr& position, const Location& at) {
  if (piece->bytes == whole->bytes) return packBits(piece, whole, {value}, at);
  if (isAllZeroBits(value)) return literal(0, arithmeticType(piece));
  const Expr source = underlying(value);
  if (source->is(ExprKind::Select) && piece->isFloat())
    return select(source->operands[0], pieceOf(piece, whole, cast(source->operands[1], value->type), position, at),
                  pieceOf(piece, whole, cast(source->operands[2], value->type), position, at));
  if (!source->is(Meaning::Pack) || !areAlike(source->callee->whole, whole) ||
      source->callee->piece->bytes != piece->bytes)
    return bitsCall({.meaning = Meaning::Piece, .whole = whole, .piece = piece}, {value, position}, at);
  Expr chosen = source->operands.back();
  for (std::int64_t i = std::ssize(source->operands) - 2; i >= 0; --i)
    chosen = select(binary(Op::Equal, position, integerLiteral(i, position->type)), source->operands[i], chosen);
  return packBits(piece, source->callee->piece, {chosen}, at);
}

Expr refolded(const Expr& node) {
  if (!node->is(Meaning::Pack) && !node->is(Meaning::Piece)) return node;
  const Callee& callee = *node->callee;
  const Location& at = callee.unknown.value().location;
  return node->is(Meaning::Pack) ? packBits(callee.whole, callee.piece, node->operands, at)
                                 : pieceOf(callee.piece, callee.whole, node->operands[0], node->operands[1], at);
}

Expr roundedTo(const TypePtr& narrow, const Expr& value, const std::string& direction) {
  if (const std::optional<double> known = plainValue(value); known && direction.empty()) {
    llvm::APFloat number(*known);
    bool losesBits = false;
    number.convert(narrow == halfType() ? llvm::APFloat::IEEEhalf() : llvm::APFloat::BFloat(),
                   llvm::APFloat::rmNearestTiesToEven, &losesBits);
    return literal(number.convertToDouble(), floatType());
  }
  const bool isRounded =
      value->var ? value->var->storedAs == narrow : value->is(Meaning::Round) && value->callee->whole == narrow;
  if (isRounded) return value;
  Callee callee{.name = "rounded_to" + narrow->name.substr(1) + direction,
                .form = {widenerOf(narrow) + "(" + narrowerOf(narrow) + direction + "(", "))"},
                .meaning = Meaning::Round,
                .whole = narrow,
                .arguments = {makeLocal("value", floatType())},
                .result = makeLocal("result", floatType()),
                .partials = {literal(1, floatType())}};
  return call(std::make_shared<const Callee>(std::move(callee)), {cast(value, floatType())}, floatType());
}

}  // namespace adgen
