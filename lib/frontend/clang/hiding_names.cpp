#include "frontend/clang/hiding_names.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

namespace adgen {
namespace {

bool isInNamedNamespace(const clang::DeclContext* context) {
  for (; context && (context->isFileContext() || context->isTransparentContext()); context = context->getParent())
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(context); space && !space->isAnonymousNamespace())
      return true;
  return false;
}

bool mayHide(const clang::NamedDecl& declaration) {
  const clang::DeclContext* around = declaration.getDeclContext();
  if (llvm::isa<clang::TagDecl>(declaration) && !around->getRedeclContext()->isFileContext())
    return around->isFunctionOrMethod() || declaration.getAccess() != clang::AS_public;
  return llvm::isa<clang::ParmVarDecl>(declaration) || isInNamedNamespace(around) ||
         (around->isFunctionOrMethod() && declaration.hasAttr<clang::CUDASharedAttr>());
}

void addHidingNames(const clang::DeclContext& context, const SourceMap& sources, std::set<std::string>& names) {
  for (const clang::Decl* declaration : context.decls()) {
    if (!sources.isUserCode(declaration->getLocation())) continue;
    if (const auto* generic = llvm::dyn_cast<clang::TemplateDecl>(declaration); generic && generic->getTemplatedDecl())
      declaration = generic->getTemplatedDecl();
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration); named && mayHide(*named))
      names.insert(named->getNameAsString());
    if (const auto* inner = llvm::dyn_cast<clang::DeclContext>(declaration)) addHidingNames(*inner, sources, names);
  }
}

}  // namespace

std::set<std::string> hidingNamesIn(const clang::DeclContext& unit, const SourceMap& sources) {
  std::set<std::string> names;
  addHidingNames(unit, sources, names);
  return names;
}

bool isGeneratedName(llvm::StringRef name) {
  return name.starts_with("d_") || llvm::is_contained({"arguments", "call", "context", "launch", "run"}, name);
}

}  // namespace adgen
