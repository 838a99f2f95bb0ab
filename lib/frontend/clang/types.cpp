#include "frontend/clang/types.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringExtras.h>

#include "frontend/clang/annotations.h"

namespace adgen {

TypeImporter::TypeImporter(const clang::ASTContext& context) : context_(context), policy_(context.getLangOpts()) {
  policy_.SuppressUnwrittenScope = true;
  policy_.SuppressTagKeyword = true;
  policy_.FullyQualifiedName = true;
  policy_.SuppressDefaultTemplateArgs = false;  // a forward declaration has none
}

std::string TypeImporter::spell(clang::QualType type) const {
  type = type.getCanonicalType();
  if (type == context_.UnsignedIntTy) return "unsigned";
  if (type == context_.getSizeType().getCanonicalType()) return "size_t";
  return type.getAsString(policy_);
}

TypePtr TypeImporter::import(clang::QualType type) {
  clang::Qualifiers dropped;
  type = context_.getUnqualifiedArrayType(type.getCanonicalType(), dropped);
  if (const auto known = imported_.find(type.getTypePtr()); known != imported_.end()) return known->second;
  imported_[type.getTypePtr()] = opaqueType(spell(type));  // what a struct's pointers to itself see
  return imported_[type.getTypePtr()] = importUncached(type);
}

TypePtr TypeImporter::importUncached(clang::QualType type) {
  if (type->isBooleanType()) return boolType();
  if (type == context_.FloatTy) return floatType();
  if (type == context_.DoubleTy) return doubleType();
  if (type->isNullPtrType()) return pointerTo(opaqueType("void"));
  if (type->isPointerType() && !type->isFunctionPointerType())
    return pointerTo(import(type->getPointeeType()), type->getPointeeType().isConstQualified());
  if (const auto* array = context_.getAsConstantArrayType(type))
    return arrayOf(import(array->getElementType()), array->getZExtSize());

  Type result{.name = spell(type)};
  if (const clang::TagDecl* tag = type->getAsTagDecl()) result.forwardDeclaration = forwardDeclaration(*tag);
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (type->isIncompleteType() || type->isReferenceType() || (record && record->isInvalidDecl()))
    return std::make_shared<const Type>(result);
  result.bytes = context_.getTypeSizeInChars(type).getQuantity();
  if (type->isIntegralOrEnumerationType() && result.bytes <= sizeof(std::int64_t)) {
    result.kind = TypeKind::Integer;
    result.isSigned = type->isSignedIntegerOrEnumerationType();
    result.isEnum = type->isEnumeralType();
  } else if (record && addFields(*record->getDefinition(), 0, true, result)) {
    result.kind = TypeKind::Struct;
  } else {
    result.fields.clear();
  }
  return std::make_shared<const Type>(std::move(result));
}

// False if the record is more than a list of distinct, named members.
bool TypeImporter::addFields(const clang::CXXRecordDecl& record, std::uint64_t offset, bool isPublic, Type& into) {
  if (record.isUnion() || record.isDynamicClass() || record.isLambda() || !record.hasTrivialDestructor()) return false;
  // CUDA's reduced-precision floats are classes around an integer, which would hide their derivatives.
  if (record.getIdentifier() && (record.getName().starts_with("__half") || record.getName().starts_with("__nv_")))
    return false;
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
    const bool isPublicBase = isPublic && base.getAccessSpecifier() == clang::AS_public;
    if (!addFields(*parent, offset + layout.getBaseClassOffset(parent).getQuantity(), isPublicBase, into)) return false;
  }
  for (const clang::FieldDecl* field : record.fields()) {
    const std::string name = field->getNameAsString();
    if (field->isBitField() || name.empty() || std::ranges::count(into.fields, name, &Field::name) > 0) return false;
    into.fields.push_back({name, import(field->getType()), offset + layout.getFieldOffset(field->getFieldIndex()) / 8,
                           isPublic && field->getAccess() == clang::AS_public});
  }
  return true;
}

std::optional<std::string> TypeImporter::forwardDeclaration(const clang::TagDecl& tag) {
  const auto& sources = context_.getSourceManager();
  if (sources.getFilename(sources.getExpansionLoc(tag.getLocation())).ends_with("/vector_types.h")) return "";
  const bool isPlain = tag.getIdentifier() && tag.getDeclContext()->getRedeclContext()->isFileContext() &&
                       !tag.isInAnonymousNamespace() && !tag.getDeclContext()->isInlineNamespace();
  if (!isPlain) return std::nullopt;
  std::string needed, declaration = tag.getKindName().str() + " " + tag.getNameAsString();
  if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(&tag)) {
    if (!enumeration->isFixed()) return std::nullopt;
    declaration = (enumeration->isScoped() ? "enum class " : "enum ") + tag.getNameAsString() + " : " +
                  spell(enumeration->getIntegerType());
  }
  if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&tag)) {
    const std::optional<std::string> head = templateHeadOf(*instance, needed);
    if (!head) return std::nullopt;
    declaration = *head + declaration;
  }
  const std::string space = llvm::join(namespacesOf(tag), "::");
  return needed + (space.empty() ? declaration + ";" : "namespace " + space + " { " + declaration + "; }");
}

// "template <class, int> ", if the parameters are types and plain integers. Adds the arguments' declarations to
// `needed`.
std::optional<std::string> TypeImporter::templateHeadOf(const clang::ClassTemplateSpecializationDecl& instance,
                                                        std::string& needed) {
  std::vector<std::string> kinds;
  for (const auto& [parameter, argument] :
       llvm::zip(*instance.getSpecializedTemplate()->getTemplateParameters(), instance.getTemplateArgs().asArray())) {
    const auto* number = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(parameter);
    if (argument.getKind() == clang::TemplateArgument::Type) {
      const std::optional<std::string> own = innermostElement(import(argument.getAsType()))->forwardDeclaration;
      if (!own) return std::nullopt;
      needed += *own;
      kinds.emplace_back("class");
    } else if (argument.getKind() == clang::TemplateArgument::Integral && number->getType()->isBuiltinType()) {
      kinds.push_back(spell(number->getType()));
    } else {
      return std::nullopt;
    }
  }
  return "template <" + llvm::join(kinds, ", ") + "> ";
}

}  // namespace adgen
