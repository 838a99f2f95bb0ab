#include "frontend/clang/excerpt_text.h"

namespace adgen {
namespace {

std::string plain(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::string result = text.str();
  std::erase(result, '\r');
  return result;
}

}  // namespace

std::pair<std::string, std::string> TextCopier::copy(const Span& span, std::vector<Edit> edits) {
  passage_ = span;
  undefineStale(file_.text.start(span));
  std::string text = edited(span, std::move(edits));
  return {std::exchange(directives_, ""), std::move(text)};
}

std::string TextCopier::finish() {
  const clang::SourceManager& sources = file_.ast.getSourceManager();
  undefineStale(sources.getLocForEndOfFile(sources.getMainFileID()));
  return std::exchange(directives_, "");
}

std::string TextCopier::edited(const Span& span, std::vector<Edit> edits) {
  std::vector<Span> unparsed;
  for (const Conditional* conditional : file_.macros.overlapping(span)) {
    const bool isIntact = span.contains(conditional->span) && llvm::none_of(edits, [&](const Edit& edit) {
                            return edit.span.contains(conditional->directives.front()) ||
                                   edit.span.contains(conditional->directives.back());
                          });
    if (isIntact && testsArchitecture(*conditional)) {
      llvm::append_range(unparsed, conditional->skipped);
      continue;
    }
    for (const Span& gone : llvm::concat<const Span>(conditional->directives, conditional->skipped))
      edits.push_back({gone});
  }
  for (const Span& pragma : file_.macros.adgenPragmas()) edits.push_back({pragma});
  for (const IncludeGraph::Entry& entry : file_.includes.enteredFrom(span))
    if (llvm::none_of(edits, [&](const Edit& edit) { return edit.span.contains(entry.directive); }))
      edits.push_back({entry.directive, edited(file_.text.whole(entry.file), {}) + "\n"});
  std::erase_if(edits, [&](const Edit& edit) { return !edit.span.overlaps(span) && !span.contains(edit.span); });
  std::ranges::sort(edits, {}, [](const Edit& edit) { return std::pair(edit.span.begin, edit.span.end); });
  edits.push_back({{span.file, span.end, span.end}});

  std::string text;
  unsigned position = span.begin;
  for (const Edit& edit : edits) {
    if (const Span kept{span.file, position, edit.span.begin}; kept.begin < kept.end) {
      const std::string part = plain(file_.text.text(kept));
      text += text.ends_with("\n\n") ? llvm::StringRef(part).ltrim('\n') : part;  // a cut leaves one blank line at most
      for (const MacroUse& use : file_.macros.usesIn(kept))
        if (use.definition) need(use.name, *use.definition);
      for (const Span& branch : unparsed)
        if (branch.overlaps(kept)) needWordsIn(branch);
    }
    text += edit.replacement;
    position = std::max(position, edit.span.end);
  }
  return text;
}

bool TextCopier::testsArchitecture(const Conditional& conditional) const {
  return llvm::is_contained(
      llvm::map_range(file_.macros.testsOf(conditional), [](const MacroUse& use) { return use.name; }),
      kArchitectureMacro);
}

bool TextCopier::onlyDefinesMacros(const Conditional& conditional) const {
  return llvm::all_of(file_.text.tokens(conditional.span),
                      [](const RawToken& token) { return token.inDirective && token.text != "include"; });
}

const clang::MacroInfo* TextCopier::definitionAt(llvm::StringRef name, clang::SourceLocation location) const {
  return file_.preprocessor.getMacroDefinitionAtLoc(file_.preprocessor.getIdentifierInfo(name), location)
      .getMacroInfo();
}

void TextCopier::needWordsIn(const Span& unparsed) {
  llvm::StringSet<> seen;
  for (const RawToken& token : file_.text.tokens(unparsed))
    if (token.isWord()) needWord(token.text, file_.text.start(unparsed), seen);
}

void TextCopier::needWord(llvm::StringRef word, clang::SourceLocation location, llvm::StringSet<>& seen) {
  if (!seen.insert(word).second) return;
  unparsedWords_.insert(word.str());
  const clang::MacroInfo* macro = definitionAt(word, location);
  if (!macro) return;
  need(word, *macro);
  for (const clang::Token& token : macro->tokens())
    if (const clang::IdentifierInfo* inner = token.getIdentifierInfo(); inner && macro->getParameterNum(inner) < 0)
      needWord(inner->getName(), location, seen);
}

void TextCopier::need(llvm::StringRef name, const clang::MacroInfo& macro) {
  const clang::SourceLocation location = macro.getDefinitionLoc();
  if (file_.includes.isStandard(location) || provided_.contains(file_.includes.entryOf(location))) {
    macroFiles_.insert(file_.includes.entryOf(location));
    return;
  }
  const Span definition = file_.text.of({location, macro.getDefinitionEndLoc()});
  if (std::exchange(defined_[name], &macro) == &macro || passage_.contains(definition)) return;

  const std::vector<const Conditional*> around = file_.macros.overlapping(definition);
  for (const Conditional* conditional : around) {
    if (!testsArchitecture(*conditional) || !onlyDefinesMacros(*conditional)) continue;
    if (!copied_.insert(conditional).second) return;
    needWordsIn(conditional->span);
    directives_ += plain(file_.text.text(conditional->span));
    return;
  }
  const std::string line = "#define " + plain(file_.text.text(definition)) + "\n";
  const clang::IdentifierInfo* identifier = file_.preprocessor.getIdentifierInfo(name);
  if (!around.empty() && file_.macros.defaultGivenBy(*around.back(), name))
    directives_ += "#ifndef " + name.str() + "\n" + line + "#endif\n";
  else if (file_.preprocessor.getLocalMacroDirectiveHistory(identifier)->getPrevious())
    directives_ += "#undef " + name.str() + "\n" + line;
  else
    directives_ += line;
}

void TextCopier::undefineStale(clang::SourceLocation location) {
  std::erase_if(defined_, [&](const auto& entry) {
    const bool isStale = definitionAt(entry.first, location) != entry.second;
    if (isStale) directives_ += "#undef " + entry.first.str() + "\n";
    return isStale;
  });
}

}  // namespace adgen
