// What the preprocessor did outside the standard headers.
#pragma once

#include <clang/Lex/Preprocessor.h>

#include <deque>
#include <map>

#include "frontend/clang/include_graph.h"
#include "support/macro_guard.h"

namespace adgen {

inline constexpr const char* kArchitectureMacro = "__CUDA_ARCH__";

// An expansion, those within it included, or a test by a conditional.
struct MacroUse {
  llvm::StringRef name;
  const clang::MacroInfo* definition = nullptr;  // null: it was undefined
  clang::SourceLocation location;
  bool needsValue = false;
};

// From #if to #endif.
struct Conditional {
  Span span;
  std::vector<Span> directives;  // those that were read
  std::vector<Span> skipped;
};

class MacroLog : public clang::PPCallbacks {
 public:
  MacroLog(const clang::Preprocessor& preprocessor, const SourceText& text, const IncludeGraph& includes)
      : preprocessor_(preprocessor), text_(text), includes_(includes) {}

  std::vector<MacroUse> usesIn(const Span& span) const;
  std::vector<MacroUse> testsOf(const Conditional& conditional) const;
  const std::map<clang::FileID, std::deque<Conditional>>& conditionals() const { return conditionals_; }
  std::vector<const Conditional*> overlapping(const Span& span) const;  // outermost first
  const std::vector<Span>& adgenPragmas() const { return pragmas_; }
  // What each __has_include found, but for a header beside the file that asks, which goes wherever that file does.
  const std::vector<std::pair<Span, HeaderExpectation>>& headerTests() const { return headerTests_; }
  // Each #define and #undef of the name, whether or not it was skipped.
  std::vector<Span> directivesOn(llvm::StringRef name) const;
  // The definition in `#ifndef NAME`, `#define NAME ...`, which `conditional` must be.
  const clang::MacroInfo* defaultGivenBy(const Conditional& conditional, llvm::StringRef name) const;

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange,
                    const clang::MacroArgs*) override;
  void Defined(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange) override;
  void MacroDefined(const clang::Token& name, const clang::MacroDirective*) override;
  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition&, const clang::MacroDirective*) override;
  void HasInclude(clang::SourceLocation at, llvm::StringRef name, bool isAngled, clang::OptionalFileEntryRef file,
                  clang::SrcMgr::CharacteristicKind) override;
  void If(clang::SourceLocation at, clang::SourceRange, ConditionValueKind) override;
  void Ifdef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) override;
  void Ifndef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) override;
  void Elif(clang::SourceLocation at, clang::SourceRange, ConditionValueKind value, clang::SourceLocation) override;
  void Elifdef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) override;
  void Elifndef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) override;
  void Else(clang::SourceLocation at, clang::SourceLocation) override;
  void Endif(clang::SourceLocation at, clang::SourceLocation) override;
  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) override;
  void PragmaDirective(clang::SourceLocation at, clang::PragmaIntroducerKind introducer) override;

 private:
  void add(const MacroUse& use);
  void addIfUndefined(llvm::StringRef word, clang::SourceLocation location);
  void addUndefinedWords(clang::SourceLocation directive);
  void open(clang::SourceLocation directive);
  void extend(clang::SourceLocation directive);

  const clang::Preprocessor& preprocessor_;
  const SourceText& text_;
  const IncludeGraph& includes_;
  std::map<clang::FileID, std::multimap<unsigned, MacroUse>> uses_;
  std::map<clang::FileID, std::deque<Conditional>> conditionals_;
  std::vector<Conditional*> open_;
  llvm::StringMap<std::vector<Span>> directives_;
  std::vector<Span> pragmas_;
  std::vector<std::pair<Span, HeaderExpectation>> headerTests_;
};

}  // namespace adgen
