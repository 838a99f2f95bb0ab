// AstVisitor is Clang's visitor with virtual methods, which is far quicker to compile than the template.
#pragma once

#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR >= 22

#include <clang/AST/DynamicRecursiveASTVisitor.h>

namespace adgen {

class AstVisitor : public clang::ConstDynamicRecursiveASTVisitor {
 public:
  explicit AstVisitor(const clang::ASTContext&) {}
};

}  // namespace adgen

#else

#include <clang/AST/RecursiveASTVisitor.h>

namespace adgen {

// LLVM 19 has only the template. This gives it the virtual methods that adgen overrides.
class AstVisitor : public clang::RecursiveASTVisitor<AstVisitor> {
  using Base = clang::RecursiveASTVisitor<AstVisitor>;

 public:
  explicit AstVisitor(const clang::ASTContext& ast) : ast_(ast) {}
  virtual ~AstVisitor() = default;

  bool ShouldVisitImplicitCode = false;
  bool shouldVisitImplicitCode() const { return ShouldVisitImplicitCode; }

  virtual bool TraverseDecl(const clang::Decl* node) { return Base::TraverseDecl(const_cast<clang::Decl*>(node)); }
  virtual bool TraverseCompoundStmt(const clang::CompoundStmt* node) {
    return Base::TraverseCompoundStmt(const_cast<clang::CompoundStmt*>(node));
  }
  virtual bool TraverseType(clang::QualType type, bool /*withQualifier*/ = true) { return Base::TraverseType(type); }
  virtual bool TraverseTemplateName(clang::TemplateName name) { return Base::TraverseTemplateName(name); }
  virtual bool TraverseTemplateArgument(const clang::TemplateArgument& argument) {
    return Base::TraverseTemplateArgument(argument);
  }
  virtual bool TraverseNestedNameSpecifierLoc(clang::NestedNameSpecifierLoc qualifier) {
    return Base::TraverseNestedNameSpecifierLoc(qualifier);
  }

  // In later versions, T::template Name<U> holds a template's name like any other instance.
  bool VisitDependentTemplateSpecializationType(const clang::DependentTemplateSpecializationType* type) {
    return TraverseTemplateName(ast_.getDependentTemplateName(type->getQualifier(), type->getIdentifier()));
  }

#define ADGEN_VISIT(Node) \
  virtual bool Visit##Node(const clang::Node*) { return true; }
  ADGEN_VISIT(BinaryOperator)
  ADGEN_VISIT(CXXConstructExpr)
  ADGEN_VISIT(CXXDeleteExpr)
  ADGEN_VISIT(CXXDependentScopeMemberExpr)
  ADGEN_VISIT(CXXInheritedCtorInitExpr)
  ADGEN_VISIT(CXXNewExpr)
  ADGEN_VISIT(CXXOperatorCallExpr)
  ADGEN_VISIT(ConceptReference)
  ADGEN_VISIT(Decl)
  ADGEN_VISIT(DeclRefExpr)
  ADGEN_VISIT(DependentNameType)
  ADGEN_VISIT(DependentScopeDeclRefExpr)
  ADGEN_VISIT(Expr)
  ADGEN_VISIT(MemberExpr)
  ADGEN_VISIT(NamespaceAliasDecl)
  ADGEN_VISIT(OverloadExpr)
  ADGEN_VISIT(ParmVarDecl)
  ADGEN_VISIT(TemplateSpecializationType)
  ADGEN_VISIT(Type)
  ADGEN_VISIT(TypedefType)
  ADGEN_VISIT(UnaryOperator)
  ADGEN_VISIT(UnresolvedUsingType)
  ADGEN_VISIT(UnresolvedUsingValueDecl)
  ADGEN_VISIT(UsingDecl)
  ADGEN_VISIT(UsingDirectiveDecl)
  ADGEN_VISIT(UsingType)
#undef ADGEN_VISIT

 private:
  const clang::ASTContext& ast_;
};

}  // namespace adgen

#endif
