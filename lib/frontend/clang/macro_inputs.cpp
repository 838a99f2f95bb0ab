#include "frontend/clang/macro_inputs.h"

#include <clang/AST/Attr.h>
#include <llvm/Support/Regex.h>

namespace adgen {
namespace {

using Kind = MacroExpectation::Kind;

// They differ between Clang and nvcc, or between nvcc's passes, whatever the user does.
bool belongsToCompiler(llvm::StringRef name) {
  static const llvm::Regex kNames(
      "^_*(ADGEN_|CUDART_VERSION|CUDA_VERSION)|^_(MSC_|MSVC_|M_)|"
      "^__(NV|nv_|CUDA|CLANG|clang|GNU|GCC|GXX|STDC|cpp_|has_|OPTIMIZE|SSE|AVX|FMA|F16C|ARM_|x86|i386|INTEL|aarch64)");
  return kNames.match(name);
}

// What another architecture must satisfy, such as " < 800", given the text on either side of a use of __CUDA_ARCH__.
// A comparison with a number need only come out the same, but arithmetic needs the very value.
std::string sameOutcome(llvm::StringRef before, llvm::StringRef after, int architecture) {
  static const llvm::Regex kStartsOperand(R"((if|&&|\|\||\()$)");
  static const llvm::Regex kComparison(R"(^ *(([<>]=?|[=!]=) *([0-9]+) *\)*)? *($|&&|\|\||/[/*]|[{?;]))");
  llvm::SmallVector<llvm::StringRef> parts;
  const llvm::StringRef line = after.split('\n').first;
  std::string rest = (line.rtrim().ends_with("\\") ? after.take_front(line.size() + 80) : line).str();
  std::ranges::replace_if(rest, [](char c) { return llvm::isSpace(c) || c == '\\'; }, ' ');
  if (!kStartsOperand.match(before.rtrim(" \t\r\n\\").take_back(2)) || !kComparison.match(rest, &parts))
    return " == " + std::to_string(architecture);
  int bound = 0;
  if (!llvm::to_integer(parts[3], bound) || bound == 0) return "";  // only tells the device from the host
  const llvm::StringRef relation = parts[2];
  const char* holds = relation == "==" || relation == "!="  ? (architecture == bound ? " == " : " != ")
                      : relation == "<" || relation == ">=" ? (architecture < bound ? " < " : " >= ")
                                                            : (architecture > bound ? " > " : " <= ");
  return holds + std::to_string(bound);
}

class InputFinder {
 public:
  explicit InputFinder(const ParsedFile& file) : file_(file), sources_(file.ast.getSourceManager()) {
    const clang::MacroInfo* architecture = finalDefinition(kArchitectureMacro);
    if (architecture) llvm::to_integer(valueOf(*architecture), guard_.architecture);
  }

  // Launch bounds often depend on the architecture, and change no result.
  void addCode(const Reach& reach) {
    std::vector<Span> bounds;
    for (const clang::Decl* declaration : reach.declarations())
      if (const auto* attribute = declaration->getAttr<clang::CUDALaunchBoundsAttr>())
        bounds.push_back(file_.text.of(attribute->getRange()));
    for (const Span& span : file_.outline.spansOf(file_.outline.passagesOf(reach))) {
      addConditionalsAround(span);
      for (const Span& part : without(span, bounds)) addUsesIn(part);
    }
  }

  // The expansions in a `reverse` line become part of the launcher.
  void addClauses() {
    for (const Span& pragma : file_.macros.adgenPragmas())
      if (const std::vector<RawToken> words = file_.text.tokens(pragma); words.size() > 3 && words[3].text != "check")
        addUsesIn(pragma);
  }

  // Skipped code may hold a better overload, or a specialisation.
  void addSkippedRivals(const llvm::StringSet<>& names) {
    for (const auto& [id, conditionals] : file_.macros.conditionals())
      for (const Conditional& conditional : conditionals)
        for (const Span& skipped : conditional.skipped)
          if (!file_.outline.isInItem(skipped) &&
              llvm::any_of(file_.text.apparentDeclarations(skipped),
                           [&](const ApparentDeclaration& declared) { return names.contains(declared.name); }))
            addConditionalsAround(skipped);
  }

  MacroGuard finish() {
    for (auto& [name, expectation] : expectations_) guard_.macros.push_back(std::move(expectation));
    return std::move(guard_);
  }

 private:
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

  void addUsesIn(const Span& span) {
    for (const MacroUse& use : file_.macros.usesIn(span)) addUse(use);
  }

  // Also those around the #include lines that lead there.
  void addConditionalsAround(const Span& span) {
    for (const Conditional* conditional : file_.macros.overlapping(span))
      if (conditionals_.insert(conditional).second)
        for (const MacroUse& test : file_.macros.testsOf(*conditional)) addUse(test);
    if (const clang::SourceLocation include = sources_.getIncludeLoc(span.file); include.isValid())
      addConditionalsAround(file_.text.at(include));
  }

  void addUse(const MacroUse& use) {
    if (use.name == kArchitectureMacro && use.needsValue) addArchitectureTest(use);
    if (belongsToCompiler(use.name)) return;
    if (!use.definition)
      addUndefined(use);
    else if (sources_.isWrittenInCommandLineFile(use.definition->getDefinitionLoc()))
      addOption(use);
    if (names_.insert(use.name).second)
      for (const Span& directive : file_.macros.directivesOn(use.name)) addConditionalsAround(directive);
  }

  bool isIncludeGuard(const clang::MacroInfo& macro, const Conditional& conditional) const {
    return macro.isUsedForHeaderGuard() || macro.tokens_empty() ||
           (valueOf(macro) == "1" &&
            !llvm::all_of(file_.text.tokens(conditional.span), std::mem_fn(&RawToken::inDirective)));
  }

  void addUndefined(const MacroUse& use) {
    const std::vector<const Conditional*> around = file_.macros.overlapping(file_.text.at(use.location));
    const clang::MacroInfo* fallback = around.empty() ? nullptr : file_.macros.defaultGivenBy(*around.back(), use.name);
    if (fallback && isIncludeGuard(*fallback, *around.back())) return;
    MacroExpectation expectation =
        fallback ? expectValue(use.name, Kind::Default, *fallback) : MacroExpectation{use.name.str()};
    expectation.holdsAfterSource = finalDefinition(use.name) == fallback;
    // To be undefined is the stricter demand.
    if (const auto [known, isNew] = expectations_.emplace(use.name, expectation); !isNew && !fallback)
      known->second = expectation;
  }

  void addOption(const MacroUse& use) {
    MacroExpectation& expectation = expectations_[use.name];
    if (expectation.kind == Kind::Value) return;
    expectation = expectValue(use.name, use.needsValue ? Kind::Value : Kind::Defined, *use.definition);
    // If the option is left out, the source may supply the same value.
    expectation.holdsAfterSource = use.needsValue && finalDefinition(use.name) == use.definition &&
                                   llvm::all_of(file_.macros.directivesOn(use.name), [&](const Span& directive) {
                                     return file_.sources.isBefore(file_.text.start(directive), use.location);
                                   });
  }

  void addArchitectureTest(const MacroUse& use) {
    const auto [id, offset] = sources_.getDecomposedSpellingLoc(use.location);
    const llvm::StringRef buffer = sources_.getBufferData(id);
    const std::string test =
        sameOutcome(buffer.take_front(offset), buffer.drop_front(offset + use.name.size()), guard_.architecture);
    if (!test.empty()) guard_.architectureTests.insert(kArchitectureMacro + test);
  }

  const ParsedFile& file_;
  const clang::SourceManager& sources_;
  MacroGuard guard_;
  std::map<llvm::StringRef, MacroExpectation> expectations_;
  std::set<const Conditional*> conditionals_;
  llvm::StringSet<> names_;
};

}  // namespace

MacroGuard macroInputsOf(const ParsedFile& file, const Reach& reach) {
  InputFinder finder(file);
  finder.addCode(reach);
  finder.addClauses();
  finder.addSkippedRivals(file.namesUsedBy(reach));
  return finder.finish();
}

}  // namespace adgen
