// The input is what follows "#pragma adgen". It is read as a flag too.
#include <llvm/ADT/StringExtras.h>

#include "frontend/directive.h"
#include "outcome.h"

namespace adgen {
namespace {

std::size_t lengthOfToken(llvm::StringRef text) {
  for (const llvm::StringRef symbol : {">>>", ">>", "::"})
    if (text.starts_with(symbol)) return symbol.size();
  return std::max<std::size_t>(1, text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; }).size());
}

// Near enough to Clang's lexer to make every kind of token.
Tokens tokensOf(const std::shared_ptr<const SourceFile>& file) {
  Tokens tokens;
  for (llvm::StringRef rest = llvm::StringRef(file->text).ltrim(); !rest.empty();) {
    const auto kind = llvm::isDigit(rest.front())   ? Token::Kind::Literal
                      : llvm::isAlpha(rest.front()) ? Token::Kind::Word
                                                    : Token::Kind::Symbol;
    const std::size_t length = lengthOfToken(rest);
    const auto column = static_cast<unsigned>(rest.data() - file->text.data() + 1);
    tokens.push_back({kind, rest.take_front(length).str(), {file, 1, column}, /*followsSpace=*/true});
    rest = rest.drop_front(length).ltrim();
  }
  return tokens;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto file = std::make_shared<const SourceFile>(SourceFile{"fuzzed.cu", {data, size}});
  const Tokens tokens = tokensOf(file);
  for (const bool isFlag : {false, true}) expectResultOrRefusal([&] { parseDirective(tokens, {file, 1, 1}, isFlag); });
  return 0;
}

}  // namespace adgen
