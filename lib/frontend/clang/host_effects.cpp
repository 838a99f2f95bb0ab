#include "frontend/clang/host_effects.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/SetVector.h>

#include "frontend/clang/library_names.h"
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
      for (const clang::Decl* used : referencesOf(*own->getDefinition()).declarations) reached.insert(used);
  }
  return reached;
}

// Strings, files, clocks, locks and a library's handles.
bool holdsNoData(clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return record && isSystem(*record) &&
         (!record->getDefinition() ||
          hasAnyOf(record->getQualifiedNameAsString(),
                   {"stream", "string", "ios", "chrono", "mutex", "_IO_FILE", "timeval", "timespec"}));
}

class StoreFinder {
 public:
  explicit StoreFinder(Effects& effects) : effects_(effects) {}

  void visit(const clang::Stmt* stmt) {
    if (!stmt) return;
    const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(stmt);
    const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(stmt);
    if (binary && binary->isAssignmentOp()) storesTo(*binary->getLHS());
    if (unary && unary->isIncrementDecrementOp()) storesTo(*unary->getSubExpr());
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(stmt)) visitCall(*call);
    for (const clang::Stmt* child : stmt->children()) visit(child);
  }

 private:
  // An argument that is still an lvalue is bound to a reference.
  void visitCall(const clang::CallExpr& call) {
    const clang::FunctionDecl* callee = call.getDirectCallee();
    if (!callee) return static_cast<void>(effects_.touchesData = true);
    if (freesOrPrints(callee->getNameAsString()) && isSystem(*callee)) return;
    std::vector<const clang::Expr*> arguments(call.arg_begin(), call.arg_end());
    if (const auto* member = llvm::dyn_cast<clang::CXXMemberCallExpr>(&call))
      arguments.push_back(member->getImplicitObjectArgument());
    for (const clang::Expr* argument : arguments) {
      const clang::QualType type = argument->getType();
      if (argument->isLValue() && !type.isConstQualified() && !type->isFunctionType()) storesTo(*argument);
      if (type->isPointerType() && !type->getPointeeType().isConstQualified()) storesThrough(*argument);
    }
  }

  void storesThrough(const clang::Expr& pointer) {
    const clang::Expr* plain = pointer.IgnoreParenCasts();
    const auto* address = llvm::dyn_cast<clang::UnaryOperator>(plain);
    if (address && address->getOpcode() == clang::UO_AddrOf) return storesTo(*address->getSubExpr());
    if (plain->getType()->isArrayType()) return storesTo(*plain);
    effects_.touchesData |= plain->getType()->isPointerType() && !llvm::isa<clang::CXXThisExpr>(plain) &&
                            !holdsNoData(plain->getType()->getPointeeType());
  }

  void storesTo(const clang::Expr& target) {
    const clang::Expr* plain = target.IgnoreParenImpCasts();
    if (holdsNoData(plain->getType()) || !plain->isLValue() ||
        llvm::isa<clang::StringLiteral, clang::PredefinedExpr>(plain))
      return;
    if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(plain))
      return storesThrough(*element->getBase());
    if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(plain);
        member && !member->getMemberDecl()->getType()->isReferenceType())
      return member->isArrow() ? storesThrough(*member->getBase()) : storesTo(*member->getBase());
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(plain);
    const auto* variable = use ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
    if (!variable || isDeviceVariable(*variable) ||
        (variable->getType()->isReferenceType() && !llvm::isa<clang::ParmVarDecl>(variable)))
      effects_.touchesData = true;
    else if (!variable->hasLocalStorage())
      effects_.globals.push_back(variable);
  }

  Effects& effects_;
};

void addDestructors(clang::QualType type, llvm::SetVector<const clang::CXXRecordDecl*>& records) {
  const clang::CXXRecordDecl* record = type.isNull() ? nullptr : type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition() || record->hasTrivialDestructor() || !records.insert(record)) return;
  for (const clang::CXXBaseSpecifier& base : record->bases()) addDestructors(base.getType(), records);
  for (const clang::FieldDecl* field : record->fields()) addDestructors(field->getType(), records);
  if (const auto* container = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(record);
      container && isSystem(*record))
    for (const clang::TemplateArgument& argument : container->getTemplateArgs().asArray())
      if (argument.getKind() == clang::TemplateArgument::Type) addDestructors(argument.getAsType(), records);
}

}  // namespace

bool isDeviceVariable(const clang::VarDecl& variable) {
  const auto* constant = variable.getAttr<clang::CUDAConstantAttr>();
  return variable.hasGlobalStorage() && !variable.hasAttr<clang::CUDASharedAttr>() &&
         (variable.hasAttr<clang::CUDADeviceAttr>() || (constant && !constant->isImplicit()));
}

bool isHostState(const clang::VarDecl& variable) {
  return !isSystem(variable) && !isDeviceVariable(variable) && !variable.getType().isConstant(variable.getASTContext());
}

Effects effectsOf(const clang::FunctionDecl& function) {
  Effects effects;
  for (const clang::Decl* declaration : reachOf(function)) {
    const auto* called = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!called || called->isDefaulted()) continue;
    const std::string name = called->getQualifiedNameAsString();
    if (!isSystem(*called)) {
      effects.touchesData |= called->hasAttr<clang::CUDAGlobalAttr>() || !called->hasBody();
      StoreFinder(effects).visit(called->getBody());
    } else {
      effects.touchesData |= mayTouchData(name);
    }
  }
  return effects;
}

std::vector<const clang::FunctionDecl*> destructorsOf(clang::QualType type) {
  llvm::SetVector<const clang::CXXRecordDecl*> records;
  addDestructors(type, records);
  std::vector<const clang::FunctionDecl*> destructors;
  for (const clang::CXXRecordDecl* record : records)
    if (const clang::CXXDestructorDecl* own = record->getDestructor();
        own && own->isUserProvided() && !isSystem(*record)) {
      const clang::FunctionDecl* pattern = own->getTemplateInstantiationPattern();
      destructors.push_back(pattern && !own->hasBody() ? pattern : own);
    }
  return destructors;
}

bool canDissolveOnHost(const clang::CXXRecordDecl& record) {
  if (!isSystem(record))
    return llvm::all_of(record.bases(), [](const clang::CXXBaseSpecifier& base) {
      return canDissolveOnHost(*base.getType()->getAsCXXRecordDecl());
    });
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

bool mayCopyToSymbols(const clang::FunctionDecl& function) {
  return llvm::any_of(reachOf(function), [](const clang::Decl* declaration) {
    const auto* called = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    return called && mayChangeSymbol(called->getNameAsString());
  });
}

bool mayRead(const clang::FunctionDecl& function, const clang::VarDecl& global) {
  return llvm::any_of(reachOf(function), [&](const clang::Decl* declaration) {
    const auto* called = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    return declaration->getCanonicalDecl() == global.getCanonicalDecl() ||
           (called && !isSystem(*called) && !called->hasBody() && global.isExternallyVisible());
  });
}

}  // namespace adgen
