#include "frontend/clang/host_effects.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>

#include "frontend/clang/references.h"

namespace adgen {
namespace {

bool isSystem(const clang::Decl& declaration) {
  return declaration.getASTContext().getSourceManager().isInSystemHeader(declaration.getLocation());
}

// The function, those of the user's that it reaches, and all that these refer to.
llvm::SetVector<const clang::Decl*> reachOf(const clang::FunctionDecl& function) {
  llvm::SetVector<const clang::Decl*> reached;
  reached.insert(&function);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto* own = llvm::dyn_cast<clang::FunctionDecl>(reached[next]);
    if (own && !isSystem(*own) && own->getDefinition())
      reached.insert_range(referencesOf(*own->getDefinition()).declarations);
  }
  return reached;
}

// Through a pointer, other than `this`, or a member that is a reference.
bool storesIndirectly(const clang::Stmt* stmt) {
  if (!stmt) return false;
  const auto* assignment = llvm::dyn_cast<clang::BinaryOperator>(stmt);
  if (assignment && assignment->isAssignmentOp() && assignment->getType()->isFloatingType()) {
    const clang::Expr* target = assignment->getLHS()->IgnoreParens();
    const auto* member = llvm::dyn_cast<clang::MemberExpr>(target);
    if (member
            ? member->getMemberDecl()->getType()->isReferenceType() || !llvm::isa<clang::CXXThisExpr>(member->getBase())
            : !llvm::isa<clang::DeclRefExpr>(target) ||
                  !llvm::cast<clang::VarDecl>(target->getReferencedDeclOfCallee())->hasLocalStorage())
      return true;
  }
  return llvm::any_of(stmt->children(), storesIndirectly);
}

}  // namespace

bool isDeviceVariable(const clang::VarDecl& variable) {
  const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
  return variable.hasGlobalStorage() && !variable.hasAttr<clang::CUDASharedAttr>() &&
         (variable.hasAttr<clang::CUDADeviceAttr>() || (constant && !constant->isImplicit()));
}

bool leavesDataAlone(const clang::FunctionDecl& function) {
  return llvm::all_of(reachOf(function), [](const clang::Decl* declaration) {
    const auto* called = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!called) return true;
    if (called->hasAttr<clang::CUDAGlobalAttr>()) return false;
    if (!isSystem(*called)) return called->isDefaulted() || (called->hasBody() && !storesIndirectly(called->getBody()));
    const std::string whole = called->getQualifiedNameAsString();
    const llvm::StringRef name = whole;
    if (!name.starts_with("cu") && !name.starts_with("thrust")) return true;
    return llvm::any_of(std::array{"Free", "Destroy", "Event", "Error", "Synchronize", "Profiler", "MemGetInfo"},
                        [&](const char* part) { return name.contains(part); });
  });
}

bool canDissolveOnHost(const clang::CXXRecordDecl& record) {
  if (!isSystem(record)) {
    const clang::CXXDestructorDecl* destructor = record.getDestructor();
    const auto isPlain = [](const clang::CXXBaseSpecifier& base) {
      return canDissolveOnHost(*base.getType()->getAsCXXRecordDecl());
    };
    const clang::FunctionDecl* pattern = destructor ? destructor->getTemplateInstantiationPattern() : nullptr;
    return llvm::all_of(record.bases(), isPlain) &&
           (!destructor || !destructor->isUserProvided() ||
            leavesDataAlone(pattern && !destructor->hasBody() ? *pattern : *destructor));
  }
  if (!record.hasTrivialDestructor()) return false;
  if (!record.getEnclosingNamespaceContext()->isNamespace()) return true;
  return llvm::is_contained({"pair", "array", "tuple", "initializer_list", "__normal_iterator"}, record.getName());
}

std::vector<const clang::VarDecl*> deviceVariablesReachedBy(const clang::FunctionDecl& kernel) {
  std::vector<const clang::VarDecl*> variables;
  for (const clang::Decl* declaration : reachOf(kernel))
    if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
        variable && isDeviceVariable(*variable) && !isSystem(*variable))
      variables.push_back(variable);
  return variables;
}

}  // namespace adgen
