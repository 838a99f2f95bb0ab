// Calls that adgen doesn't look into: those that the derivative makes as they are, and those that it can't make at all.
#include <llvm/Support/FormatVariadic.h>
#include "frontend/clang/declarations.h"
#include "frontend/clang/host_effects.h"
#include "frontend/clang/host_importer.h"
#include "frontend/clang/library_names.h"
#include "tree/lists.h"

namespace adgen {
namespace {

// The members of a struct that a call has filled in.
Value membersOf(const Expr& whole, const std::string& path, const TypePtr& type, const Builder& builder) {
  if (type->isLeaf()) return {cast(path.empty() ? whole : spelledAs({"", path}, {whole}, type), arithmeticType(type))};
  Value value = builder.zero(type);
  for (const auto [position, part] : llvm::enumerate(value.parts)) {
    const TypePtr& own = type->isArray() ? type->element : type->fields[position].type;
    part = membersOf(
        whole, path + (type->isArray() ? "[" + std::to_string(position) + "]" : "." + type->fields[position].name), own,
        builder);
  }
  return value;
}

// What undoes a call that makes a handle.
std::string destroyerOf(llvm::StringRef name) {
  if (name.starts_with("cufftPlan")) return "cufftDestroy";
  const auto [before, after] = name.split("Create");
  return before == name ? "" : (before + "Destroy" + after).str();
}

// As cuSPARSE's descriptors of vectors and matrices do.
bool holdsArrays(clang::QualType type) {
  while (type->isPointerType()) type = type->getPointeeType();
  const clang::RecordDecl* record = type->getAsRecordDecl();
  return record && (record->getName().starts_with("cusparseDn") || record->getName().starts_with("cusparseSp"));
}

std::string useFlags(const Operation::Array& array) {
  return array.isWritten ? "adgen::kRead | adgen::kWritten" : "adgen::kRead";
}

}  // namespace

struct Importer::Host::LibraryCall {
  Operation operation{.kind = Operation::Kind::Library};
  CallForm uses, call;
  std::vector<Var> outputs;
  std::vector<std::function<void()>> afterwards;
};

void Importer::Host::addToCall(LibraryCall& made, const clang::ParmVarDecl& parameter, const Value& argument) {
  const TypePtr type = importer_.typeOf(parameter.getType());
  const std::string name = parameter.getName().empty() ? "argument" : parameter.getName().ltrim('_').str();
  // The call may be made later, from a copy of these.
  const auto hold = [&](const Expr& value) {
    if (value->is(ExprKind::Literal) || isVariable(value)) return value;
    const Var held = makeLocal(name, value->type);
    builder_.emit(Declare{held, value});
    return refTo(held);
  };
  if (holdsArrays(parameter.getType()))
    builder_.refuse(quote(name) + " is a descriptor that holds pointers, which adgen can't follow",
                    "make and use it in a function that takes the arrays; supply that function's derivative, or mark "
                    "it '#pragma adgen inactive'");
  if (argument.function) {
    const std::string spelled = spellFunction(*static_cast<const clang::FunctionDecl*>(argument.function));
    return made.call.add(parameter.getType()->isVoidPointerType() ? "reinterpret_cast<const void*>(" + spelled + ")"
                                                                  : spelled);
  }
  if (argument.scalar && !type->isNarrow()) return made.call.add(adgen::cast(hold(argument.scalar), type));
  if (!type->isPointer() || type->element->isForeign || type->element->isPointer())
    builder_.refuse(
        "adgen can't pass " + quote(name) + ", of type " + quote(spell(type)) + ", to a call that it doesn't look into",
        "wrap the call in a function that takes numbers and pointers, and mark that '#pragma adgen inactive'");
  const bool isPointer = parameter.getType()->isPointerType();
  const bool isOutput = argument.target && Builder::regionsOf(argument).empty() && !type->constElement &&
                        !argument.target->isElement() && !holdsFloats(argument.target->type);
  if (isOutput) {
    const Place target = *argument.target;
    Type whole = *target.type;
    if (!whole.isLeaf()) whole.kind = TypeKind::Handle;
    const Var output =
        made.outputs.emplace_back(makeLocal(target.object->name + "_found", std::make_shared<const Type>(whole)));
    builder_.emit(Declare{output, target.type->isLeaf() ? adgen::cast(builder_.load(target).scalar, output->type)
                                                        : literal(0, output->type)});
    made.call.add(isPointer ? "&" : "");
    made.call.add(refTo(output));
    made.afterwards.emplace_back(
        [=, this] { builder_.store(target, membersOf(refTo(output), "", target.type, builder_)); });
    return;
  }
  const Value lent = lend(argument, type, made.afterwards);
  const Expr address = hold(builder_.addressIn(lent, type, /*isChecked=*/true));
  made.call.add(isPointer ? "" : "*");
  made.call.add(address);
  if (!lent.target) return;
  made.operation.arrays.push_back({name, nullptr, Builder::regionsOf(lent), true, !type->constElement});
  made.uses.add((made.uses.operands.empty() ? "adgen::use(\"" : ", adgen::use(\"") + name + "\", ");
  made.uses.add(address);
  made.uses.add(", " + useFlags(made.operation.arrays.back()) + ")");
}

void Importer::Host::addHiddenUses(LibraryCall& made, const clang::FunctionDecl& function) {
  noteCalledAsItIs(function);
  if (!function.hasBody()) builder_.findings.changedUnseen.insert(nullptr);
  const std::size_t passed = made.operation.arrays.size();
  addVariablesReachedBy(function, made.operation);
  for (const auto [position, array] : llvm::drop_begin(llvm::enumerate(made.operation.arrays), passed))
    made.uses.add(llvm::formatv("{0}adgen::use(\"{1}\", {2}.symbol(::{1}), {3})", position > 0 ? ", " : "",
                                llvm::StringRef(array.name).ltrim(':'), runNameIn(signature_), useFlags(array))
                      .str());
}

// A query or a setting is made at once. So is a call that may give something else each time, whose results are kept.
Value Importer::Host::callLibrary(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string name = function.getNameAsString(), run = runNameIn(signature_);
  const TypePtr result = importer_.typeOf(function.getReturnType());
  const bool isOwn = context_.sources.isUserCode(function.getLocation());
  if (!result->isEnum && !isOwn && !isRandom(name)) return callForeign(function, arguments, function.getReturnType());
  if (!isOwn && name.find("Destroy") != std::string::npos) return builder_.zero(result);  // see destroyerOf
  if (!name.starts_with("cuda")) joinStreams(arguments);
  LibraryCall made;
  Expr returned;
  if (!result->isEnum && !function.getReturnType()->isVoidType()) {
    if (!result->isScalar()) return callForeign(function, arguments, function.getReturnType());
    returned = refTo(made.outputs.emplace_back(makeLocal(name + "_result", result)));
    builder_.emit(Declare{returned->var, literal(0, result)});
    made.call.add(returned);
    made.call.add(" = ");
  }
  made.call.add(context_.spell(function) + "(");
  for (const auto [parameter, argument] : llvm::zip(function.parameters(), importer_.operands(function, arguments))) {
    if (parameter != function.parameters().front()) made.call.add(", ");
    addToCall(made, *parameter, argument);
  }
  made.call.add(")");

  if (isOwn) addHiddenUses(made, function);
  const bool writes =
      !made.outputs.empty() || llvm::any_of(made.operation.arrays, std::mem_fn(&Operation::Array::isWritten));
  const bool isRepeatable = made.outputs.empty() && !isOwn && !isRandom(name);
  const std::string where = textLiteral(name)->spelling;
  CallForm whole;
  const auto add = [&](const CallForm& part) {
    for (const auto [position, text] : llvm::enumerate(part.callee.form)) {
      if (position > 0) whole.add(part.operands[position - 1]);
      whole.add(text);
    }
  };
  if (made.operation.arrays.empty() && !isOwn && !returned) {
    const bool isSetting = !writes && !name.starts_with("cuda") && name.find("SetStream") == std::string::npos;
    whole.add(run + (isSetting ? ".configure(" : ".check("));
    add(made.call);
    whole.add(", " + where + ")");
  } else {
    whole.add(run + (isRepeatable ? ".call(" : ".call_once(") + where + ", {");
    add(made.uses);
    whole.add(isRepeatable ? "}, [=] { return " : "}, [&] { return ");
    add(made.call);
    whole.add("; })");
  }
  made.operation.isSteady = isSteadyQuery(name);
  made.operation.isInactive = builder_.inactive || context_.annotations.isInactive(function);
  made.operation.unknown = {
      builder_.location,
      made.operation.isInactive ? "adgen can't tell which of the active values " + quote(name) + " overwrites"
                                : "the gradient passes through " + quote(name) + ", a library call with no supplied " +
                                      derivativeIn(signature_.mode),
      made.operation.isInactive ? "make the pointers that it only reads const, and have it write to an array of its own"
                                : "write one, and put '#pragma adgen " + std::string(derivativeIn(signature_.mode)) +
                                      " of(" + name + ") ...' before it"};
  const std::vector<Var> outputs = made.outputs;
  // It may draw numbers, so it stays even if its results go unused.
  if (isOwn || isRandom(name)) {
    const Place state = builder_.regionAt("state", {Region::Kind::State, "state", floatType()},
                                          literal(0, addressType(pointerTo(floatType()))));
    made.outputs.push_back(state.object->region->variables.begin()->second);
  }
  emitOperation(std::move(made.operation), spelledAs(whole.callee.form, whole.operands, intType()), made.outputs);
  if (const std::string destroyer = isOwn ? "" : destroyerOf(name);
      !outputs.empty() && !context_.lookUp(destroyer).empty())
    builder_.emit(Invoke{
        spelledAs({run + ".finally([=] { " + destroyer + "(", "); })"}, {refTo(outputs.front())}, intType(), true),
        {}});
  for (const std::function<void()>& copyBack : made.afterwards) copyBack();
  return returned ? Value{returned} : result->isEnum ? builder_.zero(result) : Value{};
}

void Importer::Host::noteTouched(const Place& place, bool isWritten, Operation& operation, std::vector<Var>& updates) {
  for (const Place& option : optionsOf(place)) {
    const Object& object = *option.object;
    if (const auto vector = vectors_.find(&object); vector != vectors_.end()) {
      noteTouched(vector->second.second.data.target.value(), isWritten, operation, updates);
      if (isWritten) updates.push_back(vector->second.second.count->var);
    } else if (object.region) {
      operation.arrays.push_back({"", nullptr, {object.region}, true, isWritten && !object.region->element->isForeign});
    } else if (isWritten && !option.type->isForeign && object.storage != Storage::Memory) {
      if (object.root) builder_.findings.assignedParameters.insert(object.name);
      if (object.fixed) builder_.findings.reassigned.insert(object.key);
      llvm::append_range(
          updates, llvm::make_filter_range(llvm::make_second_range(object.scalars), std::mem_fn(&Variable::isLocal)));
      for (const PointerSlot& slot : llvm::make_second_range(object.pointers)) {
        updates.insert(updates.end(), {slot.base, slot.choice});
        for (const Place& target : slot.targets)
          if (target.object->region) noteTouched(target, true, operation, updates);
      }
    }
  }
}

// From here on, what it holds can't be known.
void Importer::Host::forget(const Place& place, const std::string& source, const Diagnostic& reason) {
  if (place.type->isPointer())
    builder_.store(
        place, {.target = builder_.regionAt("unknown " + source, {Region::Kind::Outside, source, place.type->element},
                                            literal(0, addressType(place.type)))});
  std::vector<Var> updates;
  Operation unused;
  noteTouched(place, true, unused, updates);
  importer_.unrepeatable(place.name(), {}, std::move(updates), context_.ast.VoidTy, reason);
}

// It may change what it is handed by address, and what earlier calls have put into the objects that it is handed.
Value Importer::Host::callForeign(const clang::FunctionDecl& function, const Arguments& arguments,
                                  clang::QualType result, std::optional<Diagnostic> reason) {
  const std::string name = fullNameOf(function).substr(2);
  if (!reason)
    reason = {builder_.location,
              "the gradient depends on " + quote(name) + ", a library call that adgen can't see into",
              "wrap it in a function that takes numbers and pointers; supply that function's derivative with '#pragma "
              "adgen " +
                  std::string(derivativeIn(signature_.mode)) +
                  "', or mark it '#pragma adgen inactive' if none passes through it"};
  const TypePtr type = importer_.typeOf(result.getNonReferenceType());
  const bool keeps =
      llvm::isa<clang::CXXConstructorDecl>(function) || name.ends_with("pointer_cast") || name.ends_with("ref");
  Operation operation{.kind = Operation::Kind::Library};
  std::vector<Var> updates;
  for (const auto [position, argument] : llvm::enumerate(arguments)) {
    const clang::QualType given = argument->getType();
    const clang::CXXRecordDecl* record = given->getAsCXXRecordDecl();
    const Value passed = argument->isGLValue() && !given->isFunctionType() ? Value{.target = importer_.place(argument)}
                                                                           : importer_.value(argument);
    const auto* called = static_cast<const clang::FunctionDecl*>(passed.function);
    if ((record && record->isLambda()) || (called && context_.sources.isUserCode(called->getLocation())))
      throw Refusal(*reason);
    for (const auto& [holder, place] : escaped_)
      if (importer_.typeOf(given)->name.find(holder) != std::string::npos && !keeps)
        noteTouched(place, true, operation, updates);
    const bool isVariadic = function.isVariadic() && position >= function.getNumParams() && !name.ends_with("scanf");
    const auto note = [&](const Value& pointer, bool isConst) {
      const bool isWritten = !isConst && !isVariadic;
      if (pointer.target && isWritten && keeps) escaped_.emplace_back(type->name, *pointer.target);
      if (pointer.target && !keeps) noteTouched(*pointer.target, isWritten, operation, updates);
    };
    if (argument->isGLValue()) note(passed, given.isConstQualified());
    const Value held =
        passed.target && argument->isGLValue() && (given->isPointerType() || record) && !passed.target->object->region
            ? builder_.load(*passed.target)
        : argument->isGLValue() ? Value{}
                                : passed;
    note(held, given->isPointerType() && given->getPointeeType().isConstQualified());
    for (const Value& part : held.parts) note(part, false);  // as of an iterator
  }
  if (!updates.empty() || llvm::any_of(operation.arrays, std::mem_fn(&Operation::Array::isWritten)))
    emitOperation(
        std::move(operation),
        adgen::call(std::make_shared<const Callee>(Callee{.name = name, .unknown = reason, .isUnrepeatable = true}), {},
                    intType()),
        std::move(updates));
  if (result->isVoidType()) return {};
  const Place outcome = builder_.declare("outcome", type, Standing::Named);
  forget(outcome, name + "()", *reason);
  return result->isReferenceType() ? Value{.target = outcome} : builder_.load(outcome);
}

}  // namespace adgen
