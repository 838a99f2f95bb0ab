#include "executor/ptx_syntax.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace adgen::executor::ptx {
namespace {

using llvm::StringRef;

constexpr const char* kSpaces = " \t\r\n";

std::optional<Type> typeNamed(StringRef name) {
  if (name == "pred") return kPredicate;
  Type type{.lanes = name.consume_back("x2") ? 2U : 1U};
  if (name.consume_front("bf"))
    type.kind = Type::Kind::BFloat;
  else if (name.consume_front("f"))
    type.kind = Type::Kind::Float;
  else if (name.consume_front("s"))
    type.kind = Type::Kind::Signed;
  else if (!name.consume_front("u") && !name.consume_front("b"))
    return std::nullopt;
  if (!llvm::to_integer(name, type.bits, 10) || !llvm::is_contained({8U, 16U, 32U, 64U}, type.bits))
    return std::nullopt;
  if (type.lanes == 2 && !(type.isReal() && type.bits == 16)) return std::nullopt;
  return type;
}

// Approximations are computed in full, and one thread runs at a time.
bool changesNoResult(StringRef modifier) {
  static constexpr std::array kModifiers = {"rn",   "approx",   "full", "ftz", "noftz", "global", "nc",
                                            "ca",   "cg",       "cs",   "lu",  "cv",    "wb",     "wt",
                                            "weak", "volatile", "cta",  "gpu", "sys"};
  return llvm::is_contained(kModifiers, modifier) || modifier.starts_with("L1::") || modifier.starts_with("L2::");
}

llvm::SmallVector<StringRef> splitAtCommas(StringRef text) {
  llvm::SmallVector<StringRef> items;
  while (!(text = text.ltrim()).empty()) {
    const std::size_t comma = text.find(',', text.starts_with("{") ? text.find('}') : 0);
    items.push_back(text.take_front(comma).rtrim());
    text = text.substr(comma).substr(1);
  }
  return items;
}

StringRef takeWord(StringRef& text) {
  const StringRef word = text.take_front(text.find_first_of(" \t\r\n{[$"));
  text = text.drop_front(word.size()).ltrim(kSpaces);
  return word;
}

Instruction parseInstruction(StringRef text) {
  Instruction instruction{.text = text};
  if (text.consume_front("@")) {
    std::tie(instruction.guard, text) = llvm::getToken(text);
    text = text.ltrim();
  }
  llvm::SmallVector<StringRef> words;
  do {
    takeWord(text).split(words, '.', -1, /*KeepEmpty=*/false);
  } while (text.starts_with("."));
  if (words.empty()) return instruction;
  instruction.name = words.front();
  for (const StringRef word : llvm::drop_begin(words)) {
    if (const std::optional<Type> type = typeNamed(word))
      instruction.types.push_back(*type);
    else if (!changesNoResult(word))
      instruction.modifiers.push_back(word);
  }
  instruction.operands = splitAtCommas(text);
  return instruction;
}

}  // namespace

bool Instruction::take(StringRef modifier) {
  const bool isThere = llvm::is_contained(modifiers, modifier);
  llvm::erase(modifiers, modifier);
  return isThere;
}

Type Instruction::type(unsigned position) const {
  if (position >= types.size()) throw Unsupported();
  return types[position];
}

StringRef Instruction::operand(unsigned position) const {
  if (position >= operands.size()) throw Unsupported();
  return operands[position];
}

std::vector<Instruction> parse(StringRef text) {
  std::vector<Instruction> instructions;
  while (!(text = text.ltrim(" \t\r\n;")).empty()) {
    if (text.starts_with("//")) {
      text = text.split('\n').second;
    } else if (text.starts_with("/*")) {
      text = text.split("*/").second;
    } else if (text.starts_with("{") || text.starts_with("}")) {
      instructions.push_back({.text = text.take_front(), .name = text.take_front()});
      text = text.drop_front();
    } else {
      instructions.push_back(parseInstruction(text.split(';').first.rtrim()));
      text = text.split(';').second;
    }
  }
  return instructions;
}

llvm::SmallVector<StringRef> elementsOf(StringRef operand) {
  if (operand.consume_front("{")) operand.consume_back("}");
  return splitAtCommas(operand);
}

}  // namespace adgen::executor::ptx
