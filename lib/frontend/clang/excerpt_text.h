// Copies passages, with their conditionals resolved and the macros that they need defined ahead of them.
#pragma once

#include "frontend/clang/parsed_file.h"

namespace adgen {

struct Edit {
  Span span;
  std::string replacement;
};

// Conditionals on __CUDA_ARCH__ stay as they are, because the host compiler needs the branches that adgen skipped.
class TextCopier {
 public:
  // `provided` are the files that will be included ahead of the copy.
  TextCopier(const ParsedFile& file, const FileSet& provided) : file_(file), provided_(provided) {}

  // Passages must come in the order of the parse. Gives the directives to put before the text, and the text.
  std::pair<std::string, std::string> copy(const Span& span, std::vector<Edit> edits);
  // Undefines the macros that the source doesn't leave defined.
  std::string finish();

  const FileSet& macroFiles() const { return macroFiles_; }  // whose macros are used but not copied
  const std::set<std::string>& unparsedWords() const { return unparsedWords_; }

 private:
  std::string edited(const Span& span, std::vector<Edit> edits);
  bool testsArchitecture(const Conditional& conditional) const;
  bool onlyDefinesMacros(const Conditional& conditional) const;
  const clang::MacroInfo* definitionAt(llvm::StringRef name, clang::SourceLocation location) const;
  void needWordsIn(const Span& unparsed);
  void needWord(llvm::StringRef word, clang::SourceLocation location, llvm::StringSet<>& seen);
  void need(llvm::StringRef name, const clang::MacroInfo& macro);
  void undefineStale(clang::SourceLocation location);

  const ParsedFile& file_;
  const FileSet& provided_;
  Span passage_;
  std::string directives_;
  std::map<llvm::StringRef, const clang::MacroInfo*> defined_;
  std::set<const Conditional*> copied_;
  FileSet macroFiles_;
  std::set<std::string> unparsedWords_;
};

}  // namespace adgen
