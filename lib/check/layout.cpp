#include "check/layout.h"

namespace adgen::checking {
namespace {

void collectReals(const TypePtr& type, std::uint64_t count, std::uint64_t offset, std::vector<Real>& reals) {
  if (!holdsFloats(type)) return;
  for (; count > 0; --count, offset += type->bytes) {
    if (type->isFloat())
      reals.push_back(
          {static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(type->bytes), sameType(type, bfloatType())});
    if (type->isArray()) collectReals(type->element, type->length, offset, reals);
    for (const Field& field : type->fields) collectReals(field.type, 1, offset + field.offset, reals);
  }
}

}  // namespace

std::vector<Real> realsOf(const TypePtr& type, std::uint64_t count, std::uint64_t offset) {
  std::vector<Real> reals;
  collectReals(type, count, offset, reals);
  return reals;
}

std::optional<Field> memberAt(const TypePtr& type, llvm::StringRef path) {
  if (path.empty()) return Field{.type = type};
  for (const Field& field : type->fields) {
    const std::optional<llvm::StringRef> rest = pathWithin(path.drop_front(), field.name);
    if (!rest) continue;
    std::optional<Field> member = memberAt(field.type, *rest);
    if (member) member->offset += field.offset;
    return member;
  }
  return std::nullopt;
}

std::uint64_t offsetIn(const Parameter& parameter, const Argument& argument) {
  return memberAt(parameter.type, llvm::StringRef(argument.name).drop_front(parameter.name.size())).value().offset;
}

std::optional<llvm::StringRef> pathWithin(llvm::StringRef name, llvm::StringRef whole) {
  if (whole.empty() || !name.consume_front(whole) || !(name.empty() || name.starts_with("."))) return std::nullopt;
  return name;
}

}  // namespace adgen::checking
