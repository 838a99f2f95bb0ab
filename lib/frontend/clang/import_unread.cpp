// Code that adgen doesn't look into. The adjoint runs it again if that is safe, and refuses it if a derivative would
// have to pass through.
#include "frontend/call_form.h"
#include "frontend/clang/declarations.h"
#include "frontend/clang/importer.h"

namespace adgen {
namespace {

bool isNumberOrHandle(const TypePtr& type) { return type->isLeaf() && !type->isEnum && !type->isNarrow(); }

}  // namespace

// Whether generated code has what it takes to make the call.
bool Importer::canPassUnread(const clang::FunctionDecl& function) {
  const TypePtr result = typeOf(function.getReturnType());
  const auto isPlainMember = [](const Field& field) { return field.isPublic && isNumberOrHandle(field.type); };
  const bool canReturn = function.getReturnType()->isVoidType() || (result->isLeaf() && !result->isEnum) ||
                         (result->isStruct() && !result->fields.empty() && llvm::all_of(result->fields, isPlainMember));
  return canReturn && !function.isVariadic() && function.getIdentifier() &&
         llvm::all_of(function.parameters(), [&](const clang::ParmVarDecl* parameter) {
           const TypePtr type = typeOf(parameter->getType());
           return type->isPointer() ? isNumberOrHandle(type->element) : type->isLeaf();
         });
}

// What it takes by address, it gets a copy of.
Value Importer::callUnread(const clang::FunctionDecl& function, const std::vector<Value>& arguments,
                           Diagnostic reason) {
  const TypePtr type = typeOf(function.getReturnType());
  const bool takesAddress = llvm::any_of(arguments, [](const Value& argument) { return !argument.scalar; });
  CallForm form;
  std::vector<Var> updates;
  Expr result;
  if (!function.getReturnType()->isVoidType() && (takesAddress || type->isStruct())) {
    Type held = *arithmeticType(type);
    if (held.isStruct()) held.kind = TypeKind::Handle;
    const TypePtr whole = type->isStruct() ? std::make_shared<const Type>(held) : arithmeticType(type);
    result = refTo(updates.emplace_back(makeLocal(function.getName().ltrim('_').str() + "_result", whole)));
    builder_.emit(Declare{result->var, literal(0, whole)});
    form.add(result);
    form.add(" = ");
  }
  std::string name = context_.spell(function);
  if (const auto* given = function.getTemplateSpecializationArgs(); given && name.starts_with("tex"))
    name += "<" + context_.types.spell(given->get(0).getAsType()) + ">";
  form.add((type->isNarrow() ? widenerOf(type) + "(" : "") + name + "(");

  std::vector<std::pair<Place, Place>> copies;  // of what may change
  std::vector<std::pair<Place, bool>> addresses;
  for (const auto& [parameter, argument] : llvm::zip(function.parameters(), arguments)) {
    const TypePtr own = typeOf(parameter->getType());
    if (parameter != function.parameters().front()) form.add(", ");
    if (argument.scalar) {
      const std::string conversion = own->isNarrow() ? narrowerOf(own)
                                     : own->isEnum   ? "static_cast<" + own->name + ">"
                                                     : "";
      form.add(conversion.empty() ? "" : conversion + "(");
      form.add(argument.scalar);
      form.add(conversion.empty() ? "" : ")");
      continue;
    }
    Place original = pointee(argument);
    builder_.pin(original, "passed");
    Place passed = original;
    // Copies would part two references that may be one.
    for (const auto& [other, isChanged] : addresses)
      if ((isChanged || !own->constElement) && other.object == original.object &&
          (other.hasSameBase(original) || other.grain || original.grain))
        throw Refusal(reason);
    addresses.emplace_back(original, !own->constElement);
    if (original.object->root || original.object->fixed || original.grain || !original.indices.empty() ||
        !original.alternatives.empty() || original.object->inactive || builder_.inactive) {
      const Value before = builder_.load(original);
      passed = builder_.declare(parameter->getName().empty() ? "passed" : parameter->getNameAsString(), original.type,
                                Standing::Named, &before);
    }
    // The copy is not const, and might pick another overload.
    const bool isCast = own->constElement && isOverloaded(function);
    form.add(isCast ? "static_cast<" + context_.types.spell(parameter->getType()) + ">(" : "");
    form.add(parameter->getType()->isPointerType() ? "&" : "");
    form.add(builder_.scalarAt(passed));
    form.add(isCast ? ")" : "");
    updates.push_back(builder_.scalarAt(passed)->var);
    if (!own->constElement) copies.emplace_back(original, passed);
  }
  form.add(type->isNarrow() ? "))" : ")");
  if (updates.empty())
    return {function.getReturnType()->isVoidType() ? nullptr
                                                   : form.finish(std::move(reason), arithmeticType(type), false)};

  builder_.emit(Invoke{form.finish(reason, intType(), true), std::move(updates)});
  for (const auto& [original, passed] : copies)
    if (passed.object != original.object) builder_.store(original, builder_.load(passed));
  if (!type->isStruct()) return {result};
  Value whole;
  for (const Field& field : type->fields) {
    CallForm member;
    member.add(result);
    member.add("." + field.name);
    whole.parts.push_back({member.finish(reason, field.type, false)});
  }
  return whole;
}

// A function that the user or a rule says carries no derivative, and whose body isn't read.
Value Importer::callInactive(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string name = context_.spell(function);
  if (asScalarFunction(function))
    return callScalar(std::make_shared<const Callee>(Callee{.name = name}), function, arguments);
  std::vector<Var> updates;
  std::vector<Value> passed;
  const auto isWritten = [](const clang::ParmVarDecl* parameter) {
    const clang::QualType pointee = parameter->getType()->getPointeeType();
    return !pointee.isNull() && !pointee.isConstQualified();
  };
  const bool isMade = mode_ == Mode::Forward && !function.isVariadic();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const bool changes = i < function.getNumParams() && isWritten(function.getParamDecl(i));
    if (!changes && !isMade) {
      discard(arguments[i]);
      continue;
    }
    passed.push_back(after(passed, [&] { return operand(arguments[i], function.getParamDecl(i)->getType()); }));
    if (changes && passed.back().target) llvm::append_range(updates, builder_.variablesAt(*passed.back().target));
  }
  return unrepeatable(
      name, {}, std::move(updates), function.getReturnType(),
      {builder_.location, "the adjoint needs what " + quote(name) + " produces, and can't call it again",
       "include its definition, or pass the values in as parameters"},
      asWritten(function, passed));
}

// Only a tangent makes such a call. Nothing if generated code can't spell the arguments.
std::optional<CallForm> Importer::asWritten(const clang::FunctionDecl& function, const std::vector<Value>& arguments) {
  const TypePtr result = typeOf(function.getReturnType());
  if (mode_ != Mode::Forward || function.isVariadic() ||
      !(function.getReturnType()->isVoidType() || isNumberOrHandle(result)))
    return std::nullopt;
  CallForm form;
  form.add(context_.spell(function) + "(");
  for (const auto& [parameter, argument] : llvm::zip(function.parameters(), arguments)) {
    const TypePtr type = typeOf(parameter->getType());
    if (parameter != function.parameters().front()) form.add(", ");
    if (argument.scalar && isNumberOrHandle(type)) {
      form.add(builder_.inactive || context_.annotations.isInactive(function) ? detach(argument.scalar)
                                                                              : argument.scalar);
      continue;
    }
    if (!argument.target || !isNumberOrHandle(type->element)) return std::nullopt;
    std::optional<Place> element = builder_.settled(*argument.target);
    if (!element)  // as for a compare-and-swap on the bits of a float
      element = builder_.settled(
          builder_.reinterpreted(*argument.target, type->element->bytes == sizeof(float) ? floatType() : doubleType()));
    if (!element || !element->alternatives.empty() || !isNumberOrHandle(element->type)) return std::nullopt;
    const bool isCast = !sameType(element->type, type->element);
    form.add(parameter->getType()->isPointerType() ? "" : "*");
    form.add(isCast ? "reinterpret_cast<" + spell(type) + ">(&" : "&");
    form.add(builder_.scalarAt(*element));
    form.add(isCast ? ")" : "");
  }
  form.add(")");
  return form;
}

// A call that the adjoint can neither differentiate nor make again. `reason` is reported if it would have to.
Value Importer::unrepeatable(const std::string& name, std::vector<Expr> reads, std::vector<Var> updates,
                             clang::QualType result, Diagnostic reason, std::optional<CallForm> written) {
  Value returned;
  if (!result->isVoidType()) {
    const Place held = builder_.declare("outcome", typeOf(result), Standing::Named);
    llvm::append_range(updates, builder_.variablesAt(held));
    returned = builder_.load(held);
  }
  if (builder_.inactive)
    for (Expr& read : reads) read = detach(read);
  Callee callee{.name = name, .unknown = std::move(reason), .hasEffects = true, .isUnrepeatable = true};
  if (written) {
    callee.form = std::move(written->callee.form);
    reads = std::move(written->operands);
    if (returned.scalar) {
      callee.form.front().insert(0, " = ");
      callee.form.insert(callee.form.begin(), "");
      reads.insert(reads.begin(), returned.scalar);
    }
  }
  if (!updates.empty())
    builder_.emit(Invoke{call(std::make_shared<const Callee>(std::move(callee)), std::move(reads), intType()),
                         std::move(updates)});
  return returned;
}

}  // namespace adgen
