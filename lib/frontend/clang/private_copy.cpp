#include "frontend/clang/private_copy.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>

namespace adgen {
namespace {

using llvm::dyn_cast;

bool isSharedState(const clang::VarDecl& variable) {
  const bool isFixed = variable.getType().isConstant(variable.getASTContext()) &&
                       (variable.getAnyInitializer() || variable.isTemplated() || variable.isStaticDataMember());
  return variable.hasGlobalStorage() && !isFixed && !variable.hasAttr<clang::CUDASharedAttr>();
}

bool wouldClash(const clang::DeclaratorDecl& declaration) {
  if (!declaration.isExternallyVisible() || declaration.isTemplated()) return false;
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration))
    return function->isDefined() && !function->getDefinition()->isInlined();
  const clang::VarDecl* definition = llvm::cast<clang::VarDecl>(declaration).getDefinition();
  return definition && !definition->isInline();
}

// Every declaration of it must be one that is copied, and that can say so.
bool canBeStatic(const ParsedFile& file, const clang::DeclaratorDecl& declaration, const FileSet& provided) {
  return llvm::all_of(declaration.redecls(), [&](const clang::Decl* other) {
    const auto* function = dyn_cast<clang::FunctionDecl>(other);
    const clang::StorageClass storage =
        function ? function->getStorageClass() : llvm::cast<clang::VarDecl>(other)->getStorageClass();
    return storage == clang::SC_None && other->getDeclContext()->getRedeclContext()->isFileContext() &&
           !other->isOutOfLine() && !(function && function->isFunctionTemplateSpecialization()) &&
           !llvm::isa<clang::VarTemplateSpecializationDecl>(other) && !file.includes.isStandard(other->getLocation()) &&
           !provided.contains(file.includes.entryOf(other->getLocation()));
  });
}

}  // namespace

void refuseSharedState(const ParsedFile& file, const Reach& reach) {
  std::vector<const clang::VarDecl*> variables = reach.staticLocals();
  for (const clang::Decl* declaration : reach.declarations())
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) variables.push_back(variable);
  for (const clang::VarDecl* variable : variables)
    if (isSharedState(*variable) && !file.includes.isStandard(variable->getLocation()))
      refuse(file.sources.locate(variable->getLocation()),
             "--standalone can't be used with the variable " + quote(variable->getNameAsString()) +
                 ", since its copy would go stale",
             "pass it to the kernel as a parameter, or leave out --standalone and compile the output in place of the "
             "source");
}

std::vector<Edit> privatize(const ParsedFile& file, const Item& item, const FileSet& provided) {
  std::vector<Edit> edits;
  for (const clang::Decl* member : item.declarations) {
    if (!llvm::isa<clang::FunctionDecl, clang::VarDecl>(member)) continue;
    const auto& declaration = *llvm::cast<clang::DeclaratorDecl>(member);
    if (!wouldClash(declaration)) continue;
    // A keyword can be put before a macro, but not inside it.
    const Span start = file.text.at(declaration.getInnerLocStart());
    if (declaration.getInnerLocStart().isMacroID() && file.text.at(declaration.getLocation()).begin == start.begin &&
        (item.declarations.size() > 1 || declaration.getNumTemplateParameterLists() > 0))
      refuse(file.sources.locate(declaration.getLocation()),
             "--standalone can't make a private copy of " + quote(declaration.getNameAsString()) +
                 ", which a macro defines among others",
             "declare it inline or static");
    if (edits.empty())
      edits.push_back(
          {{start.file, start.begin, start.begin}, canBeStatic(file, declaration, provided) ? "static " : "inline "});
  }
  return edits;
}

}  // namespace adgen
