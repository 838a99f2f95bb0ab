// The parts of Clang's AST that the supported versions spell differently.
#pragma once

#include <clang/AST/DeclCXX.h>
#include <clang/AST/NestedNameSpecifier.h>
#include <clang/AST/Stmt.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/Config/llvm-config.h>

namespace adgen {

#if LLVM_VERSION_MAJOR >= 22

inline std::string textOf(const clang::GCCAsmStmt& stmt) { return stmt.getAsmString(); }

inline const clang::UsingShadowDecl* shadowOf(const clang::UsingType& type) { return type.getDecl(); }

inline const clang::IdentifierInfo* identifierOf(const clang::DependentTemplateName& name) {
  return name.getName().getIdentifier();
}

// Null unless the qualifier's last name is an alias of a namespace.
inline const clang::NamespaceAliasDecl* aliasEnding(clang::NestedNameSpecifierLoc qualifier) {
  if (qualifier.getNestedNameSpecifier().getKind() != clang::NestedNameSpecifier::Kind::Namespace) return nullptr;
  return llvm::dyn_cast<clang::NamespaceAliasDecl>(qualifier.getAsNamespaceAndPrefix().Namespace);
}

#else

inline std::string textOf(const clang::GCCAsmStmt& stmt) { return stmt.getAsmString()->getString().str(); }

inline const clang::UsingShadowDecl* shadowOf(const clang::UsingType& type) { return type.getFoundDecl(); }

inline const clang::IdentifierInfo* identifierOf(const clang::DependentTemplateName& name) {
  return name.isIdentifier() ? name.getIdentifier() : nullptr;
}

inline const clang::NamespaceAliasDecl* aliasEnding(clang::NestedNameSpecifierLoc qualifier) {
  return qualifier ? qualifier.getNestedNameSpecifier()->getAsNamespaceAlias() : nullptr;
}

#endif

}  // namespace adgen
