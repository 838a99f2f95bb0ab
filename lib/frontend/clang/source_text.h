// The text of the parsed files, as it was written: before macros and conditionals.
#pragma once

#include <clang/Basic/LangOptions.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Basic/TokenKinds.h>

#include <string>
#include <vector>

namespace adgen {

// Bytes of one inclusion of a file.
struct Span {
  clang::FileID file;
  unsigned begin = 0, end = 0;

  bool contains(const Span& other) const { return file == other.file && begin <= other.begin && other.end <= end; }
  bool overlaps(const Span& other) const { return file == other.file && begin < other.end && other.begin < end; }
};

// What is left of `whole`, in order.
std::vector<Span> without(Span whole, std::vector<Span> holes);

struct RawToken {
  clang::tok::TokenKind kind;
  llvm::StringRef text;
  Span span;
  bool inDirective = false;

  bool isWord() const { return kind == clang::tok::raw_identifier; }
};

// A declaration as it looks to a reader, for text that Clang skipped or could not parse.
struct ApparentDeclaration {
  std::string name;
  Span span;
  bool isUsingDirective = false;
};

class SourceText {
 public:
  SourceText(const clang::SourceManager& sources, const clang::LangOptions& language)
      : sources_(sources), language_(language) {}

  // Whatever comes from a macro stands where the macro is used.
  Span at(clang::SourceLocation location) const;  // one byte
  Span of(clang::SourceRange range) const;
  Span whole(clang::FileID file) const;
  // The lines of the preprocessor directive whose name, or whose '#', stands there.
  Span directiveAt(clang::SourceLocation location) const;
  // With the `//` comments above and beside it, and with its whole lines if it has them to itself.
  Span withComments(Span span) const;

  clang::SourceLocation start(const Span& span) const { return sources_.getComposedLoc(span.file, span.begin); }
  llvm::StringRef text(const Span& span) const { return sources_.getBufferData(span.file).slice(span.begin, span.end); }

  // Stops when `visit` returns false.
  void forEachToken(const Span& span, llvm::function_ref<bool(const RawToken&)> visit) const;
  std::vector<RawToken> tokens(const Span& span) const;
  // Those at namespace scope, which is where `span` must begin.
  std::vector<ApparentDeclaration> apparentDeclarations(const Span& span) const;

 private:
  const clang::SourceManager& sources_;
  const clang::LangOptions& language_;
};

}  // namespace adgen
