#include "frontend/clang/same_outcome.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace adgen {

std::string sameOutcome(llvm::StringRef before, llvm::StringRef after, int value) {
  static const llvm::Regex kStartsOperand(R"((if|&&|\|\||\()$)");
  static const llvm::Regex kComparison(R"(^ *(([<>]=?|[=!]=) *([0-9]+) *\)*)? *($|&&|\|\||/[/*]|[{?;]))");
  llvm::SmallVector<llvm::StringRef> parts;
  const llvm::StringRef line = after.split('\n').first;
  std::string rest = (line.rtrim().ends_with("\\") ? after.take_front(line.size() + 80) : line).str();
  std::ranges::replace_if(rest, [](char c) { return llvm::isSpace(c) || c == '\\'; }, ' ');
  if (!kStartsOperand.match(before.rtrim(" \t\r\n\\").take_back(2)) || !kComparison.match(rest, &parts))
    return " == " + std::to_string(value);
  int bound = 0;
  const llvm::StringRef relation = llvm::to_integer(parts[3], bound) ? parts[2] : "!=";
  const char* holds = relation == "==" || relation == "!="  ? (value == bound ? " == " : " != ")
                      : relation == "<" || relation == ">=" ? (value < bound ? " < " : " >= ")
                                                            : (value > bound ? " > " : " <= ");
  return holds + std::to_string(bound);
}

}  // namespace adgen
