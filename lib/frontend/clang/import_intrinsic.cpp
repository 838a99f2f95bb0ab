// Calls that are known by name: those with a rule, and CUDA's own functions.
#include <cmath>

#include "frontend/clang/importer.h"
#include "frontend/clang/purity.h"

namespace adgen {
namespace {

bool startsWithAny(llvm::StringRef name, std::initializer_list<const char*> prefixes) {
  return llvm::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

// threadIdx.x is a call of __cuda_builtin_threadIdx_t::__fetch_builtin_x in Clang's headers.
Var builtinFetchedBy(const clang::FunctionDecl& function) {
  const std::string name = function.getQualifiedNameAsString();
  for (const Builtin which : {Builtin::ThreadIdx, Builtin::BlockIdx, Builtin::BlockDim, Builtin::GridDim})
    for (unsigned axis = 0; axis < kAxes; ++axis)
      if (const Var& var = builtin(which, axis);
          name == "__cuda_builtin_" + var->name + "_t::__fetch_builtin_" + var->path[1])
        return var;
  return nullptr;
}

// The name that rules know a function by.
std::string ruleNameOf(const clang::FunctionDecl& function, const clang::PrintingPolicy& policy, bool isToolkit) {
  std::string qualified;
  llvm::raw_string_ostream out(qualified);
  function.printQualifiedName(out, policy);
  llvm::StringRef name = qualified;
  if (isToolkit && !name.consume_front("std::")) name.consume_front("__builtin_");
  return name.str();
}

bool haveSameParameters(const clang::FunctionDecl& a, const clang::FunctionDecl& b) {
  return std::ranges::equal(a.parameters(), b.parameters(),
                            [](const clang::ParmVarDecl* x, const clang::ParmVarDecl* y) {
                              return clang::ASTContext::hasSameUnqualifiedType(x->getType(), y->getType());
                            });
}

}  // namespace

std::optional<Value> Importer::callByRule(const clang::FunctionDecl& function, const Arguments& arguments) {
  const clang::FunctionDecl* definition = function.getDefinition();
  const bool isToolkit =
      !context_.sources.isUserCode((definition ? definition : function.getFirstDecl())->getLocation());
  const std::string name = ruleNameOf(function, context_.types.policy(), isToolkit);
  const Rule* rule = context_.rules.find(name, arguments.size());
  if (!rule || (rule->builtIn && !isToolkit) || name.starts_with("clock")) return std::nullopt;
  if (rule->builtIn && name.starts_with("nan")) return Value{literal(std::nan(""), typeOf(function.getReturnType()))};
  std::optional<ScalarFunction> signature = asScalarFunction(function);

  // Another call of an impure function need not give the same value, so its body is read after all.
  if (rule->inactive && definition && !isToolkit && !(signature && isPure(*definition, context_.sources))) {
    const llvm::SaveAndRestore inactive(builder_.inactive, true);
    return inlineCall(function, operands(function, arguments), std::nullopt);
  }
  if (rule->inactive) return callInactive(function, arguments);
  if (!signature && rule->builtIn) return std::nullopt;
  if (!signature)
    builder_.refuse(
        "the rule for " + quote(name) + " can't be used: rules are for functions that take and return numbers",
        "remove it, so that adgen differentiates the function's body");
  const auto isInteger = [](const TypePtr& type) { return !type->isFloat(); };
  if (rule->builtIn && isInteger(signature->result) && llvm::all_of(signature->parameters, isInteger))
    return std::nullopt;
  if (isToolkit) signature->name = context_.hidingNames.contains(name) ? "::" + name : name;

  const auto findOverloads = [&](const std::string& wanted) {
    std::vector<ScalarFunction> overloads;
    for (const clang::NamedDecl* found : context_.lookUp(wanted))
      if (const auto* candidate = llvm::dyn_cast<clang::FunctionDecl>(found))
        if (const std::optional<ScalarFunction> overload = asScalarFunction(*candidate)) overloads.push_back(*overload);
    return overloads;
  };
  return callScalar(applyRule(*rule, *signature, findOverloads), function, arguments);
}

std::optional<Value> Importer::callToolkit(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string name = function.getNameAsString();
  if (const Var position = builtinFetchedBy(function)) return Value{refTo(position)};
  if (std::optional<Value> result = callCollective(function, arguments)) return result;
  if (name.starts_with("atomic")) return callAtomic(function, arguments);
  if (name.starts_with("clock"))
    return unrepeatable(
        name, {}, {}, function.getReturnType(),
        {builder_.location, "the gradient depends on " + quote(name) + ", which gives another value each time",
         "pass the value in as a parameter"});
  if (startsWithAny(name, {"__threadfence", "__trap", "__brkpt", "__nanosleep", "__builtin_trap",
                           "__builtin_unreachable", "__builtin_assume"}) &&
      function.getReturnType()->isVoidType())
    return Value{};
  if (name == "__builtin_expect" || name == "__builtin_assume_aligned") return value(arguments.front());
  if (startsWithAny(name, {"__ldg", "__ldc", "__ldlu"})) return builder_.load(pointee(value(arguments.front())));
  if (name == "__stwt") {
    const std::vector<Value> passed = operands(function, arguments);
    builder_.store(pointee(passed[0]), passed[1]);
    return Value{};
  }
  if (function.isInStdNamespace() && arguments.size() == 1 && (name == "move" || name == "forward"))
    return Value{.target = place(arguments.front())};

  for (const char* suffix : {"", "f"})
    for (const clang::NamedDecl* found : context_.lookUp("adgen_definitions::" + name + suffix))
      if (const auto* stand = llvm::dyn_cast<clang::FunctionDecl>(found); stand && haveSameParameters(*stand, function))
        return inlineCall(*stand, operands(*stand, arguments), std::nullopt);

  const bool isGlobal = function.getDeclContext()->getRedeclContext()->isTranslationUnit();
  if (!isGlobal || !asScalarFunction(function) || !isPure(function, context_.sources)) return std::nullopt;
  const Diagnostic unknown{
      builder_.location, "the gradient passes through " + quote(name) + ", which has no derivative rule",
      "compute the value with floating-point operations, wrap this in a function and give that a rule "
      "with --rules, or mark the statement '#pragma adgen inactive'"};
  return callScalar(std::make_shared<const Callee>(Callee{.name = context_.spell(function), .unknown = unknown}),
                    function, arguments);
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
  auto callee = std::make_shared<const Callee>(Callee{.name = name, .unknown = std::move(reason), .hasEffects = true});
  if (!updates.empty()) builder_.emit(Invoke{call(std::move(callee), std::move(reads), intType()), std::move(updates)});
  return returned;
}

}  // namespace adgen
