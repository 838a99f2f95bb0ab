#include "tree/host.h"

#include <llvm/Support/raw_ostream.h>

#include "tree/lists.h"

namespace adgen {

namespace {

void addReals(const TypePtr& type, std::uint64_t offset, std::vector<std::string>& members) {
  if (type->isFloat()) members.push_back("adgen::real_at<" + type->name + ">(" + std::to_string(offset) + ")");
  for (const Field& field : type->isStruct() ? type->fields : std::vector<Field>{})
    addReals(field.type, offset + field.offset, members);
  for (std::uint64_t i = 0; type->isArray() && holdsFloats(type) && i < type->length; ++i)
    addReals(type->element, offset + i * type->element->bytes, members);
}

}  // namespace

Expr realsIn(const TypePtr& element) {
  std::vector<std::string> members;
  addReals(element, 0, members);
  const TypePtr sole = soleFloatOf(element);
  const bool isDense = sole && members.size() * sole->bytes == element->bytes;
  return verbatim(isDense ? "adgen::reals<" + sole->name + ">()"
                          : "adgen::Reals{" + std::to_string(element->bytes) + ", {" + llvm::join(members, ", ") + "}}",
                  opaqueType("adgen::Reals"));
}

const Operation* operationOf(const Stmt& stmt) {
  return stmt.as<Invoke>() ? stmt.as<Invoke>()->call->callee->operation.get() : nullptr;
}

std::string sizeParameterOf(const Argument& argument) { return "size_of_" + argument.identifier(); }

std::string runNameIn(const Signature& signature) {
  std::set<std::string> taken;
  for (const Parameter& parameter : signature.parameters) taken.insert(parameter.name);
  return claimName("run", taken);
}

Expr runCall(const Signature& signature, const std::string& member, std::vector<Expr> operands, const TypePtr& type,
             Callee callee) {
  callee.name = runNameIn(signature) + "." + member;
  callee.form = {callee.name + "("};
  callee.form.resize(std::max<std::size_t>(operands.size(), 1), ", ");
  operands.empty() ? callee.form.back() += ")" : callee.form.emplace_back(")");
  return call(std::make_shared<const Callee>(std::move(callee)), std::move(operands), type);
}

Expr textLiteral(const std::string& text) {
  std::string spelled = "\"";
  llvm::raw_string_ostream(spelled).write_escaped(text);
  return named(integerLiteral(0), spelled + "\"");
}

Expr offsetAddress(const Expr& base, const Expr& offset, bool isChecked) {
  return isZero(offset) ? base : call(isChecked ? "checked offset" : "offset of", {base, offset}, base->type);
}

bool isOffsetAddress(const Expr& node) {
  return node->callee && (node->callee->name == "offset of" || isCheckedAddress(node));
}

bool isCheckedAddress(const Expr& node) { return node->callee && node->callee->name == "checked offset"; }

Expr convertAddress(const Expr& address, const TypePtr& pointer) {
  const TypePtr type = addressType(pointer), &from = address->type->pointer;
  if (sameType(address->type, type)) return address;
  if (isZero(address)) return literal(0, type);
  const bool isImplicit = (pointer->constElement || !from->constElement) && sameType(from->element, pointer->element);
  if (isImplicit) return spelledAs({"", ""}, {address}, type);
  return spelledAs(
      {"adgen::as<" + std::string(pointer->constElement ? "const " : "") + spell(pointer->element) + ">(", ")"},
      {address}, type);
}

Expr abandonCall(const Signature& signature, const Location& location) {
  return runCall(signature, "abandon", {textLiteral(citation(location))}, intType(), {.hasEffects = true});
}

bool isAbandonment(const Stmt& stmt) {
  return stmt.as<Invoke>() && stmt.as<Invoke>()->call->callee->name.ends_with(".abandon");
}

}  // namespace adgen
