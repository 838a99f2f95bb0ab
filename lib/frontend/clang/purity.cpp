#include "frontend/clang/purity.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

#include <set>

#include "frontend/clang/versions.h"

namespace adgen {
namespace {

class PurityScan {
 public:
  explicit PurityScan(const SourceErrors& errors) : errors_(errors) {}

  bool isPure(const clang::FunctionDecl& declared) {
    if (declared.isTrivial() || !seen_.insert(declared.getCanonicalDecl()).second) return true;
    const clang::FunctionDecl* function = nullptr;
    if (!declared.hasBody(function)) return isPureExternal(declared);
    if (errors_.hasErrorsIn(*function) || function->hasSkippedBody()) return false;
    if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function))
      for (const clang::CXXCtorInitializer* initializer : constructor->inits())
        if (!isPure(initializer->getInit())) return false;
    return isPure(function->getBody());
  }

 private:
  static bool isPureExternal(const clang::FunctionDecl& function) {
    const std::string name = function.getNameAsString();
    if (name.starts_with("__nvvm_read_")) return false;  // the thread's position, or a clock
    return name.starts_with("__nv_") || name.ends_with("memcpy") || function.hasAttr<clang::ConstAttr>() ||
           (function.getBuiltinID() != 0 && name.starts_with("__builtin_") && !name.starts_with("__builtin_read"));
  }

  // Special registers are written with two percent signs.
  static bool isArithmetic(const clang::GCCAsmStmt& assembly) {
    const std::string text = textOf(assembly);
    return !assembly.isVolatile() && assembly.getNumClobbers() == 0 && assembly.getNumOutputs() > 0 &&
           llvm::none_of(std::initializer_list<const char*>{"%%", "[", ".sync", "activemask"},
                         [&](const char* sign) { return text.find(sign) != std::string::npos; });
  }

  // A __constant__ that holds floats may have a role.
  static bool isHarmless(const clang::VarDecl& variable) {
    return variable.hasLocalStorage() || (variable.getType().isConstQualified() && variable.hasInit()) ||
           (variable.hasAttr<clang::CUDAConstantAttr>() &&
            variable.getType()->getPointeeOrArrayElementType()->isIntegerType());
  }

  // An unread call gets a lone copy of a number that it takes by reference.
  static bool mayStepOffArgument(const clang::UnaryOperator& operation) {
    const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(operation.getSubExpr()->IgnoreParens());
    return operation.getOpcode() == clang::UO_AddrOf && use && use->getType()->isArithmeticType() &&
           llvm::isa<clang::ParmVarDecl>(use->getDecl()) && use->getDecl()->getType()->isReferenceType();
  }

  bool isPure(const clang::Stmt* stmt) {
    if (!stmt) return true;
    if (const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(stmt); assembly && !isArithmetic(*assembly))
      return false;
    if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(stmt))
      if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(use->getDecl())) return isHarmless(*variable);
    if (const auto* address = llvm::dyn_cast<clang::UnaryOperator>(stmt); address && mayStepOffArgument(*address))
      return false;
    if (const auto* call = llvm::dyn_cast<clang::CallExpr>(stmt))
      if (!call->getDirectCallee() || !isPure(*call->getDirectCallee())) return false;
    if (const auto* construct = llvm::dyn_cast<clang::CXXConstructExpr>(stmt))
      if (!isPure(*construct->getConstructor())) return false;
    if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(stmt);
        cast && cast->getCastKind() == clang::CK_IntegralToPointer)
      return false;
    if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(stmt)) return isPure(argument->getExpr());
    if (const auto* member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(stmt)) return isPure(member->getExpr());
    if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(stmt); list && !isPure(list->getArrayFiller()))
      return false;
    return !llvm::isa<clang::AtomicExpr, clang::CXXNewExpr>(stmt) &&
           llvm::all_of(stmt->children(), [&](const clang::Stmt* child) { return isPure(child); });
  }

  const SourceErrors& errors_;
  std::set<const clang::FunctionDecl*> seen_;
};

}  // namespace

bool isPure(const clang::FunctionDecl& function, const SourceErrors& errors) {
  return PurityScan(errors).isPure(function);
}

}  // namespace adgen
