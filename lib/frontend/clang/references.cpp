#include "frontend/clang/references.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "frontend/clang/ast_visitor.h"
#include "frontend/clang/versions.h"

namespace adgen {
namespace {

class Collector : public AstVisitor {
  using Base = AstVisitor;

 public:
  Collector(const clang::Decl& root, bool entersBodies)
      : Base(root.getASTContext()), root_(root), entersBodies_(entersBodies) {
    ShouldVisitImplicitCode = true;
  }

  References collect() {
    TraverseDecl(&root_);
    // The visitor leaves out these parts of a template's instance.
    if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&root_); record && record->isCompleteDefinition())
      for (const clang::CXXBaseSpecifier& base : record->bases()) TraverseCXXBaseSpecifier(base);
    if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&root_))
      TraverseTemplateArguments(instance->getTemplateArgs().asArray());
    if (const auto* instance = llvm::dyn_cast<clang::VarTemplateSpecializationDecl>(&root_)) {
      TraverseTemplateArguments(instance->getTemplateArgs().asArray());
      TraverseStmt(const_cast<clang::Expr*>(instance->getInit()));
    }
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&root_))
      if (const clang::TemplateArgumentList* arguments = function->getTemplateSpecializationArgs())
        TraverseTemplateArguments(arguments->asArray());
    return std::move(found_);
  }

 private:
  bool TraverseDecl(const clang::Decl* declaration) override {
    if (!declaration) return true;
    const bool isMember = declaration->getLexicalDeclContext()->isRecord() && !isLocal(*declaration);
    if (declaration != &root_ && isMember) return true;
    return Base::TraverseDecl(declaration);
  }

  bool TraverseCompoundStmt(const clang::CompoundStmt* block) override {
    const llvm::SaveAndRestore inside(inBody_, true);
    return !entersBodies_ || Base::TraverseCompoundStmt(block);
  }

  bool TraverseType(clang::QualType type, bool withQualifier) override {
    return type.isNull() || !seenTypes_.insert(type.getTypePtr()).second || Base::TraverseType(type, withQualifier);
  }

  bool TraverseTemplateName(clang::TemplateName name) override {
    add(name.getAsUsingShadowDecl());
    if (const clang::DependentTemplateName* open = name.getAsDependentTemplateName())
      found_.memberNames.emplace_back(identifierOf(*open));
    addTemplate(name.getAsTemplateDecl());
    return Base::TraverseTemplateName(name);
  }

  bool TraverseTemplateArgument(const clang::TemplateArgument& argument) override {
    if (argument.getKind() == clang::TemplateArgument::Declaration) add(argument.getAsDecl());
    if (argument.getKind() == clang::TemplateArgument::Integral) TraverseType(argument.getIntegralType(), true);
    return Base::TraverseTemplateArgument(argument);
  }

  bool TraverseNestedNameSpecifierLoc(clang::NestedNameSpecifierLoc qualifier) override {
    add(aliasEnding(qualifier));
    return Base::TraverseNestedNameSpecifierLoc(qualifier);
  }

  bool VisitConceptReference(const clang::ConceptReference* reference) override {
    return add(reference->getNamedConcept());
  }

  bool VisitDecl(const clang::Decl* declaration) override {
    found_.holdsErrors |= declaration->isInvalidDecl();
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration); named && isLocal(*named))
      found_.locals.push_back(named);
    return true;
  }

  // The launcher copies and destroys a kernel's arguments, in code that Clang has not seen.
  bool VisitParmVarDecl(const clang::ParmVarDecl* parameter) override {
    const clang::CXXRecordDecl* record = parameter->getType()->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition()) return true;
    add(record->getDestructor());
    for (const clang::CXXConstructorDecl* constructor : record->ctors())
      if (constructor->isCopyOrMoveConstructor()) add(constructor);
    return true;
  }

  bool VisitUsingDecl(const clang::UsingDecl* declaration) override {
    std::vector<const clang::NamedDecl*>& targets = found_.overloadSets.emplace_back();
    for (const clang::UsingShadowDecl* shadow : declaration->shadows()) targets.push_back(shadow->getTargetDecl());
    return true;
  }

  bool VisitUnresolvedUsingValueDecl(const clang::UnresolvedUsingValueDecl* declaration) override {
    return addMember(declaration->getDeclName());
  }

  bool VisitUsingDirectiveDecl(const clang::UsingDirectiveDecl* directive) override {
    return add(directive->getNominatedNamespaceAsWritten());
  }

  bool VisitNamespaceAliasDecl(const clang::NamespaceAliasDecl* alias) override {
    return add(alias->getAliasedNamespace());
  }

  bool VisitType(const clang::Type* type) override { return add(type->getAsTagDecl()); }
  bool VisitTypedefType(const clang::TypedefType* type) override { return add(type->getDecl()); }
  bool VisitUsingType(const clang::UsingType* type) override { return add(shadowOf(*type)); }
  bool VisitUnresolvedUsingType(const clang::UnresolvedUsingType* type) override { return add(type->getDecl()); }
  bool VisitDependentNameType(const clang::DependentNameType* type) override {
    return addMember(type->getIdentifier());
  }

  bool VisitTemplateSpecializationType(const clang::TemplateSpecializationType* type) override {
    return !type->isTypeAlias() || TraverseType(type->getAliasedType(), true);
  }

  bool VisitExpr(const clang::Expr* expression) override {
    found_.holdsErrors |= expression->containsErrors();
    return TraverseType(expression->getType(), true);
  }

  bool VisitDeclRefExpr(const clang::DeclRefExpr* use) override {
    return add(use->getDecl()) && add(use->getFoundDecl());
  }

  bool VisitMemberExpr(const clang::MemberExpr* use) override {
    return add(use->getMemberDecl()) && add(use->getFoundDecl().getDecl());
  }

  bool VisitCXXConstructExpr(const clang::CXXConstructExpr* use) override { return add(use->getConstructor()); }
  bool VisitCXXInheritedCtorInitExpr(const clang::CXXInheritedCtorInitExpr* use) override {
    return add(use->getConstructor());
  }
  bool VisitCXXNewExpr(const clang::CXXNewExpr* use) override { return add(use->getOperatorNew()); }
  bool VisitCXXDeleteExpr(const clang::CXXDeleteExpr* use) override { return add(use->getOperatorDelete()); }

  bool VisitOverloadExpr(const clang::OverloadExpr* use) override {
    if (use->getName().getCXXOverloadedOperator() != clang::OO_None) return true;
    found_.overloadSets.emplace_back(use->decls_begin(), use->decls_end());
    for (const clang::NamedDecl* candidate : use->decls())
      addTemplate(llvm::dyn_cast<clang::VarTemplateDecl>(candidate));
    return true;
  }

  bool VisitCXXDependentScopeMemberExpr(const clang::CXXDependentScopeMemberExpr* use) override {
    return addMember(use->getMember());
  }

  bool VisitDependentScopeDeclRefExpr(const clang::DependentScopeDeclRefExpr* use) override {
    return addMember(use->getDeclName());
  }

  bool VisitCXXOperatorCallExpr(const clang::CXXOperatorCallExpr* call) override {
    found_.operators.push_back(call->getOperator());
    return true;
  }

  bool VisitBinaryOperator(const clang::BinaryOperator* operation) override {
    if (isOverloadable(*operation->getLHS()) || isOverloadable(*operation->getRHS()))
      found_.operators.push_back(clang::BinaryOperator::getOverloadedOperator(operation->getOpcode()));
    return true;
  }

  bool VisitUnaryOperator(const clang::UnaryOperator* operation) override {
    if (isOverloadable(*operation->getSubExpr()))
      found_.operators.push_back(clang::UnaryOperator::getOverloadedOperator(operation->getOpcode()));
    return true;
  }

  static bool isOverloadable(const clang::Expr& operand) {
    const clang::QualType type = operand.IgnoreUnlessSpelledInSource()->getType();
    return !type.isNull() && (type->isRecordType() || type->isEnumeralType());
  }

  bool add(const clang::Decl* declaration) {
    if (!declaration) return true;
    found_.declarations.push_back(declaration);
    if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) found_.called.push_back(function);
    return true;
  }

  void addTemplate(const clang::TemplateDecl* generic) {
    add(generic);
    if (generic && !inBody_ && root_.isTemplated()) found_.traits.push_back(generic);
  }

  bool addMember(clang::DeclarationName name) {
    found_.memberNames.push_back(name);
    return true;
  }

  const clang::Decl& root_;
  bool entersBodies_;
  References found_;
  llvm::DenseSet<const clang::Type*> seenTypes_;
  bool inBody_ = false;
};

}  // namespace

References referencesOf(const clang::Decl& declaration) { return Collector(declaration, true).collect(); }

References referencesInHeadOf(const clang::Decl& declaration) { return Collector(declaration, false).collect(); }

bool isLocal(const clang::Decl& declaration) {
  if (llvm::isa<clang::ParmVarDecl>(declaration) || declaration.isTemplateParameter()) return true;
  for (const clang::DeclContext* around = declaration.getLexicalDeclContext(); around;
       around = around->getLexicalParent())
    if (around->isFunctionOrMethod()) return true;
  return false;
}

}  // namespace adgen
