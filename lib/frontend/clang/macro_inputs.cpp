#include "frontend/clang/macro_inputs.h"

#include <clang/AST/Attr.h>

#include "frontend/clang/compiler_tests.h"
#include "frontend/clang/conditional_rivals.h"
#include "frontend/clang/same_outcome.h"

namespace adgen {
namespace {

using Kind = MacroExpectation::Kind;

bool isToolkitVersion(llvm::StringRef name) {
  return name.starts_with("__CUDACC_VER_") || name == "CUDART_VERSION" || name == "CUDA_VERSION";
}

// Those on Clang's command line that the user didn't put there.
bool isOwnOption(llvm::StringRef name) {
  return llvm::is_contained({"__ADGEN__", "__nv_tex_surf_handler"}, name) || name.starts_with("__CLANG_") ||
         name.starts_with("__GCC_");
}

class InputFinder {
 public:
  InputFinder(const ParsedFile& file, const Reach& reach, bool skipsDecoration)
      : file_(file), sources_(file.ast.getSourceManager()), skipsDecoration_(skipsDecoration) {
    const clang::MacroInfo* architecture = finalDefinition(kArchitectureMacro);
    if (architecture) llvm::to_integer(valueOf(*architecture), guard_.architecture);
    addCode(reach);
    addClauses();
    addRivals(reach);
  }

  const std::set<const Conditional*>& conditionals() const { return conditionals_; }

  MacroGuard finish() {
    for (const MacroUse& use : undefined_) addUndefined(use);
    for (auto& [name, expectation] : expectations_) guard_.macros.push_back(std::move(expectation));
    return std::move(guard_);
  }

 private:
  // Launch bounds often depend on the architecture, and change no result.
  void addCode(const Reach& reach) {
    std::vector<Span> bounds;
    for (const clang::Decl* declaration : reach.declarations())
      if (const auto* attribute = declaration->getAttr<clang::CUDALaunchBoundsAttr>())
        bounds.push_back(file_.text.of(attribute->getRange()));
    for (const Span& span : file_.outline.spansOf(file_.outline.passagesOf(reach))) {
      addConditionalsAround(span);
      std::vector<Span> idle = bounds;
      for (const Conditional* inner : file_.macros.overlapping(span))
        if (skipsDecoration_ && isDecoration(file_, *inner)) idle.push_back(inner->span);
      for (const Span& part : without(span, idle)) addText(part);
    }
    // A name that ## puts together stands nowhere in the text.
    for (const clang::Decl* declaration : reach.declarations())
      if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
          function && function->getIdentifier() && !file_.includes.isStandard(function->getLocation()))
        addWord(function->getName());
  }

  // The expansions in a `reverse` line become part of the launcher.
  void addClauses() {
    for (const Span& pragma : file_.macros.adgenPragmas())
      if (const std::vector<RawToken> words = file_.text.tokens(pragma); words.size() > 3 && words[3].text != "check")
        for (const MacroUse& use : file_.macros.usesIn(pragma)) addUse(use);
  }

  void addRivals(const Reach& reach) {
    for (const Span& rival : conditionalRivals(file_, reach, words_)) addConditionalsAround(rival);
  }

  const clang::MacroInfo* finalDefinition(llvm::StringRef name) const {
    return file_.preprocessor.getMacroInfo(file_.preprocessor.getIdentifierInfo(name));
  }

  std::string valueOf(const clang::MacroInfo& macro) const {
    std::string value;
    for (const clang::Token& token : macro.tokens())
      value += (token.hasLeadingSpace() && !value.empty() ? " " : "") + file_.preprocessor.getSpelling(token);
    return value;
  }

  MacroExpectation expectValue(llvm::StringRef name, Kind kind, const clang::MacroInfo& macro) const {
    std::vector<std::string> parameters;
    for (const clang::IdentifierInfo* parameter : macro.params()) parameters.push_back(parameter->getName().str());
    if (macro.isVariadic()) parameters.back() = (macro.isGNUVarargs() ? parameters.back() : "") + "...";
    return {name.str(), kind, macro.isFunctionLike() ? "(" + llvm::join(parameters, ", ") + ")" : "", valueOf(macro)};
  }

  void addText(const Span& span) {
    for (const MacroUse& use : file_.macros.usesIn(span)) addUse(use);
    for (const RawToken& token : file_.text.tokens(span))
      if (token.isWord() && !token.inDirective) addWord(token.text);
  }

  // Under other options any word may be a macro, even a keyword.
  void addWord(llvm::StringRef word) {
    if (skipsDecoration_ && !tested_.contains(word) && (isDecoration(file_, word) || isDefinedAlike(file_, word)))
      return;
    if (words_.insert(word).second)
      for (const Span& directive : file_.macros.directivesOn(word)) addConditionalsAround(directive);
  }

  // Also those around the #include lines that lead there.
  void addConditionalsAround(const Span& span) {
    for (const Conditional* conditional : file_.macros.overlapping(span)) {
      if (conditionals_.contains(conditional) || (skipsDecoration_ && isDecoration(file_, *conditional))) continue;
      conditionals_.insert(conditional);
      for (const MacroUse& test : file_.macros.testsOf(*conditional)) {
        tested_.insert(test.name);
        addUse(test);
      }
      for (const auto& [place, header] : file_.macros.headerTests())
        for (const Span& directive : conditional->directives)
          if (directive.contains(place)) guard_.headers.insert(header);
    }
    if (const clang::SourceLocation include = sources_.getIncludeLoc(span.file); include.isValid())
      addConditionalsAround(file_.text.at(include));
  }

  void addUse(const MacroUse& use) {
    if (use.name == kArchitectureMacro) return addArchitectureTest(use);
    if (isToolkitVersion(use.name)) return addVersionTest(use);
    if (use.definition && sources_.isWrittenInCommandLineFile(use.definition->getDefinitionLoc()) &&
        !isOwnOption(use.name))
      addOption(use);
    else if (belongsToCompiler(use.name))
      return;
    addWord(use.name);
    if (!use.definition) {
      undefined_.push_back(use);
    } else if (use.needsValue) {
      expanded_.insert(use.name);
      for (const clang::Token& token : use.definition->tokens())
        if (const clang::IdentifierInfo* word = token.getIdentifierInfo();
            word && use.definition->getParameterNum(word) < 0)
          addWord(word->getName());
    }
  }

  bool holdsCode(const Conditional& conditional) const {
    return !llvm::all_of(file_.text.tokens(conditional.span), std::mem_fn(&RawToken::inDirective));
  }

  bool isIncludeGuard(llvm::StringRef name, const clang::MacroInfo& macro, const Conditional& conditional) const {
    return !expanded_.contains(name) &&
           (macro.isUsedForHeaderGuard() || macro.tokens_empty() || (valueOf(macro) == "1" && holdsCode(conditional)));
  }

  // With a second branch, even a default's own value would select other text. Around a whole header, that branch only
  // deals with a second inclusion.
  bool choosesText(const Conditional& conditional) const {
    if (conditional.directives.size() <= 2) return false;
    const Span whole = file_.text.whole(conditional.span.file);
    return !holdsCode(conditional) || file_.text.tokens(whole).size() != file_.text.tokens(conditional.span).size();
  }

  // Such an #undef, skipped or not, hides from a later test what the use saw.
  bool isUndefinedBelow(const MacroUse& use) const {
    return llvm::any_of(file_.macros.directivesOn(use.name), [&](const Span& name) {
      return file_.text.text({name.file, 0, name.begin}).rtrim(" \t\r\n\\").ends_with("undef") &&
             file_.sources.isBefore(use.location, file_.text.start(name));
    });
  }

  void addUndefined(const MacroUse& use) {
    const std::vector<const Conditional*> around = file_.macros.overlapping(file_.text.at(use.location));
    const clang::MacroInfo* fallback =
        around.empty() || choosesText(*around.back()) ? nullptr : file_.macros.defaultGivenBy(*around.back(), use.name);
    if (fallback && isIncludeGuard(use.name, *fallback, *around.back())) return;
    MacroExpectation expectation =
        fallback ? expectValue(use.name, Kind::Default, *fallback) : MacroExpectation{use.name.str()};
    expectation.holdsAfterSource = finalDefinition(use.name) == fallback && !isUndefinedBelow(use);
    MacroExpectation& known = expectations_.emplace(use.name, expectation).first->second;
    if (!known.allowsUndefined()) return;  // an option that the source undefines
    expectation.holdsAfterSource &= known.holdsAfterSource;
    known.holdsAfterSource = expectation.holdsAfterSource;
    if (!fallback) known = expectation;  // to be undefined is the stricter demand
  }

  void addOption(const MacroUse& use) {
    MacroExpectation& expectation = expectations_[use.name];
    if (expectation.kind != Kind::Value) {
      expectation = expectValue(use.name, use.needsValue ? Kind::Value : Kind::Defined, *use.definition);
      // If the option is left out, the source may supply the same value.
      expectation.holdsAfterSource = use.needsValue && finalDefinition(use.name) == use.definition;
    }
    if (use.needsValue)
      for (const Span& directive : file_.macros.directivesOn(use.name))
        expectation.holdsAfterSource &= file_.sources.isBefore(file_.text.start(directive), use.location);
  }

  std::string sameOutcomeOf(const MacroUse& use, int value) const {
    const auto [id, offset] = sources_.getDecomposedSpellingLoc(use.location);
    const llvm::StringRef buffer = sources_.getBufferData(id);
    return use.name.str() + sameOutcome(buffer.take_front(offset), buffer.drop_front(offset + use.name.size()), value);
  }

  // A test for its presence, or against 0, only tells the device from the host.
  void addArchitectureTest(const MacroUse& use) {
    if (!use.needsValue) return;
    if (const std::string test = sameOutcomeOf(use, guard_.architecture); !test.ends_with(" 0"))
      guard_.architectureTests.insert(test);
  }

  // Whether a header's version macro is defined yet says nothing about the toolkit.
  void addVersionTest(const MacroUse& use) {
    if (int value = 0; use.needsValue && llvm::to_integer(valueOf(*use.definition), value))
      guard_.versionTests.insert(sameOutcomeOf(use, value));
    else if (use.name.starts_with("__"))
      guard_.versionTests.insert((use.definition ? "defined(" : "!defined(") + use.name.str() + ")");
  }

  const ParsedFile& file_;
  const clang::SourceManager& sources_;
  bool skipsDecoration_;
  std::set<llvm::StringRef> tested_;  // by a conditional, to which even an empty macro matters
  MacroGuard guard_;
  std::map<llvm::StringRef, MacroExpectation> expectations_;
  std::set<const Conditional*> conditionals_;
  llvm::StringSet<> words_, expanded_;
  std::vector<MacroUse> undefined_;  // these wait until all that is expanded is known
};

}  // namespace

MacroGuard macroInputsOf(const ParsedFile& file, const Reach& reach) {
  MacroGuard guard = InputFinder(file, reach, /*skipsDecoration=*/false).finish();
  const InputFinder computation(file, reach, /*skipsDecoration=*/true);
  for (const Conditional* conditional : computation.conditionals())
    for (const std::string& test : compilerTestsOf(file, *conditional, guard.queries))
      guard.compilerTests.emplace(test, file.sources.locate(file.text.start(conditional->span)).file->path);
  return guard;
}

}  // namespace adgen
