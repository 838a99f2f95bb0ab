#include "frontend/clang/source_map.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace adgen {
namespace {

constexpr std::size_t kLongestQuotation = 80;

// A backslash could continue the comment onto the next line, and other bytes depend on the file's encoding.
std::string commentSafe(const std::string& text) {
  std::string safe;
  for (const char c : text)
    if (llvm::isPrint(c) && c != '\\') safe += c;
  return safe.size() > kLongestQuotation
             ? safe.substr(0, safe.rfind(' ', kLongestQuotation - 4)).substr(0, kLongestQuotation) + " ..."
             : safe;
}

}  // namespace

Location SourceMap::locate(clang::SourceLocation location) {
  if (location.isInvalid()) return {};
  location = sources_.getFileLoc(location);
  const clang::FileID id = sources_.getFileID(location);
  if (const auto clause = attributed_.find(id); clause != attributed_.end()) return clause->second;
  auto& file = files_[id];
  if (!file) {
    llvm::StringRef path = sources_.getBufferName(location);
    if (id != sources_.getMainFileID()) path.consume_front("./");
    file = std::make_shared<const SourceFile>(
        SourceFile{path == kFlagsPath ? "<command line>" : path.str(), sources_.getBufferData(id).str()});
  }
  return {file, sources_.getSpellingLineNumber(location), sources_.getSpellingColumnNumber(location)};
}

bool SourceMap::isUserCode(clang::SourceLocation location) const {
  return location.isValid() && !sources_.isInSystemHeader(sources_.getExpansionLoc(location));
}

bool SourceMap::isBefore(clang::SourceLocation a, clang::SourceLocation b) const {
  return a.isValid() && b.isValid() && sources_.isBeforeInTranslationUnit(a, b);
}

OriginPtr SourceMap::origin(clang::SourceRange range, bool addSemicolon) {
  const clang::CharSourceRange written = sources_.getExpansionRange(range);
  const auto [file, first] = sources_.getDecomposedLoc(written.getBegin());
  const llvm::StringRef buffer = sources_.getBufferData(file);
  clang::Lexer lexer(sources_.getLocForStartOfFile(file), language_, buffer.begin(), buffer.begin() + first,
                     buffer.end());
  std::string text;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token);
       token.isNot(clang::tok::eof) && token.getLocation() <= written.getEnd() && text.size() <= kLongestQuotation;
       lexer.LexFromRawLexer(token)) {
    if (!text.empty() && (token.hasLeadingSpace() || token.isAtStartOfLine())) text += ' ';
    text += clang::Lexer::getSpelling(token, sources_, language_);
  }
  if (addSemicolon && !text.ends_with(';')) text += ';';
  return std::make_shared<const Origin>(Origin{locate(written.getBegin()), commentSafe(text)});
}

}  // namespace adgen
