#include "frontend/clang/source_text.h"

#include <clang/Lex/Lexer.h>

namespace adgen {
namespace {

namespace tok = clang::tok;

constexpr const char* kBlanks = " \t\r";

unsigned startOfLine(llvm::StringRef buffer, unsigned offset) { return buffer.take_front(offset).rfind('\n') + 1; }

unsigned endOfLine(llvm::StringRef buffer, unsigned offset) {
  return std::min(buffer.find('\n', offset), buffer.size() - 1) + 1;
}

// One that can be moved by itself: it neither ends a block comment nor runs on into the next line.
bool isLineComment(llvm::StringRef line) {
  line = line.trim();
  return line.starts_with("//") && !line.contains("*/") && !line.ends_with("\\");
}

// The last word outside brackets before the parameters, the initialiser, the bases or the body.
std::string declaredName(llvm::ArrayRef<RawToken> head) {
  std::string name;
  int depth = 0;
  for (const auto [position, token] : llvm::enumerate(head)) {
    const bool opensAttribute =
        (token.kind == tok::l_paren && position > 0 && head[position - 1].text.starts_with("__")) ||
        (token.kind == tok::l_square && position + 1 < head.size() && head[position + 1].kind == tok::l_square);
    const bool opens = token.kind == tok::l_paren || token.kind == tok::l_square;
    if (token.kind == tok::less || opensAttribute || (opens && depth > 0)) {
      ++depth;
    } else if (depth > 0) {
      depth -= llvm::is_contained({tok::greater, tok::r_paren, tok::r_square}, token.kind);
      if (token.kind == tok::greatergreater) depth = std::max(depth - 2, 0);
    } else if (token.text == "operator" && position + 1 < head.size()) {
      return "operator" + head[position + 1].text.str();
    } else if (token.isWord()) {
      name = token.text;
    } else if (opens || token.kind == tok::equal || token.kind == tok::colon) {
      break;
    }
  }
  return name;
}

bool opensScope(llvm::ArrayRef<RawToken> head) {
  return llvm::any_of(head.take_front(2), [](const RawToken& token) { return token.text == "namespace"; }) ||
         (head.size() == 2 && head.front().text == "extern");
}

}  // namespace

std::vector<Span> without(Span whole, std::vector<Span> holes) {
  std::ranges::sort(holes, {}, &Span::begin);
  std::vector<Span> parts;
  for (const Span& hole : holes) {
    if (!hole.overlaps(whole)) continue;
    if (whole.begin < hole.begin) parts.push_back({whole.file, whole.begin, hole.begin});
    whole.begin = std::max(whole.begin, hole.end);
  }
  if (whole.begin < whole.end) parts.push_back(whole);
  return parts;
}

Span SourceText::at(clang::SourceLocation location) const {
  const auto [file, offset] = sources_.getDecomposedExpansionLoc(location);
  return {file, offset, offset + 1};
}

Span SourceText::of(clang::SourceRange range) const {
  const clang::CharSourceRange written = sources_.getExpansionRange(range);
  Span span = at(written.getBegin());
  if (const Span last = at(written.getEnd()); last.file == span.file && last.begin >= span.begin)
    span.end = last.begin + clang::Lexer::MeasureTokenLength(written.getEnd(), sources_, language_);
  return span;
}

Span SourceText::whole(clang::FileID file) const {
  return {file, 0, static_cast<unsigned>(sources_.getBufferData(file).size())};
}

Span SourceText::directiveAt(clang::SourceLocation location) const {
  Span span = at(location);
  const llvm::StringRef buffer = sources_.getBufferData(span.file);
  clang::Lexer lexer(sources_.getLocForStartOfFile(span.file), language_, buffer.begin(), buffer.begin() + span.begin,
                     buffer.end());
  lexer.setParsingPreprocessorDirective(true);
  clang::Token token{};
  do lexer.LexFromRawLexer(token);
  while (!token.isOneOf(tok::eod, tok::eof));
  span.begin = buffer.take_front(buffer.rfind('#', span.end)).rtrim(kBlanks).size();
  span.end = endOfLine(buffer, at(token.getLocation()).begin);
  return span;
}

Span SourceText::withComments(Span span) const {
  const llvm::StringRef buffer = sources_.getBufferData(span.file);
  const unsigned first = startOfLine(buffer, span.begin), last = endOfLine(buffer, span.end);
  const llvm::StringRef after = buffer.slice(span.end, last).trim();
  if (!buffer.slice(first, span.begin).trim().empty() || (!after.empty() && !isLineComment(after))) return span;
  span = {span.file, first, last};
  while (span.begin > 0 && isLineComment(buffer.slice(startOfLine(buffer, span.begin - 1), span.begin)))
    span.begin = startOfLine(buffer, span.begin - 1);
  return span;
}

void SourceText::forEachToken(const Span& span, llvm::function_ref<bool(const RawToken&)> visit) const {
  const llvm::StringRef buffer = sources_.getBufferData(span.file);
  const clang::SourceLocation origin = sources_.getLocForStartOfFile(span.file);
  clang::Lexer lexer(origin, language_, buffer.begin(), buffer.begin() + span.begin, buffer.end());
  bool inDirective = false;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    const unsigned begin = token.getLocation().getRawEncoding() - origin.getRawEncoding();
    const unsigned end = begin + token.getLength();
    if (token.isAtStartOfLine()) inDirective = token.is(tok::hash);
    if (begin >= span.end || !visit({token.getKind(), buffer.slice(begin, end), {span.file, begin, end}, inDirective}))
      return;
  }
}

std::vector<RawToken> SourceText::tokens(const Span& span) const {
  std::vector<RawToken> all;
  forEachToken(span, [&](const RawToken& token) {
    all.push_back(token);
    return true;
  });
  return all;
}

std::vector<ApparentDeclaration> SourceText::apparentDeclarations(const Span& span) const {
  std::vector<ApparentDeclaration> found;
  std::vector<RawToken> head;
  int depth = 0;
  for (const RawToken& token : tokens(span)) {
    if (token.inDirective) continue;
    if (token.kind == tok::l_brace && depth == 0 && opensScope(head)) {
      head.clear();
    } else if (token.kind == tok::l_brace) {
      ++depth;
    } else if (token.kind == tok::r_brace && depth > 1) {
      --depth;
    } else if (token.kind == tok::r_brace || (token.kind == tok::semi && depth == 0)) {
      if (!head.empty())
        found.push_back({declaredName(head),
                         {span.file, head.front().span.begin, token.span.end},
                         head.size() > 1 && head[0].text == "using" && head[1].text == "namespace"});
      head.clear();
      depth = 0;
    } else if (depth == 0) {
      head.push_back(token);
    }
  }
  return found;
}

}  // namespace adgen
