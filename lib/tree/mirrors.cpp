#include "tree/mirrors.h"

#include <llvm/ADT/StringExtras.h>

namespace adgen {
namespace {

// "ns::View<float, 2>" gives "ns_View_float_2".
std::string wordsOf(const std::string& spelling) {
  std::string words;
  for (const char c : spelling) {
    if (llvm::isAlnum(c))
      words += c;
    else if (!words.empty() && !words.ends_with('_'))
      words += '_';
  }
  return words.ends_with('_') ? words : words + '_';
}

TypePtr mirrorOf(Type type, const std::string& suffix) {
  type.name = wordsOf(type.name) + suffix;
  type.isMirror = true;
  return std::make_shared<const Type>(std::move(type));
}

}  // namespace

TypePtr opened(const TypePtr& type, const std::string& name, const Pointees& pointees) {
  if (type->element) {
    const auto given = type->isPointer() ? pointees.find(name) : pointees.end();
    const TypePtr element = opened(given == pointees.end() ? type->element : given->second);
    if (element == type->element) return type;
    return type->isPointer() ? pointerTo(element, type->constElement) : arrayOf(element, type->length);
  }
  const bool isNameless = type->name.find("(unnamed") != std::string::npos;
  if (type->isEnum && isNameless)
    return integerType((type->isSigned ? "int" : "uint") + std::to_string(8 * type->bytes) + "_t", type->bytes,
                       type->isSigned);
  if (!type->isStruct()) return type;
  Type mirror = *type;
  bool differs = isNameless;
  std::string suffix;
  for (Field& field : mirror.fields) {
    const TypePtr own = opened(field.type, name + "." + field.name, pointees);
    differs = differs || own != field.type || !field.isPublic;
    if (const auto member = pointees.lower_bound(name + "." + field.name);
        own != field.type && member != pointees.end() && member->first.starts_with(name + "."))
      suffix += wordsOf(field.name + " " + innermostElement(own)->name);
    field = {field.name, own, field.offset};
  }
  return differs ? mirrorOf(std::move(mirror), suffix + "members") : type;
}

TypePtr inFloats(const TypePtr& type, const TypePtr& narrow) {
  if (type == narrow) return floatType();
  if (type->isArray()) {
    const TypePtr element = inFloats(type->element, narrow);
    return element ? arrayOf(element, type->length) : nullptr;
  }
  Type mirror{.kind = TypeKind::Struct, .name = type->name, .bytes = 2 * type->bytes, .alignment = floatType()->bytes};
  for (const Field& field : type->fields)
    if (const TypePtr own = inFloats(field.type, narrow)) mirror.fields.push_back({field.name, own, 2 * field.offset});
  return mirror.fields.empty() ? nullptr : mirrorOf(std::move(mirror), wordsOf(narrow->name) + "as_floats");
}

}  // namespace adgen
