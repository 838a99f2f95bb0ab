// The declarations that some roots depend on, directly or not.
#pragma once

#include <clang/AST/ASTContext.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>

#include <set>

#include "frontend/clang/include_graph.h"
#include "frontend/clang/references.h"

namespace adgen {

// A class brings its data and what decides how it is copied, but no other member until that is used. An instance
// brings its template, with enough declarations for the template's own text to compile.
class Reach {
 public:
  Reach(const clang::ASTContext& ast, const IncludeGraph& includes) : ast_(ast), includes_(includes) {}

  void add(llvm::ArrayRef<const clang::Decl*> roots);
  // For text that Clang has not parsed: all that the words could mean in the namespaces that are reached so far.
  void addWords(const std::set<std::string>& words);

  bool contains(const clang::Decl& declaration) const { return declarations_.contains(&declaration); }
  bool hasName(clang::DeclarationName name) const { return names_.contains(name); }
  // With every redeclaration.
  llvm::ArrayRef<const clang::Decl*> declarations() const { return declarations_.getArrayRef(); }
  llvm::ArrayRef<const clang::DeclContext*> namespaces() const { return namespaces_.getArrayRef(); }
  // Those that are invalid or hold something that is.
  const std::vector<const clang::Decl*>& unsound() const { return unsound_; }
  const std::vector<const clang::VarDecl*>& staticLocals() const { return staticLocals_; }
  // Whether the user's code has a parameter, a local variable or a data member of that name.
  bool isLocalName(llvm::StringRef name) const { return localNames_.contains(name); }
  const std::set<std::string>& operatorNames() const { return operatorNames_; }
  // The names of the host functions that are called, but whose bodies Clang skipped.
  const std::set<std::string>& skippedCallees() const { return skippedCallees_; }

  bool launchesKernels() const;

 private:
  void insert(const clang::Decl* declaration);
  void insertCallee(const clang::FunctionDecl& function);
  void insertSurroundings(const clang::Decl& declaration);
  void insertPatterns(const clang::Decl& declaration);
  void insertReferences(const clang::Decl& declaration);
  void insertMembers(const clang::CXXRecordDecl& record);
  void insertInstances(const clang::TemplateDecl& trait);
  bool isNeeded(const clang::Decl& member) const;
  bool isReached(const clang::TemplateArgument& argument) const;
  bool isStandard(const clang::Decl& declaration) const { return includes_.isStandard(declaration.getLocation()); }
  void close();

  const clang::ASTContext& ast_;
  const IncludeGraph& includes_;
  llvm::SetVector<const clang::Decl*> declarations_;
  std::size_t followed_ = 0;  // how many of them have had their references added
  llvm::SetVector<const clang::DeclContext*> namespaces_;
  llvm::SetVector<const clang::TemplateDecl*> traits_;
  std::vector<std::vector<const clang::NamedDecl*>> overloadSets_;
  llvm::DenseSet<clang::DeclarationName> names_, memberNames_;
  std::vector<const clang::Decl*> unsound_;
  std::vector<const clang::VarDecl*> staticLocals_;
  llvm::StringSet<> localNames_;
  std::set<std::string> operatorNames_, skippedCallees_;
};

}  // namespace adgen
