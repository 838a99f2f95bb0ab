#include "frontend/clang/conditional_rivals.h"

#include <clang/AST/DeclCXX.h>
#include <clang/Lex/HeaderSearch.h>

namespace adgen {
namespace {

// Reads text that the preprocessor didn't, and the headers that it names.
class SkippedText {
 public:
  SkippedText(const ParsedFile& file, const Reach& reach, const llvm::StringSet<>& words)
      : file_(file),
        sources_(file.preprocessor.getSourceManager()),
        names_(file.namesUsedBy(reach)),
        words_(words),
        nearby_(file.filesHolding(reach)) {}

  bool declaresRival(const Span& span) const {
    return llvm::any_of(file_.text.apparentDeclarations(span), [&](const ApparentDeclaration& declared) {
      return declared.isUsingDirective || names_.contains(declared.name);
    });
  }

  bool includesRival(const Span& span) {
    const bool found = anyDirective(span, {"include"}, [&](const RawToken& name) { return bringsRival(name); });
    if (found) visited_.clear();
    return found;
  }

 private:
  bool anyDirective(const Span& span, std::initializer_list<llvm::StringRef> kinds,
                    llvm::function_ref<bool(const RawToken&)> holdsForOperand) const {
    const std::vector<RawToken> tokens = file_.text.tokens(span);
    for (std::size_t at = 2; at < tokens.size(); ++at)
      if (tokens[at - 2].kind == clang::tok::hash && llvm::is_contained(kinds, tokens[at - 1].text) &&
          holdsForOperand(tokens[at]))
        return true;
    return false;
  }

  bool holdsRival(const Span& header) {
    return declaresRival(header) ||
           anyDirective(header, {"define", "undef"},
                        [&](const RawToken& name) { return words_.contains(name.text); }) ||
           includesRival(header);
  }

  // `operand` is the first token after #include.
  bool bringsRival(const RawToken& operand) {
    const clang::FileID from = operand.span.file;
    const bool isAngled = operand.kind == clang::tok::less, isNearby = nearby_.contains(from);
    const clang::OptionalFileEntryRef includer = sources_.getFileEntryRefForID(from);
    if (operand.isWord() || !includer) return true;  // a macro names the header
    const llvm::StringRef name =
        sources_.getBufferData(from).drop_front(operand.span.begin + 1).split(isAngled ? '>' : '"').first;
    clang::HeaderSearch& search = file_.preprocessor.getHeaderSearchInfo();
    llvm::SmallString<128> searchPath;
    const clang::OptionalFileEntryRef header =
        search.LookupFile(name, {}, isAngled, nullptr, nullptr, {{includer, includer->getDir()}}, &searchPath, nullptr,
                          nullptr, nullptr, nullptr, nullptr);
    if (!header) return !name.ends_with(".grad.h") && (isNearby || !isAngled);
    const bool isSystem = search.getFileDirFlavor(*header) != clang::SrcMgr::C_User;
    const bool isThereAnyway = !isNearby && file_.preprocessor.alreadyIncluded(*header);
    if (isThereAnyway || file_.includes.findsStandard(name, *header, searchPath, includer, isSystem) ||
        !visited_.insert(&header->getFileEntry()).second)
      return false;
    return holdsRival(file_.text.whole(sources_.createFileID(*header, {}, clang::SrcMgr::C_User)));
  }

  const ParsedFile& file_;
  clang::SourceManager& sources_;
  llvm::StringSet<> names_;
  const llvm::StringSet<>& words_;
  std::set<clang::FileID> nearby_;
  FileSet visited_;  // harmless, or still being read
};

bool bearsOn(const Reach& reach, const clang::UsingDirectiveDecl& directive) {
  return llvm::any_of(reach.namespaces(), [&](const clang::DeclContext* reached) {
    return reached->Equals(directive.getDeclContext()->getRedeclContext()) ||
           reached->Equals(directive.getNominatedNamespace());
  });
}

}  // namespace

std::vector<Span> conditionalRivals(const ParsedFile& file, const Reach& reach, const llvm::StringSet<>& words) {
  std::vector<Span> rivals;
  SkippedText text(file, reach, words);
  for (const auto& [id, conditionals] : file.macros.conditionals())
    for (const Conditional& conditional : conditionals)
      for (const Span& skipped : conditional.skipped)
        if (!file.outline.isInItem(skipped) && (text.declaresRival(skipped) || text.includesRival(skipped)))
          rivals.push_back(skipped);
  for (const Item& item : file.outline.items())
    if (const auto* directive = llvm::dyn_cast<clang::UsingDirectiveDecl>(item.declarations.front()))
      if (bearsOn(reach, *directive)) rivals.push_back(item.span);
  return rivals;
}

}  // namespace adgen
