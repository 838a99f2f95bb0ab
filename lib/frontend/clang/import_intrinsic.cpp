// Calls that are known by name: those with a rule, and CUDA's own functions.
#include <cmath>

#include "frontend/clang/importer.h"
#include "frontend/clang/library_names.h"
#include "frontend/clang/purity.h"
#include "tree/bits.h"

namespace adgen {
namespace {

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
                              return x->getASTContext().hasSameUnqualifiedType(x->getType(), y->getType());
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
  if (rule->inactive && definition && !isToolkit && !(signature && isPure(*definition, context_.errors))) {
    const llvm::SaveAndRestore inactive(builder_.inactive, true);
    return inlineCall(function, operands(function, arguments), std::nullopt);
  }
  if (rule->inactive) return callInactive(function, arguments);
  if (!signature && rule->builtIn) return std::nullopt;
  if (!signature)
    builder_.refuse(
        "the rule for " + quote(name) + " can't be used: rules are for functions that take and return numbers",
        "remove it, so that adgen differentiates the function's body, or supply the adjoint with '#pragma adgen "
        "adjoint'");
  const auto isInteger = [](const TypePtr& type) { return !type->isFloat(); };
  // An integer may hold the bits of an active float, so a function of integers alone is left unread.
  if (rule->builtIn && llvm::all_of(signature->parameters, isInteger) &&
      (isInteger(signature->result) || name.starts_with("__")))
    return std::nullopt;
  if (isToolkit && !(host_ && function.isInStdNamespace()))
    signature->name = context_.hidingNames.contains(name) ? "::" + name : name;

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
  if (name.starts_with("atomic") && function.getDeclContext()->getRedeclContext()->isTranslationUnit())
    return callAtomic(function, arguments);
  if (name.starts_with("clock"))
    return unrepeatable(
        name, {}, {}, function.getReturnType(),
        {builder_.location, "the gradient depends on " + quote(name) + ", which gives another value each time",
         "pass the value in as a parameter"},
        asWritten(function, {}));
  if (mode_ == Mode::Forward && startsWithAny(name, {"__threadfence", "__trap"}))
    builder_.emit(
        Invoke{call(std::make_shared<const Callee>(Callee{.name = name, .meaning = Meaning::Fence, .hasEffects = true}),
                    {}, intType()),
               {}});
  if (startsWithAny(name, {"__threadfence", "__trap", "__brkpt", "__nanosleep", "__builtin_trap",
                           "__builtin_unreachable", "__builtin_assume"}) &&
      function.getReturnType()->isVoidType())
    return Value{};
  if (name == "__builtin_expect" || name == "__builtin_assume_aligned") return value(arguments.front());
  if (function.isInStdNamespace() && arguments.size() == 1 &&
      (name == "move" || name == "forward" || name == "as_const"))
    return Value{.target = place(arguments.front())};
  if (name.ends_with("addressof") && function.getBuiltinID() != 0) return Value{.target = place(arguments.front())};
  if (name == "__builtin_is_constant_evaluated") return Value{boolLiteral(false)};
  if (std::optional<Value> result = callOnMemory(function, arguments)) return result;
  if (std::optional<Value> result = callNarrow(function, arguments)) return result;
  if (std::optional<Value> result = callDefinition(function, arguments)) return result;

  if (!function.getDeclContext()->getRedeclContext()->isTranslationUnit() || function.isOverloadedOperator() ||
      !canPassUnread(function))
    return std::nullopt;
  const bool takesState = llvm::any_of(function.parameters(), [&](const clang::ParmVarDecl* parameter) {
    return innermostElement(typeOf(parameter->getType()))->isHandle();
  });
  const bool isTexture = startsWithAny(name, {"tex1D", "tex2D", "tex3D", "texCubemap"});
  const bool takesNumbers = asScalarFunction(function) || involvesNarrow(function);
  if (!takesState && !isTexture && !(takesNumbers && isPure(function, context_.errors))) return std::nullopt;
  const Diagnostic unknown{
      builder_.location, "the gradient passes through " + quote(name) + ", which has no derivative rule",
      "compute the value with floating-point operations, wrap this in a function and give that a rule with "
      "--rules or an adjoint with '#pragma adgen adjoint', or mark the statement '#pragma adgen inactive'"};
  if (isTexture || !asScalarFunction(function)) return callUnread(function, operands(function, arguments), unknown);
  // A plain call, since the analyses of indices know min and max by name.
  return callScalar(std::make_shared<const Callee>(Callee{.name = context_.spell(function), .unknown = unknown}),
                    function, arguments);
}

// Loads and stores with cache hints, copies of bytes, and bits that are seen as another type.
std::optional<Value> Importer::callOnMemory(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string whole = function.getNameAsString();
  llvm::StringRef name = whole;
  if (startsWithAny(name, {"__ldg", "__ldc", "__ldlu"})) return builder_.load(pointee(value(arguments.front())));
  if (startsWithAny(name, {"__stw", "__stc"})) {
    Value address = value(arguments[0]);
    const Value stored = after(address, [&] { return value(arguments[1]); });
    builder_.store(pointee(address), stored);
    return Value{};
  }
  if (name.starts_with("__") && name.contains("_as_") && arguments.size() == 1 &&
      !llvm::isa<clang::CXXMethodDecl>(function)) {
    const TypePtr from = typeOf(function.getParamDecl(0)->getType()), to = typeOf(function.getReturnType());
    if (from->isScalar() && to->isScalar() && from->bytes == to->bytes)
      return Value{packBits(to, from, {scalar(arguments[0])}, builder_.location)};
  }
  name.consume_front("__builtin_");
  if ((name != "memcpy" && name != "memset") || arguments.size() != 3) return std::nullopt;
  const auto typed = [&](const clang::Expr* pointer) {
    for (pointer = pointer->IgnoreParens(); pointer->getType()->isVoidPointerType();) {
      const auto* conversion = llvm::dyn_cast<clang::CastExpr>(pointer);
      if (!conversion || !conversion->getSubExpr()->getType()->isPointerType() ||
          conversion->getCastKind() == clang::CK_LValueToRValue)
        break;
      pointer = conversion->getSubExpr()->IgnoreParens();
    }
    return value(pointer);
  };
  std::vector<Value> passed = {typed(arguments[0])};
  passed.push_back(after(passed, [&] { return typed(arguments[1]); }));
  const Expr bytes = after(passed, [&] { return value(arguments[2]); }).scalar;
  if (name == "memcpy")
    builder_.copyBytes(pointee(passed[0]), pointee(passed[1]), bytes);
  else
    builder_.fillBytes(pointee(passed[0]), passed[1].scalar, bytes);
  return Value{.target = builder_.reinterpreted(pointee(passed[0]), typeOf(context_.ast.VoidTy))};
}

// Those in templates/frontend/definitions.cuh.
std::optional<Value> Importer::callDefinition(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string whole = function.getNameAsString();
  llvm::StringRef name = whole;
  name.consume_front("__builtin_");
  for (const char* suffix : {"", "f"})
    for (const clang::NamedDecl* found : context_.lookUp("adgen_definitions::" + name.str() + suffix))
      if (const auto* stand = llvm::dyn_cast<clang::FunctionDecl>(found); stand && haveSameParameters(*stand, function))
        return inlineCall(*stand, operands(*stand, arguments), std::nullopt);
  return std::nullopt;
}

}  // namespace adgen
