#include "frontend/clang/reached_errors.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

namespace adgen {
namespace {

using Errors = std::vector<SourceErrors::Error>;
using llvm::dyn_cast;

// How far below its annotation the head of a function may still be going on.
constexpr unsigned kLinesOfAHead = 10;

class ErrorJudge {
 public:
  ErrorJudge(const ParsedFile& file, const Reach& reach)
      : file_(file), reach_(reach), names_(file.namesUsedBy(reach)) {}

  void refuseErrorsInside() const {
    const std::vector<Span> spans = file_.outline.spansOf(file_.outline.passagesOf(reach_));
    Errors errors;
    for (const SourceErrors::Error& error : file_.errors.all())
      if (error.instance ? reach_.contains(*error.instance)
                         : llvm::any_of(spans, [&](const Span& span) { return isIn(span, error); }))
        errors.push_back(error);
    if (!errors.empty()) file_.errors.refuseAll(errors);
    for (const clang::Decl* declaration : reach_.unsound()) {
      const auto* named = dyn_cast<clang::NamedDecl>(declaration);
      refuse(file_.outline.spanOf(*declaration),
             {declaration->getLocation(), (named ? quote(named->getNameAsString()) : "this declaration") +
                                              " depends on something that doesn't compile"});
    }
  }

  void refuseBrokenRivals() const {
    for (const Item& item : file_.outline.items())
      for (const clang::Decl* declaration : item.declarations) refuseIfRival(*declaration);
    for (const clang::Decl* declaration : reach_.declarations())
      if (const auto* record = dyn_cast<clang::CXXRecordDecl>(declaration))
        if (!file_.includes.isStandard(record->getLocation()))
          for (const clang::Decl* member : record->decls()) refuseIfRival(*member);
  }

  // Clang keeps nothing of some declarations, such as a specialisation for an unknown type.
  void refuseLostRivals() const {
    std::map<clang::FileID, std::vector<ApparentDeclaration>> apparent;
    for (const SourceErrors::Error& error : file_.errors.all()) {
      if (error.instance || file_.includes.isStandard(error.location)) continue;
      const Span place = file_.text.at(error.location);
      if (file_.outline.isInItem(place)) continue;
      const auto [known, isNew] = apparent.try_emplace(place.file);
      if (isNew) known->second = file_.text.apparentDeclarations(file_.text.whole(place.file));
      for (const auto& [name, span, isUsingDirective] : known->second) {
        if (!span.contains(place)) continue;
        const clang::SourceLocation start = file_.text.start(span);
        if (isUsingDirective && bearsOnReachedCode(start))
          refuse(span, {start, "this using-directive doesn't compile, and could change what the kernel's names mean"});
        if (names_.contains(name)) refuse(span, rivalry(start, name));
      }
    }
  }

 private:
  bool isIn(const Span& span, const SourceErrors::Error& error) const {
    return error.location.isValid() && span.contains(file_.text.at(error.location));
  }

  Errors errorsIn(const Span& span) const {
    Errors errors;
    llvm::copy_if(file_.errors.all(), std::back_inserter(errors), [&](const auto& one) { return isIn(span, one); });
    return errors;
  }

  static SourceErrors::Error rivalry(clang::SourceLocation location, const std::string& name) {
    return {location,
            "this declaration doesn't compile, and could change what " + quote(name) + " means to the kernel"};
  }

  [[noreturn]] void refuse(const Span& span, const SourceErrors::Error& verdict) const {
    Errors errors = errorsIn(span);
    errors.insert(errors.begin(), verdict);
    if (errors.size() == 1) llvm::append_range(errors, llvm::ArrayRef(file_.errors.all()).take_front(1));
    file_.errors.refuseAll(errors);
  }

  bool isVisible(const clang::DeclContext& context) const {
    const auto* space = dyn_cast<clang::NamespaceDecl>(context.getRedeclContext());
    if (!space || names_.contains(space->getName())) return true;
    if (space->isAnonymousNamespace() || space->isInline()) return isVisible(*space->getParent());
    return llvm::any_of(reach_.namespaces(), [&](const clang::DeclContext* reached) {
      return reached->Equals(space) || llvm::any_of(reached->using_directives(), [&](const auto* directive) {
               return space->Equals(directive->getNominatedNamespace());
             });
    });
  }

  const clang::DeclContext& scopeAt(clang::SourceLocation location, const clang::DeclContext& outer) const {
    for (const clang::Decl* inner : outer.decls())
      if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(inner) &&
          file_.text.of(inner->getSourceRange()).contains(file_.text.at(location)))
        return scopeAt(location, *llvm::cast<clang::DeclContext>(inner));
    return outer;
  }

  // A using-directive serves only the code below it.
  bool bearsOnReachedCode(clang::SourceLocation directive) const {
    return isVisible(scopeAt(directive, *file_.ast.getTranslationUnitDecl())) &&
           llvm::any_of(file_.outline.passagesOf(reach_), [&](const Passage& passage) {
             return file_.sources.isBefore(directive, file_.text.start(passage.item->span));
           });
  }

  // Clang takes a typedef of an unknown type for int, and says nothing about its uses.
  bool hasUnsoundHead(const clang::Decl& declaration) const {
    const References head = referencesInHeadOf(declaration);
    Reach named(file_.ast, file_.includes);
    named.add(head.declarations);
    return head.holdsErrors || !named.unsound().empty();
  }

  // An unknown word before the name may be a macro for __device__.
  bool isOnlyForHost(const clang::FunctionDecl& function) const {
    Span specifiers = file_.text.of(function.getSourceRange());
    specifiers.end = file_.text.at(function.getLocation()).begin;
    return !function.hasAttr<clang::CUDADeviceAttr>() && !function.isConstexprSpecified() &&
           !function.isFunctionTemplateSpecialization() && errorsIn(specifiers).empty();
  }

  // An error in a function's body can't change which function is chosen, and device code never chooses a host one.
  bool isBroken(const clang::Decl& declaration) const {
    const auto* function = dyn_cast<clang::FunctionDecl>(&declaration);
    if (!function)
      return declaration.isInvalidDecl() ||
             (llvm::isa<clang::ClassTemplateSpecializationDecl, clang::VarTemplateSpecializationDecl>(declaration) &&
              hasUnsoundHead(declaration));
    if (isOnlyForHost(*function)) return false;
    if (hasUnsoundHead(*function)) return true;
    Span head = file_.text.of(function->getSourceRange());
    if (function->doesThisDeclarationHaveABody() && function->getBody())
      head.end = file_.text.at(function->getBody()->getBeginLoc()).begin;
    return llvm::any_of(errorsIn(head), [](const SourceErrors::Error& error) { return !error.instance; });
  }

  void refuseIfRival(const clang::Decl& declaration) const {
    const auto* named = dyn_cast<clang::NamedDecl>(&subjectOf(declaration));
    if (!named || named->isImplicit()) return;
    const auto* owner = dyn_cast<clang::CXXRecordDecl>(named->getDeclContext());
    if (owner && !reach_.contains(*owner)) return;
    const std::string name = named->getNameAsString();
    const bool isUsed = names_.contains(name) || llvm::isa<clang::CXXConversionDecl>(named);  // no word shows its use
    if (!isUsed || !isVisible(*named->getDeclContext())) return;
    // With nothing else of its name, even a host function is what the kernel calls.
    if (isBroken(*named) || (named->isInvalidDecl() && named->getIdentifier() && !reach_.hasName(named->getDeclName())))
      refuse(file_.outline.spanOf(declaration), rivalry(named->getLocation(), name));
  }

  const ParsedFile& file_;
  const Reach& reach_;
  llvm::StringSet<> names_;
};

}  // namespace

void refuseReachedErrors(const ParsedFile& file, const Reach& reach) {
  if (file.errors.all().empty()) return;
  const ErrorJudge judge(file, reach);
  judge.refuseErrorsInside();
  judge.refuseBrokenRivals();
  judge.refuseLostRivals();
}

void refuseLostDeclaration(const ParsedFile& file, const Location& annotation) {
  Errors lost;
  for (const SourceErrors::Error& error : file.errors.all()) {
    const Location at = file.sources.locate(error.location);
    if (at.file == annotation.file && at.line > annotation.line && at.line <= annotation.line + kLinesOfAHead &&
        !file.outline.isInItem(file.text.at(error.location)))
      lost.push_back(error);
  }
  if (!lost.empty()) file.errors.refuseAll(lost);
}

}  // namespace adgen
