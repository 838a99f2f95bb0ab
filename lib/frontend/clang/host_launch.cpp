// Launches, and calls whose derivative the user supplies.
#include "frontend/clang/declarations.h"
#include "frontend/clang/host_effects.h"
#include "frontend/clang/host_importer.h"
#include "tree/lists.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// How the kernel really uses each of its arguments.
void describeUses(Operation& operation) {
  const Kernel& kernel = *operation.callee;
  VarSet read;
  forEachStmt(kernel.body, [&](const Stmt& stmt) { addOwnReads(stmt, read); });
  const VarSet written = writesOf(kernel.body);
  for (Operation::Array& array : operation.arrays) {
    const Argument* argument = kernel.signature.findArgument(array.name);
    const auto isIt = [&](const Var& var) { return argument && argumentOf(kernel, var) == argument; };
    array.isWritten = llvm::any_of(written, isIt);
    array.isRead = llvm::any_of(read, isIt);
    if (argument) array.element = argument->element();
  }
  std::erase_if(operation.arrays, [](const Operation::Array& array) { return !array.isRead && !array.isWritten; });
}

// The parameters that a supplied derivative must have, and its names for those of the function.
std::vector<std::string> wantedOf(const clang::FunctionDecl& function, const clang::FunctionDecl& supplied,
                                  const Directive& line, ImportContext& context, std::vector<std::string>& names) {
  const bool isReverse = line.mode == Mode::Reverse;
  std::vector<std::string> wanted;
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    const TypePtr type = context.hostTypes.import(parameter->getType().getNonReferenceType());
    std::string name =
        (wanted.size() < supplied.getNumParams() ? supplied.getParamDecl(wanted.size()) : parameter)->getNameAsString();
    if (name.empty()) name = "unnamed_" + std::to_string(names.size());
    names.push_back(name);
    wanted.push_back(spell(type));
    const auto clause =
        llvm::find_if(line.clauses.roles, [&](const RoleClause& role) { return role.name.text == name; });
    if (clause == line.clauses.roles.end()) continue;
    wanted.push_back(spell(Argument{.type = type, .role = clause->role, .mode = line.mode}.adjointType()));
  }
  const TypePtr result = context.hostTypes.import(function.getReturnType());
  if (!isReverse && result->isScalar() && !result->isEnum) wanted.push_back(spell(result) + "&");
  if (result->isFloat()) wanted.push_back(spell(result) + (isReverse ? "" : "&"));
  return wanted;
}

std::vector<std::string> parametersOf(const clang::FunctionDecl& supplied, ImportContext& context) {
  std::vector<std::string> given;
  for (const clang::ParmVarDecl* parameter : supplied.parameters()) {
    const clang::QualType type = parameter->getType(), plain = type.getNonReferenceType();
    given.push_back(spell(context.hostTypes.import(plain)) +
                    (type->isReferenceType() && !plain.isConstQualified() ? "&" : ""));
  }
  return given;
}

struct Supplied {
  const Target* line = nullptr;
  const clang::FunctionDecl* function = nullptr;
  std::vector<std::string> names;
  std::optional<Diagnostic> missing;  // if there is only the other mode's
};

std::optional<Supplied> findSupplied(const clang::FunctionDecl& function, Mode mode, ImportContext& context,
                                     const Location& call) {
  std::optional<Supplied> found;
  std::optional<Diagnostic> misfit;
  for (const Target& line : context.annotations.adjoints()) {
    if (fullNameOf(function) != line.directive.of.value().text || !isHostFunction(*line.function)) continue;
    for (const clang::FunctionDecl* supplied : context.annotations.instancesOf(line)) {
      std::vector<std::string> names;
      const std::vector<std::string> wanted = wantedOf(function, *supplied, line.directive, context, names);
      if (!supplied->getReturnType()->isVoidType() && !supplied->getReturnType()->isEnumeralType())
        refuse(line.directive.location,
               "adgen can't tell what the result of " + quote(supplied->getNameAsString()) + " means",
               "return nothing, or an enumeration whose 0 means success");
      if (wanted != parametersOf(*supplied, context)) {
        misfit = {call,
                  "the " + std::string(derivativeIn(line.directive.mode)) + " that " +
                      citation(line.directive.location) + " supplies for " + quote(function.getNameAsString()) +
                      " doesn't fit this call",
                  "it needs the parameters (" + llvm::join(wanted, ", ") + ")"};
      } else if (!found || line.directive.mode == mode) {
        found = {&line, supplied, names};
      }
    }
  }
  if (misfit && (!found || found->line->directive.mode != mode)) throw Refusal(*misfit);
  if (found && found->line->directive.mode != mode)
    found->missing = {call, quote(function.getNameAsString()) + " has no supplied " + derivativeIn(mode),
                      "write one, and put '#pragma adgen " + std::string(derivativeIn(mode)) + " of(" +
                          function.getNameAsString() + ") ...' before it"};
  return found;
}

}  // namespace

const clang::FunctionDecl& Importer::Host::kernelIn(const clang::Expr* expr) {
  const auto* kernel = static_cast<const clang::FunctionDecl*>(importer_.value(expr).function);
  if (!kernel || !kernel->hasAttr<clang::CUDAGlobalAttr>())
    builder_.refuse("adgen can't tell which kernel this launches", "branch, and launch each by name");
  return *kernel;
}

// With its type, if its name alone doesn't tell it from others.
std::string Importer::Host::spellFunction(const clang::FunctionDecl& function) const {
  std::string name = context_.spell(function);
  if (const clang::FunctionDecl* passed = templateInstanceAmongArgumentsOf(function))
    builder_.refuse(
        "adgen can't name " + quote(function.getNameAsString()) + " with a function template as its argument",
        "pass a functor, or a plain function that calls " + quote(passed->getNameAsString()));
  if (!isOverloaded(function)) return name;
  return "static_cast<" + context_.types.spell(context_.ast.getPointerType(function.getType())) + ">(" + name + ")";
}

void Importer::Host::launch(const clang::CUDAKernelCallExpr& expr) {
  const clang::FunctionDecl& kernel = kernelIn(expr.getCallee());
  const Arguments settings(expr.getConfig()->arg_begin(), expr.getConfig()->arg_end());
  joinStreams(settings);
  Arguments all(settings.begin(), settings.begin() + 3);
  llvm::append_range(all, expr.arguments());
  std::vector<Value> passed =
      importer_.inAnyOrder(all.size(), [&](std::size_t at) { return importer_.value(all[at]); });
  std::map<std::size_t, RootPtr> passedOn;
  for (const auto [position, argument] : llvm::enumerate(expr.arguments())) {
    const auto* copy = llvm::dyn_cast<clang::CXXConstructExpr>(argument->IgnoreImplicit());
    if (!copy || copy->getNumArgs() != 1 || !copy->getConstructor()->isTrivial() ||
        !llvm::isa<clang::DeclRefExpr>(copy->getArg(0)->IgnoreParenImpCasts()))
      continue;
    const Place whole = importer_.place(copy->getArg(0));
    if (whole.object->storage == Storage::Parameter && whole.path.empty() &&
        sameType(whole.object->type, importer_.typeOf(argument->getType())))
      passedOn[position] = whole.object->root;
  }
  emitLaunch(kernel, {passed.begin(), passed.begin() + 3}, {passed.begin() + 3, passed.end()}, std::move(passedOn));
}

// cudaLaunchKernel(kernel, grid, block, arguments, shared, stream)
void Importer::Host::launchByAddress(const Arguments& arguments) {
  const clang::FunctionDecl& kernel = kernelIn(arguments[0]);
  const std::vector<Value> configuration = {importer_.value(arguments[1]), importer_.value(arguments[2]),
                                            importer_.value(arguments[4])};
  const Value list = importer_.value(arguments[3]);
  std::vector<Value> passed;
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    const Value address = builder_.load(Builder::advance(importer_.pointee(list), integerLiteral(std::ssize(passed))));
    passed.push_back(
        builder_.load(builder_.reinterpreted(importer_.pointee(address), importer_.typeOf(parameter->getType()))));
  }
  emitLaunch(kernel, configuration, passed, {});
}

void Importer::Host::addLeaves(Operation& operation, std::vector<Expr>& operands, const Operation::Leaf& leaf,
                               const std::string& name, const Value& value) {
  const TypePtr& type = leaf.type;
  if (type->kind == TypeKind::Opaque || (type->isStruct() && type->name.starts_with("(lambda")))
    builder_.refuse("passing " + quote(name) + ", of type " + quote(type->name) + ", is not supported here",
                    "pass numbers, pointers and named structs of these");
  for (const auto [position, part] : llvm::enumerate(value.parts)) {
    const Field field =
        type->isStruct() ? type->fields[position] : Field{"", type->element, position * type->element->bytes};
    addLeaves(operation, operands, {leaf.parameter, leaf.offset + field.offset, field.type}, name + "." + field.name,
              part);
  }
  if (!type->isLeaf() && !type->isPointer()) return;
  operation.leaves.push_back(leaf);
  if (type->isLeaf()) return operands.push_back(builder_.inactive ? detach(value.scalar) : value.scalar);
  if (type->element->isPointer() || (value.target && Builder::regionsOf(value).empty()))
    builder_.refuse(
        quote(name) + (type->element->isPointer() ? " points to pointers" : " may point to a variable of the host's") +
            ", which adgen can't follow",
        "pass pointers to device memory, each by itself or in a struct");
  operands.push_back(builder_.addressIn(value, type, /*isChecked=*/true));
  if (value.target)
    operation.arrays.push_back({name, type->element, Builder::regionsOf(value), true, !type->constElement});
}

void Importer::Host::emitLaunch(const clang::FunctionDecl& kernel, const std::vector<Value>& configuration,
                                const std::vector<Value>& arguments, std::map<std::size_t, RootPtr> passedOn) {
  const auto& [callee, unknown] = importLaunched(kernel, signature_.mode, context_);
  Operation operation{.unknown = unknown,
                      .callee = callee,
                      .function = spellFunction(kernel),
                      .passedOn = std::move(passedOn),
                      .isInactive = builder_.inactive || context_.annotations.isInactive(kernel)};
  std::vector<Expr> operands;
  for (const auto [position, parameter] : llvm::enumerate(kernel.parameters()))
    addLeaves(operation, operands, {position, 0, importer_.typeOf(parameter->getType())},
              callee->signature.parameters[position].name, arguments[position]);
  for (const Argument* argument : callee->signature.arguments())
    for (const DeviceVariable& variable : callee->signature.deviceVariables)
      if (argument->isVariable && llvm::StringRef(argument->name).ltrim(':') == variable.name) {
        const Value start = symbol(argument->name, variable.type);
        operation.arrays.push_back(
            {argument->name, start.target.value().type, Builder::regionsOf(start), true, true, true});
      }
  unknown ? addVariablesReachedBy(kernel, operation) : describeUses(operation);
  if (llvm::none_of(operation.arrays, std::mem_fn(&Operation::Array::isWritten))) return;  // it only prints

  std::vector<Expr> settings;
  for (const Value& extent : llvm::ArrayRef(configuration).take_front(2))
    settings.push_back(adgen::call("dim3", {extent.parts[0].scalar, extent.parts[1].scalar, extent.parts[2].scalar},
                                   opaqueType("dim3")));
  if (!isZero(configuration[2].scalar)) settings.push_back(configuration[2].scalar);
  operands.push_back(braced(settings, opaqueType("adgen::Launch")));
  emitOperation(std::move(operation), adgen::call("launch", std::move(operands), intType()));
}

// A result is an array of one element, in host memory.
std::optional<Value> Importer::Host::callSupplied(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::optional<Supplied> supplied =
      builder_.inactive ? std::nullopt : findSupplied(function, signature_.mode, context_, builder_.location);
  if (!supplied) return std::nullopt;
  const TypePtr result = importer_.typeOf(function.getReturnType());
  for (const clang::ParmVarDecl* parameter : function.parameters())
    if ((parameter->getType()->isReferenceType() && !parameter->getType().getNonReferenceType().isConstQualified()) ||
        !(result->isScalar() || result->name == "void"))
      builder_.refuse(quote(function.getNameAsString()) +
                          " has a supplied derivative, and hands something back by a reference or in an object",
                      "return a number, or write through a pointer");
  const auto callee =
      std::make_shared<const Kernel>(Kernel{suppliedSignature(function, *supplied->line, supplied->names, context_)});
  Operation operation{.kind = Operation::Kind::Supplied,
                      .unknown = supplied->missing,
                      .callee = callee,
                      .function = spellFunction(function),
                      .derivative = spellFunction(*supplied->function)};
  joinStreams(arguments);
  std::vector<Value> passed =
      importer_.inAnyOrder(arguments.size(), [&](std::size_t at) { return importer_.value(arguments[at]); });
  const bool hasResult = callee->signature.parameters.size() > passed.size();
  if (hasResult)
    passed.push_back(
        allocate("result", result, integerLiteral(static_cast<std::int64_t>(result->bytes)), Memory::Host));
  std::vector<Expr> operands;
  std::vector<std::function<void()>> afterwards;
  for (const auto [position, parameter] : llvm::enumerate(callee->signature.parameters)) {
    const Value lent =
        parameter.type->isPointer() ? lend(passed[position], parameter.type, afterwards) : passed[position];
    addLeaves(operation, operands, {position, 0, parameter.type}, parameter.name, lent);
  }
  for (Operation::Array& array : operation.arrays) {
    const Argument* argument = callee->signature.findArgument(array.name);
    const Role role = argument ? argument->role : Role::Constant;
    if (role != Role::Constant) array.isWritten = role != Role::In;
    array.isRead = role != Role::Out && !(hasResult && &array == &operation.arrays.back());
    if (role == Role::Out && !argument->size)
      refuse(callee->signature.location,
             "adgen needs the size of " + quote(array.name) + ", all of which the call must store",
             "add size(" + array.name + ": COUNT), or declare it inout");
  }
  for (const clang::FunctionDecl* called : {&function, supplied->function}) {
    addVariablesReachedBy(*called, operation);
    noteCalledAsItIs(*called);
  }
  emitOperation(std::move(operation), adgen::call("supplied", std::move(operands), intType()));
  for (const std::function<void()>& copyBack : afterwards) copyBack();
  if (!hasResult) return result->isEnum ? builder_.zero(result) : Value{};
  Value returned = builder_.load(passed.back().target.value());
  builder_.pin(returned, function.getNameAsString() + "_result");
  return returned;
}

}  // namespace adgen
