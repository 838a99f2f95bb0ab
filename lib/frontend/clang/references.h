// What one declaration refers to.
#pragma once

#include <clang/AST/Decl.h>

#include <vector>

namespace adgen {

struct References {
  std::vector<const clang::Decl*> declarations;
  std::vector<const clang::FunctionDecl*> called;  // those of them whose bodies must exist
  std::vector<const clang::NamedDecl*> locals;     // what it declares for itself
  // Overloaded operators that were looked for, even if a built-in one was chosen.
  std::vector<clang::OverloadedOperatorKind> operators;
  bool holdsErrors = false;

  // What a template leaves open until it is instantiated.
  std::vector<std::vector<const clang::NamedDecl*>> overloadSets;
  std::vector<clang::DeclarationName> memberNames;
  std::vector<const clang::TemplateDecl*> traits;  // templates named outside bodies, whose instances leave no trace
};

// A class's members are not looked into: each is a declaration of its own.
References referencesOf(const clang::Decl& declaration);
// The same without a function's body.
References referencesInHeadOf(const clang::Decl& declaration);

// Whether it is a parameter, or is written inside a function.
bool isLocal(const clang::Decl& declaration);

}  // namespace adgen
