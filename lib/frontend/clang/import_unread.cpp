// Code that adgen doesn't look into. The adjoint runs it again if that is safe, and refuses it if a derivative would
// have to pass through.
#include <llvm/Support/Regex.h>

#include "frontend/clang/importer.h"

namespace adgen {
namespace {

// The text of a call, built a piece at a time.
struct Form {
  Callee callee{.form = {""}};
  std::vector<Expr> operands;

  void add(const std::string& text) { callee.form.back() += text; }
  void add(const Expr& operand) {
    operands.push_back(operand);
    callee.form.emplace_back();
  }
  Expr finish(Diagnostic reason, const TypePtr& type, bool hasEffects) {
    callee.name = llvm::join(callee.form, "");
    callee.unknown = std::move(reason);
    callee.hasEffects = hasEffects;
    return call(std::make_shared<const Callee>(std::move(callee)), std::move(operands), type);
  }
};

bool isNumberOrHandle(const TypePtr& type) { return type->isLeaf() && !type->isEnum && !type->isNarrow(); }

bool containsAny(llvm::StringRef text, std::initializer_list<const char*> signs) {
  return llvm::any_of(signs, [&](const char* sign) { return text.contains(sign); });
}

// Of the special registers, only the lane's own are the same when the adjoint asks. And the carry that another
// statement left would be gone.
bool readsChangingState(llvm::StringRef text) {
  static const llvm::Regex kRegister("%([a-z_]+)"), kTakesCarry("^[ \t\n{]*(addc|subc|madc)");
  llvm::SmallVector<llvm::StringRef, 2> found;
  for (llvm::StringRef rest = text; kRegister.match(rest, &found); rest = rest.substr(found[0].end() - rest.begin()))
    if (!found[1].starts_with("lane") && found[1] != "tid" && found[1] != "ntid") return true;
  return text.contains("activemask") || kTakesCarry.match(text);
}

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
  Form form;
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
    form.add(parameter->getType()->isPointerType() ? "&" : "");
    form.add(builder_.scalarAt(passed));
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
    Form member;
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
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const clang::QualType type = i < function.getNumParams() ? function.getParamDecl(i)->getType() : clang::QualType();
    const clang::QualType written = type.isNull() ? type : type->getPointeeType();
    if (!written.isNull() && !written.isConstQualified()) {
      if (const Value pointer = operand(arguments[i], type); pointer.target)
        llvm::append_range(updates, builder_.variablesAt(*pointer.target));
    } else {
      discard(arguments[i]);
    }
  }
  return unrepeatable(
      name, {}, std::move(updates), function.getReturnType(),
      {builder_.location, "the adjoint needs what " + quote(name) + " produces, and can't call it again",
       "include its definition, or pass the values in as parameters"});
}

// A call that the adjoint can neither differentiate nor make again. `reason` is reported if it would have to.
Value Importer::unrepeatable(const std::string& name, std::vector<Expr> reads, std::vector<Var> updates,
                             clang::QualType result, Diagnostic reason) {
  Value returned;
  if (!result->isVoidType()) {
    const Place held = builder_.declare("outcome", typeOf(result), Standing::Named);
    llvm::append_range(updates, builder_.variablesAt(held));
    returned = builder_.load(held);
  }
  if (builder_.inactive)
    for (Expr& read : reads) read = detach(read);
  auto callee = std::make_shared<const Callee>(
      Callee{.name = name, .unknown = std::move(reason), .hasEffects = true, .isUnrepeatable = true});
  if (!updates.empty()) builder_.emit(Invoke{call(std::move(callee), std::move(reads), intType()), std::move(updates)});
  return returned;
}

// One plain load or store, which is how cache hints that have no function are written.
bool Importer::importAccessInAssembly(const clang::GCCAsmStmt& stmt) {
  std::string text = stmt.getAsmString();
  std::erase_if(text, llvm::isSpace);
  static const llvm::Regex kLoad(R"(^ld[.:A-Za-z0-9_]*\.[bfsu]([0-9]+)\{?([%0-9,]+)\}?,\[%([0-9]+)\];$)");
  static const llvm::Regex kStore(R"(^st[.:A-Za-z0-9_]*\.[bfsu]([0-9]+)\[%([0-9]+)\],\{?([%0-9,]+)\}?;$)");
  llvm::SmallVector<llvm::StringRef, 4> parts;
  const bool isLoad = kLoad.match(text, &parts);
  if ((!isLoad && !kStore.match(text, &parts)) ||
      containsAny(text, {"shared", "volatile", "relaxed", "acquire", "release", "local", "param"}))
    return false;
  const auto operandAt = [&](llvm::StringRef number) -> const clang::Expr* {
    unsigned position = 0;
    if (!llvm::to_integer(number.ltrim('%'), position) || position >= stmt.getNumOutputs() + stmt.getNumInputs())
      return nullptr;
    return position < stmt.getNumOutputs() ? stmt.getOutputExpr(position)
                                           : stmt.getInputExpr(position - stmt.getNumOutputs());
  };
  const clang::Expr* address = operandAt(parts[isLoad ? 3 : 2]);
  std::vector<const clang::Expr*> registers;
  for (const llvm::StringRef number : llvm::split(parts[isLoad ? 2 : 3], ',')) registers.push_back(operandAt(number));
  const auto fits = [&](const clang::Expr* own) {
    return own && typeOf(own->getType())->isScalar() && std::to_string(8 * typeOf(own->getType())->bytes) == parts[1];
  };
  if (!address || !address->getType()->isPointerType() || !llvm::all_of(registers, fits)) return false;

  Place start = pointee(value(address));
  builder_.pin(start, "address");
  for (const auto [position, own] : llvm::enumerate(registers)) {
    const Place element = Builder::advance(builder_.reinterpreted(start, typeOf(own->getType())),
                                           integerLiteral(static_cast<std::int64_t>(position)));
    isLoad ? builder_.store(place(own), builder_.load(element)) : builder_.store(element, value(own));
  }
  return true;
}

void Importer::importAssembly(const clang::GCCAsmStmt& stmt) {
  const std::string text = stmt.getAsmString();
  if (importAccessInAssembly(stmt) ||
      (llvm::StringRef(text).ltrim().starts_with("prefetch") && llvm::count(text, ';') == 1))
    return;
  const Diagnostic reason{
      builder_.location, "the gradient depends on this asm statement, which adgen can't see into",
      "use the CUDA function that does the same, or move it into a __device__ function and give that "
      "a rule with --rules or an adjoint with '#pragma adgen adjoint'"};
  // Memory, other threads and control flow.
  if (containsAny(text, {"[", "bar", ".sync", "exit", "ret;", "bra "})) throw Refusal(reason);

  Form form;
  form.add("asm(\"");
  llvm::raw_string_ostream(form.callee.form.back()).write_escaped(text);
  form.add("\"");
  std::vector<Var> updates;
  std::vector<std::pair<Place, Place>> outputs;  // each with the register that stands for it
  const auto addOperand = [&](bool isFirst, const std::string& constraint, const Expr& operand) {
    form.add((isFirst ? " : \"" : ", \"") + constraint + "\"(");
    form.add(operand);
    form.add(")");
  };
  for (unsigned i = 0; i < stmt.getNumOutputs(); ++i) {
    const Place target = place(stmt.getOutputExpr(i));
    const Value before = stmt.isOutputPlusConstraint(i) ? builder_.load(target) : builder_.zero(target.type);
    outputs.emplace_back(target, builder_.declare("output", target.type, Standing::Named, &before));
    updates.push_back(builder_.scalarAt(outputs.back().second)->var);
    addOperand(i == 0, stmt.getOutputConstraint(i), refTo(updates.back()));
  }
  for (unsigned i = 0; i < stmt.getNumInputs(); ++i) {
    const Expr input = scalar(stmt.getInputExpr(i));
    addOperand(i == 0, stmt.getInputConstraint(i), builder_.inactive ? detach(input) : input);
  }
  form.add(")");
  form.callee.isUnrepeatable = readsChangingState(text);
  if (!updates.empty()) builder_.emit(Invoke{form.finish(reason, intType(), true), std::move(updates)});
  for (const auto& [target, output] : outputs) builder_.store(target, builder_.load(output));
}

}  // namespace adgen
