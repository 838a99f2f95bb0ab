#include "frontend/clang/macro_log.h"

namespace adgen {

std::vector<MacroUse> MacroLog::usesIn(const Span& span) const {
  std::vector<MacroUse> found;
  if (const auto file = uses_.find(span.file); file != uses_.end())
    for (auto use = file->second.lower_bound(span.begin); use != file->second.end() && use->first < span.end; ++use)
      found.push_back(use->second);
  return found;
}

std::vector<MacroUse> MacroLog::testsOf(const Conditional& conditional) const {
  std::vector<MacroUse> found;
  for (const Span& directive : conditional.directives) llvm::append_range(found, usesIn(directive));
  return found;
}

std::vector<const Conditional*> MacroLog::overlapping(const Span& span) const {
  std::vector<const Conditional*> found;
  if (const auto file = conditionals_.find(span.file); file != conditionals_.end())
    for (const Conditional& conditional : file->second)
      if (conditional.span.overlaps(span)) found.push_back(&conditional);
  return found;
}

std::vector<Span> MacroLog::directivesOn(llvm::StringRef name) const { return directives_.lookup(name); }

const clang::MacroInfo* MacroLog::defaultGivenBy(const Conditional& conditional, llvm::StringRef name) const {
  if (llvm::none_of(testsOf(conditional), [&](const MacroUse& test) { return test.name == name && !test.definition; }))
    return nullptr;
  for (const clang::MacroDirective* directive =
           preprocessor_.getLocalMacroDirectiveHistory(preprocessor_.getIdentifierInfo(name));
       directive; directive = directive->getPrevious())
    if (directive->getKind() == clang::MacroDirective::MD_Define && directive->getLocation().isValid() &&
        conditional.span.contains(text_.at(directive->getLocation())))
      return directive->getMacroInfo();
  return nullptr;
}

void MacroLog::add(const MacroUse& use) {
  const Span place = text_.at(use.location);
  if (!includes_.isStandard(place.file)) uses_[place.file].emplace(place.begin, use);
}

// A condition takes such a word for 0, and Clang tells nobody.
void MacroLog::addIfUndefined(llvm::StringRef word, clang::SourceLocation location) {
  const clang::IdentifierInfo* identifier = preprocessor_.getIdentifierInfo(word);
  if (identifier->getTokenID() == clang::tok::identifier && word != "defined" && !identifier->hasMacroDefinition())
    add({identifier->getName(), nullptr, location});
}

void MacroLog::addUndefinedWords(clang::SourceLocation directive) {
  if (includes_.isStandard(directive)) return;
  const std::vector<RawToken> tokens = text_.tokens(text_.directiveAt(directive));
  bool inQuery = false;  // the operand of __has_include or the like
  for (const RawToken& token : llvm::drop_begin(tokens, 2)) {
    inQuery = token.text.starts_with("__has_") || (inQuery && token.kind != clang::tok::r_paren);
    if (token.isWord() && !inQuery) addIfUndefined(token.text, text_.start(token.span));
  }
}

void MacroLog::MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange,
                            const clang::MacroArgs*) {
  const clang::MacroInfo* macro = definition.getMacroInfo();
  add({name.getIdentifierInfo()->getName(), macro, name.getLocation(), /*needsValue=*/true});
  if (!preprocessor_.isParsingIfOrElifDirective() || includes_.isStandard(macro->getDefinitionLoc())) return;
  for (const clang::Token& token : macro->tokens())
    if (const clang::IdentifierInfo* word = token.getIdentifierInfo(); word && macro->getParameterNum(word) < 0)
      addIfUndefined(word->getName(), name.getLocation());
}

void MacroLog::Defined(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange) {
  add({name.getIdentifierInfo()->getName(), definition.getMacroInfo(), name.getLocation()});
}

void MacroLog::MacroDefined(const clang::Token& name, const clang::MacroDirective*) {
  if (!includes_.isStandard(name.getLocation()))
    directives_[name.getIdentifierInfo()->getName()].push_back(text_.at(name.getLocation()));
}

void MacroLog::MacroUndefined(const clang::Token& name, const clang::MacroDefinition&, const clang::MacroDirective*) {
  MacroDefined(name, nullptr);
}

void MacroLog::HasInclude(clang::SourceLocation at, llvm::StringRef name, bool isAngled,
                          clang::OptionalFileEntryRef file, clang::SrcMgr::CharacteristicKind) {
  if (includes_.isStandard(at)) return;
  const clang::SourceManager& sources = preprocessor_.getSourceManager();
  const clang::OptionalFileEntryRef asker = sources.getFileEntryRefForID(text_.at(at).file),
                                    source = sources.getFileEntryRefForID(sources.getMainFileID());
  if (!asker || !source) return;
  if (file && !isAngled && llvm::sys::fs::exists(asker->getDir().getName() + "/" + name)) return;
  headerTests_.push_back(
      {text_.at(at), {name.str(), isAngled, file.has_value(), !isAngled && asker->getDir() == source->getDir()}});
}

void MacroLog::open(clang::SourceLocation directive) {
  if (includes_.isStandard(directive)) return;
  const Span line = text_.directiveAt(directive);
  open_.push_back(&conditionals_[line.file].emplace_back(Conditional{line, {line}}));
}

void MacroLog::extend(clang::SourceLocation directive) {
  if (includes_.isStandard(directive) || open_.empty()) return;
  open_.back()->span.end = open_.back()->directives.emplace_back(text_.directiveAt(directive)).end;
}

void MacroLog::If(clang::SourceLocation at, clang::SourceRange, ConditionValueKind) {
  open(at);
  addUndefinedWords(at);
}

void MacroLog::Ifdef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) {
  open(at);
  Defined(name, definition, {});
}

void MacroLog::Ifndef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) {
  Ifdef(at, name, definition);
}

void MacroLog::Elif(clang::SourceLocation at, clang::SourceRange, ConditionValueKind value, clang::SourceLocation) {
  extend(at);
  if (value != CVK_NotEvaluated) addUndefinedWords(at);
}

void MacroLog::Elifdef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) {
  extend(at);
  Defined(name, definition, {});
}

void MacroLog::Elifndef(clang::SourceLocation at, const clang::Token& name, const clang::MacroDefinition& definition) {
  Elifdef(at, name, definition);
}

void MacroLog::Else(clang::SourceLocation at, clang::SourceLocation) { extend(at); }

void MacroLog::Endif(clang::SourceLocation at, clang::SourceLocation) {
  extend(at);
  if (!includes_.isStandard(at) && !open_.empty()) open_.pop_back();
}

void MacroLog::SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation) {
  if (includes_.isStandard(range.getBegin())) return;
  const Span hash = text_.at(range.getBegin());
  const Span skipped{hash.file, hash.begin, text_.at(range.getEnd()).begin};
  for (Conditional& conditional : llvm::reverse(conditionals_[hash.file])) {
    if (llvm::none_of(conditional.directives, [&](const Span& line) { return line.contains(hash); })) continue;
    conditional.skipped.push_back(skipped);
    break;
  }
  const std::vector<RawToken> tokens = text_.tokens(skipped);
  for (std::size_t name = 2; name < tokens.size(); ++name)
    if (tokens[name - 2].kind == clang::tok::hash && llvm::is_contained({"define", "undef"}, tokens[name - 1].text))
      directives_[tokens[name].text].push_back(tokens[name].span);
}

void MacroLog::PragmaDirective(clang::SourceLocation at, clang::PragmaIntroducerKind introducer) {
  if (introducer != clang::PIK_HashPragma || includes_.isStandard(at)) return;
  const Span line = text_.directiveAt(at);
  if (const std::vector<RawToken> tokens = text_.tokens(line); tokens.size() > 2 && tokens[2].text == "adgen")
    pragmas_.push_back(line);
}

}  // namespace adgen
