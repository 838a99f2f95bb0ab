// From Clang's types to the tree's.
#pragma once

#include <clang/AST/ASTContext.h>

#include <map>

#include "tree/type.h"

namespace adgen {

class TypeImporter {
 public:
  // In host code, a pointer to an incomplete class is an address, and most of the libraries' classes are foreign.
  TypeImporter(const clang::ASTContext& context, bool isForHost);

  // A reference is a pointer. Never fails: what the tree can't describe is opaque, and is refused only if a kernel uses
  // it.
  TypePtr import(clang::QualType type);
  // Fully qualified, and valid outside any anonymous namespace that it was declared in.
  std::string spell(clang::QualType type) const;
  const clang::PrintingPolicy& policy() const { return policy_; }

 private:
  TypePtr importUncached(clang::QualType type);
  TypePtr importArray(const clang::ConstantArrayType& array);
  bool addFields(const clang::CXXRecordDecl& record, std::uint64_t offset, bool isPublic, Type& into);
  bool addField(const clang::FieldDecl& field, std::uint64_t offset, bool isPublic, Type& into);
  bool addUnion(const clang::CXXRecordDecl& either, std::uint64_t offset, bool isPublic, Type& into);
  const clang::FieldDecl* holderOf(const clang::CXXRecordDecl& either);
  std::optional<std::string> forwardDeclaration(const clang::TagDecl& tag);
  std::optional<std::string> templateHeadOf(const clang::ClassTemplateSpecializationDecl& instance,
                                            std::string& needed);

  const clang::ASTContext& context_;
  bool isForHost_;
  clang::PrintingPolicy policy_;
  std::map<const clang::Type*, TypePtr> imported_;
};

}  // namespace adgen
