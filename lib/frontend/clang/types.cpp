#include "frontend/clang/types.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "frontend/byte_offset.h"
#include "frontend/clang/annotations.h"
#include "frontend/clang/declarations.h"
#include "frontend/clang/host_effects.h"

namespace adgen {
namespace {

constexpr std::uint64_t kMostPointersInArray = 16;

bool holdsPointers(const TypePtr& type) {
  if (type->isArray()) return holdsPointers(type->element);
  return type->isPointer() || llvm::any_of(type->fields, [](const Field& field) { return holdsPointers(field.type); });
}

// Its members' and bases' destructors aside. One whose body was skipped is for the host.
bool destroysNothing(const clang::CXXRecordDecl& record) {
  const clang::CXXDestructorDecl* destructor = record.getDestructor();
  if (!destructor || !destructor->isUserProvided() || !destructor->hasAttr<clang::CUDADeviceAttr>()) return true;
  const clang::FunctionDecl* pattern = destructor->getTemplateInstantiationPattern();
  const auto* body = llvm::dyn_cast_or_null<clang::CompoundStmt>((pattern ? pattern : destructor)->getBody());
  return body && body->body_empty();
}

// Libraries wrap the bits of a narrow float in a class of their own, as PyTorch's c10::Half does. The name is only a
// hint of where to keep them: if it misleads, no code reads them as that type, and no derivative gets through.
TypePtr narrowTypeWrappedBy(const Type& type, const clang::ASTContext& ast) {
  if (type.bytes != 2 || type.fields.size() != 1 || !type.fields[0].type->isInteger()) return nullptr;
  const llvm::StringRef name = type.name;
  const TypePtr narrow = name.contains_insensitive("bfloat") ? bfloatType()
                         : name.contains_insensitive("half") ? halfType()
                                                             : nullptr;
  const auto declared = narrow ? ast.Idents.find(narrowerOf(narrow)) : ast.Idents.end();
  return declared != ast.Idents.end() && !ast.getTranslationUnitDecl()->lookup(declared->second).empty() ? narrow
                                                                                                         : nullptr;
}

// A lambda's members are named after what they capture.
std::string nameOf(const clang::FieldDecl& field) {
  const auto* closure = llvm::cast<clang::CXXRecordDecl>(field.getParent());
  if (!closure->isLambda()) return field.getNameAsString();
  const clang::LambdaCapture& capture = closure->captures_begin()[field.getFieldIndex()];
  return capture.capturesVariable() ? capture.getCapturedVar()->getNameAsString() : "self";
}

}  // namespace

TypeImporter::TypeImporter(const clang::ASTContext& context, bool isForHost)
    : context_(context), isForHost_(isForHost), policy_(context.getLangOpts()) {
  policy_.SuppressUnwrittenScope = true;
  policy_.SuppressTagKeyword = true;
  policy_.FullyQualifiedName = true;
  policy_.SuppressDefaultTemplateArgs = false;  // a forward declaration has none
}

std::string TypeImporter::spell(clang::QualType type) const {
  type = type.getCanonicalType();
  if (type == context_.UnsignedIntTy) return "unsigned";
  if (type == context_.getCanonicalType(context_.getSizeType())) return "size_t";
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
  if ((type->isPointerType() || type->isReferenceType()) && !type->getPointeeType()->isFunctionType()) {
    const clang::QualType pointee = type->getPointeeType();
    const TypePtr pointer = pointerTo(import(pointee), pointee.isConstQualified());
    const bool isHandle =
        pointee->isRecordType() && (pointee->isIncompleteType() || pointer->element->name == "_IO_FILE");
    return isForHost_ && type->isPointerType() && isHandle ? addressType(pointer) : pointer;
  }
  if (const auto* array = context_.getAsConstantArrayType(type)) return importArray(*array);
  // Clang tells types that have no name apart by where they stand, which must not bring a path into the output.
  static const llvm::Regex kFolder(" at [^():]*/");
  Type result{.name = kFolder.sub(" at ", spell(type))};
  for (const TypePtr& narrow : {halfType(), bfloatType()})
    if (result.name == narrow->name) return narrow;
  if (const clang::TagDecl* tag = type->getAsTagDecl()) result.forwardDeclaration = forwardDeclaration(*tag);
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (type->isIncompleteType() || type->isReferenceType() || (record && record->isInvalidDecl())) {
    result.isForeign = isForHost_ && record;
    return std::make_shared<const Type>(result);
  }
  result.bytes = context_.getTypeSizeInChars(type).getQuantity();
  if (type->isIntegralOrEnumerationType() && result.bytes <= sizeof(std::int64_t)) {
    result.kind = TypeKind::Integer;
    result.isSigned = type->isSignedIntegerOrEnumerationType();
    result.isEnum = type->isEnumeralType();
  } else if (record && (!isForHost_ || canDissolveOnHost(*record)) &&
             addFields(*record->getDefinition(), 0, true, result)) {
    const bool isGenerator = result.name.starts_with("curandState") && result.name != "curandStateMtgp32";  // a block's
    result.kind = isGenerator ? TypeKind::Handle : TypeKind::Struct;
    result.alignment = context_.getTypeAlignInChars(type).getQuantity();
    const bool converts = !record->getVisibleConversionFunctions().empty() || result.name.ends_with("_raw");
    if (const TypePtr narrow = converts ? narrowTypeWrappedBy(result, context_) : nullptr)
      result.fields[0] = {result.fields[0].name, narrow, 0, false};
  } else {
    result.fields.clear();
    result.isForeign = isForHost_ && record;
  }
  return std::make_shared<const Type>(std::move(result));
}

// Each pointer needs a name of its own, so a short array of them is a struct, with the members at0, at1 and so on.
TypePtr TypeImporter::importArray(const clang::ConstantArrayType& array) {
  const TypePtr element = import(array.getElementType());
  const std::uint64_t length = array.getZExtSize();
  if (!holdsPointers(element) || length == 0 || length > kMostPointersInArray) return arrayOf(element, length);
  Type named{.kind = TypeKind::Struct,
             .name = spell({&array, 0}),
             .bytes = length * element->bytes,
             .alignment = sizeof(void*)};
  for (std::uint64_t i = 0; i < length; ++i)
    named.fields.push_back({"at" + std::to_string(i), element, i * element->bytes, /*isPublic=*/false});
  return std::make_shared<const Type>(std::move(named));
}

// The member that holds a union's bytes, of which the others are views: a largest one, with the finest floats, and an
// array for choice, since that may be indexed at run time.
const clang::FieldDecl* TypeImporter::holderOf(const clang::CXXRecordDecl& either) {
  const auto rank = [&](const clang::FieldDecl* field) {
    const TypePtr type = import(field->getType());
    return std::tuple(~bytesHeldBy(type), type->kind == TypeKind::Opaque, !holdsPointers(type), !holdsFloats(type),
                      grainOf(type), !type->isArray());
  };
  return *llvm::min_element(either.fields(), [&](const auto* a, const auto* b) { return rank(a) < rank(b); });
}

// If no one member has all the bytes of the others, plain words hold them.
bool TypeImporter::addUnion(const clang::CXXRecordDecl& either, std::uint64_t offset, bool isPublic, Type& into) {
  const clang::FieldDecl& holder = *holderOf(either);
  const TypePtr held = import(holder.getType());
  std::uint64_t grain = 0;
  bool isCovered = true;
  for (const clang::FieldDecl* field : either.fields()) {
    const TypePtr type = import(field->getType());
    grain = std::gcd(grain, grainOf(type));
    isCovered = isCovered && (field == &holder || bytesHeldBy(type) == 0 || sameType(type, held) ||
                              (bytesHeldBy(held) == held->bytes && type->bytes <= held->bytes));
  }
  if (isCovered || holdsPointers(held)) return addField(holder, offset, isPublic, into);
  const std::uint64_t bytes = context_.getASTRecordLayout(&either).getSize().getQuantity();
  grain = std::gcd(grain, sizeof(int));
  const TypePtr word = import(context_.getIntTypeForBitwidth(8 * grain, /*Signed=*/0));
  into.fields.push_back(
      {"words_at_" + std::to_string(offset), arrayOf(word, bytes / grain), offset, /*isPublic=*/false});
  return true;
}

// False if the record is more than its members' bytes.
bool TypeImporter::addFields(const clang::CXXRecordDecl& record, std::uint64_t offset, bool isPublic, Type& into) {
  if (record.isInvalidDecl() || record.isDynamicClass() || !destroysNothing(record)) return false;
  if (record.isUnion()) return record.field_empty() || addUnion(record, offset, isPublic, into);
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&record);
  for (const clang::CXXBaseSpecifier& base : record.bases()) {
    const clang::CXXRecordDecl* parent = base.getType()->getAsCXXRecordDecl();
    const bool isPublicBase = isPublic && base.getAccessSpecifier() == clang::AS_public;
    if (!addFields(*parent, offset + layout.getBaseClassOffset(parent).getQuantity(), isPublicBase, into)) return false;
  }
  return llvm::all_of(record.fields(), [&](const clang::FieldDecl* field) {
    return addField(*field, offset + layout.getFieldOffset(field->getFieldIndex()) / 8, isPublic, into);
  });
}

bool TypeImporter::addField(const clang::FieldDecl& field, std::uint64_t offset, bool isPublic, Type& into) {
  isPublic = isPublic && field.getAccess() == clang::AS_public && !field.getType()->isReferenceType();
  if (field.isBitField()) return false;
  if (field.isAnonymousStructOrUnion())
    return addFields(*field.getType()->getAsCXXRecordDecl(), offset, isPublic, into);
  Field added{nameOf(field), import(field.getType()), offset, isPublic};
  // A name that two bases have, or that hides a base's, is left to neither.
  for (Field& other : into.fields) {
    if (other.name != added.name) continue;
    other = {other.name + "_at_" + std::to_string(other.offset), other.type, other.offset, false};
    added.isPublic = false;
  }
  into.fields.push_back(std::move(added));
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
