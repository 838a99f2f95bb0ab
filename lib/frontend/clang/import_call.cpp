// Calls of functions that have a body. A helper from scalars to a scalar stays a call, so that output grows in step
// with input. Anything else is inlined, so that the analyses see every access to memory.
#include <clang/AST/Attr.h>

#include "frontend/clang/declarations.h"
#include "frontend/clang/host_importer.h"
#include "frontend/clang/importer.h"
#include "frontend/clang/purity.h"
#include "support/limits.h"
#include "support/scope_exit.h"
#include "tree/collectives.h"
#include "tree/walk.h"

namespace adgen {
namespace {

void findReturns(const clang::Stmt* stmt, std::vector<const clang::Stmt*>& returns) {
  if (!stmt || llvm::isa<clang::LambdaExpr>(stmt)) return;
  if (llvm::isa<clang::ReturnStmt>(stmt)) returns.push_back(stmt);
  for (const clang::Stmt* child : stmt->children()) findReturns(child, returns);
}

// Whether generated code, which stands outside all classes and functions, can refer to it.
bool canBeNamed(const clang::NamedDecl& member) {
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(member.getDeclContext());
  if (!owner) return !member.getDeclContext()->isFunctionOrMethod();
  return member.getAccess() == clang::AS_public && owner->getIdentifier() && canBeNamed(*owner);
}

// A loop would need a tape, which only a kernel can be given.
bool standsAlone(const Function& helper) {
  const bool takesFloats = llvm::any_of(helper.parameters, [](const Var& var) { return var->type->isFloat(); });
  bool alone = true;
  forEachStmt(helper.body, [&](const Stmt& stmt) {
    if ((stmt.as<Invoke>() &&
         (stmt.as<Invoke>()->call->callee->isUnrepeatable || stmt.as<Invoke>()->call->callee->form.empty())) ||
        holdsCollective(stmt) || (stmt.as<Loop>() && takesFloats))
      alone = false;
  });
  forEachNode(helper.body, [&](const Expr& node) {
    if (node->var && (node->var->isMemory() || node->var->storage == Storage::Builtin)) alone = false;
    if (node->callee && node->callee->readsPosition) alone = false;
    // Its caller may pack or unpack the same floats, which cancels only if both are in one body.
    if (node->is(Meaning::Pack) || node->is(Meaning::Piece)) alone = false;
  });
  return alone;
}

}  // namespace

std::optional<ScalarFunction> Importer::asScalarFunction(const clang::FunctionDecl& function) {
  const auto isPlainScalar = [&](clang::QualType type) {
    return typeOf(type)->isScalar() && !typeOf(type)->isEnum && !typeOf(type)->isNarrow();
  };
  if (function.isVariadic() || !isPlainScalar(function.getReturnType()) || function.isOverloadedOperator())
    return std::nullopt;
  if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function))
    if (!method->isStatic() || !canBeNamed(*method)) return std::nullopt;
  ScalarFunction result{context_.spell(function), {}, typeOf(function.getReturnType())};
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    const clang::QualType type = parameter->getType().getNonReferenceType();
    if (!isPlainScalar(type) || (parameter->getType()->isReferenceType() && !type.isConstQualified()))
      return std::nullopt;
    result.parameters.push_back(typeOf(type));
  }
  return result;
}

Value Importer::callValue(const clang::CallExpr& expr) { return host_ ? host_->call(expr) : plainCall(expr); }

Value Importer::plainCall(const clang::CallExpr& expr) {
  const clang::FunctionDecl* function = expr.getDirectCallee();
  if (!function && expr.getCallee()->getType()->isFunctionPointerType()) {
    try {
      function = static_cast<const clang::FunctionDecl*>(value(expr.getCallee()).function);
    } catch (const Refusal&) {
      function = nullptr;  // the call is the better thing to report
    }
  }
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  if (!function || (method && method->isVirtual()) || llvm::isa<clang::CUDAKernelCallExpr>(expr))
    builder_.refuse(
        "calls through pointers that are set at run time, virtual calls and launches from a kernel are not supported",
        "call a __device__ function by name, or pass it as a template argument");
  Arguments arguments(expr.arg_begin(), expr.arg_end());
  const auto* operation = llvm::dyn_cast<clang::CXXOperatorCallExpr>(&expr);
  const bool isNarrowMember = method && !method->isStatic() && involvesNarrow(*method);
  const bool isPlainCopy =
      method && (method->isTrivial() || (isNarrowMember && operation &&
                                         (typeOf(arguments[0]->getType())->isNarrow() ||
                                          method->isCopyAssignmentOperator() || method->isMoveAssignmentOperator())));
  if (operation && operation->isAssignmentOp() && !isPlainCopy) return callAssignment(*function, arguments);
  if (method && method->isLambdaStaticInvoker()) {  // whose own body is empty
    const clang::CXXMethodDecl& body = *method->getParent()->getLambdaCallOperator();
    if (body.isTemplated())
      builder_.refuse("a generic lambda as a function pointer is not supported", "pass the lambda itself");
    return inlineCall(body, operands(body, arguments), std::nullopt);
  }
  if (operation && method && method->isStatic()) arguments.erase(arguments.begin());
  if (!method || method->isStatic()) {
    const bool mayBeConstant =
        function->getBuiltinID() != 0 || (arguments.empty() && !context_.sources.isUserCode(function->getLocation()));
    const Expr known = mayBeConstant ? constant(expr) : nullptr;
    return known ? Value{known} : callFunction(*function, arguments);
  }

  const auto* memberCall = llvm::dyn_cast<clang::CXXMemberCallExpr>(&expr);
  const clang::Expr* object = memberCall ? memberCall->getImplicitObjectArgument() : arguments.front();
  if (!memberCall) arguments.erase(arguments.begin());
  const auto evaluateObject = [&] {
    return object->getType()->isPointerType() ? value(object) : Value{.target = place(object)};
  };
  if (isNarrowMember && typeOf(method->getFunctionObjectParameterType())->isNarrow() &&
      llvm::isa<clang::CXXConversionDecl>(method)) {
    const Place self = pointee(evaluateObject());
    return convertNarrow(builder_.load(self), self.type, typeOf(method->getReturnType()));
  }
  if (isPlainCopy && arguments.size() == 1) {  // assignment, whose right side comes first
    const TypePtr type = typeOf(method->getFunctionObjectParameterType());
    Value copied = type->isNarrow() ? convertNarrow(arguments.front(), type) : value(arguments.front());
    Value self = after(copied, evaluateObject);
    builder_.store(pointee(self), copied);
    return self;
  }
  Place self = pointee(evaluateObject());
  builder_.pin(self, self.object->name);
  return inlineCall(*function, operands(*function, arguments), self);
}

Value Importer::callFunction(const clang::FunctionDecl& function, const Arguments& arguments) {
  if (std::optional<Value> result = callSupplied(function, arguments)) return *result;
  if (std::optional<Value> result = callByRule(function, arguments)) return *result;
  if (!context_.sources.isUserCode(function.getLocation()) || function.getBuiltinID() != 0)
    if (std::optional<Value> result = callToolkit(function, arguments)) return *result;
  if (context_.annotations.isInactive(function) && !function.hasBody()) return callInactive(function, arguments);
  if (CalleePtr helper = helperFor(function)) return callScalar(std::move(helper), function, arguments);
  return inlineOrCall(function, operands(function, arguments));
}

// What can't be inlined may still be called, as long as no derivative has to pass through it.
Value Importer::inlineOrCall(const clang::FunctionDecl& function, const std::vector<Value>& arguments) {
  try {
    Value result;
    builder_.emit(builder_.capture([&] { result = inlineCall(function, arguments, std::nullopt); }));
    return result;
  } catch (const Refusal& refusal) {
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
    const bool takesArrays = llvm::any_of(function.parameters(), [&](const clang::ParmVarDecl* parameter) {
      return parameter->getType()->isPointerType() && !innermostElement(typeOf(parameter->getType()))->isHandle();
    });
    if (takesArrays || (method && !canBeNamed(*method)) || !canPassUnread(function) ||
        !isPure(function, context_.errors))
      throw;
    return callUnread(function, arguments, refusal.first());
  }
}

// An overloaded assignment evaluates its right side first, as the built-in ones do.
Value Importer::callAssignment(const clang::FunctionDecl& function, const Arguments& arguments) {
  Value right = operand(arguments[1], function.parameters().back()->getType());
  if (!llvm::isa<clang::CXXMethodDecl>(function)) {
    const Value left = after(right, [&] { return operand(arguments[0], function.parameters().front()->getType()); });
    return inlineCall(function, {left, right}, std::nullopt);
  }
  Place self = pointee(after(right, [&] { return Value{.target = place(arguments[0])}; }));
  builder_.pin(self, self.object->name);
  return inlineCall(function, {right}, self);
}

std::vector<Value> Importer::operands(const clang::FunctionDecl& function, const Arguments& arguments) {
  return inAnyOrder(std::min<std::size_t>(function.getNumParams(), arguments.size()),
                    [&](std::size_t at) { return operand(arguments[at], function.getParamDecl(at)->getType()); });
}

std::vector<Expr> Importer::scalars(const Arguments& arguments) {
  const std::vector<Value> values =
      inAnyOrder(arguments.size(), [&](std::size_t at) { return Value{scalar(arguments[at])}; });
  std::vector<Expr> passed;
  for (const Value& each : values) passed.push_back(each.scalar);
  return passed;
}

Value Importer::callScalar(CalleePtr callee, const clang::FunctionDecl& function, const Arguments& arguments) {
  return {call(std::move(callee), scalars(arguments), typeOf(function.getReturnType()))};
}

// Null if the function has to be inlined.
CalleePtr Importer::helperFor(const clang::FunctionDecl& function) {
  if (host_) return nullptr;
  if (const auto known = context_.helpers.find(function.getCanonicalDecl()); known != context_.helpers.end())
    return known->second;
  if (!asScalarFunction(function) || !context_.sources.isUserCode(function.getLocation())) return nullptr;
  // Through a reference it may reach the neighbours, and a value in its place may pick another overload.
  const auto isReference = [](const clang::ParmVarDecl* parameter) { return parameter->getType()->isReferenceType(); };
  if (llvm::any_of(function.parameters(), isReference) || !context_.isSpelledSurely(function)) return nullptr;
  const clang::FunctionDecl& definition = definitionOf(function);
  Callee callee{.name = context_.spell(function)};
  if (!context_.annotations.isInactive(function) || !isPure(definition, context_.errors)) {
    try {
      std::shared_ptr<Function> helper;
      settle(context_, [&](Importer& importer) {
        importer.builder_.location = builder_.location;
        helper = importer.importHelper(definition);
      });
      if (!standsAlone(*helper)) return context_.helpers[function.getCanonicalDecl()] = nullptr;
      context_.module.helpers.push_back(helper);
      callee.body = helper;
    } catch (const Refusal& refusal) {
      if (!isPure(definition, context_.errors)) throw;
      callee.unknown = refusal.first();  // it matters only if a derivative has to pass through
    }
  }
  return context_.helpers[function.getCanonicalDecl()] = std::make_shared<const Callee>(std::move(callee));
}

std::shared_ptr<Function> Importer::importHelper(const clang::FunctionDecl& function) {
  auto helper = std::make_shared<Function>();
  helper->name = function.getNameAsString();
  helper->location = context_.sources.locate(function.getLocation());
  helper->result = makeLocal("result", typeOf(function.getReturnType()), Standing::Temporary);
  builder_.origin = std::make_shared<const Origin>(Origin{helper->location, helper->name + "(...)"});
  if (const auto* body = llvm::dyn_cast<clang::CompoundStmt>(function.getBody()); body && !body->body_empty())
    setOrigin(*body->body_back());
  helper->body = builder_.capture([&] {
    std::vector<Value> arguments;
    std::set<std::string> names;
    for (const clang::ParmVarDecl* parameter : function.parameters()) {
      // The members of a pack share one name.
      const std::string name =
          claimName(parameter->getName().empty() ? "unnamed" : parameter->getNameAsString(), names);
      const auto root = std::make_shared<const Root>(Root{name, typeOf(parameter->getType())});
      const Place passed = Builder::external(root, Storage::Parameter);
      helper->parameters.push_back(builder_.scalarAt(passed)->var);
      arguments.push_back(builder_.load(passed));
    }
    const Expr result = inlineCall(function, std::move(arguments), std::nullopt).scalar;
    builder_.emit(Declare{helper->result, result});
  });
  return helper;
}

const clang::FunctionDecl& Importer::definitionOf(const clang::FunctionDecl& function) {
  const std::string name = quote(function.getNameAsString());
  const clang::FunctionDecl* definition = function.getDefinition();
  context_.errors.refuseErrorsIn(definition ? *definition : function);
  if (fullNameOf(function).starts_with("::nvcuda::wmma::"))
    builder_.refuse(
        "tensor cores are not supported",
        "write the product with loops, or keep it in a kernel of its own and write that kernel's backward pass");
  if (!definition || !definition->doesThisDeclarationHaveABody())
    builder_.refuse(name + " has no body here and no rule, so adgen can't tell what it does",
                    "include its definition, " +
                        std::string(builder_.isOnHost ? "supply its adjoint with '#pragma adgen adjoint'"
                                                      : "give it a rule with --rules") +
                        ", or mark it '#pragma adgen inactive' if no derivative passes through it");
  if (llvm::is_contained(context_.callStack, definition) || context_.callStack.size() > limits::kCallDepth)
    builder_.refuse("the call of " + name + " is recursive or nested too deeply",
                    "write it as a loop, or supply its adjoint with '#pragma adgen adjoint'");
  return *definition;
}

Value Importer::inlineCall(const clang::FunctionDecl& function, std::vector<Value> arguments,
                           std::optional<Place> self) {
  const clang::FunctionDecl& definition = definitionOf(function);
  if (host_) host_->refuseDeviceBranches(definition);
  context_.callStack.push_back(&definition);
  const ScopeExit leave([&] { context_.callStack.pop_back(); });
  const llvm::SaveAndRestore inactive(builder_.inactive,
                                      builder_.inactive || context_.annotations.isInactive(function));
  Frame frame{.self = std::move(self)};
  for (const auto& [parameter, argument] : llvm::zip(definition.parameters(), arguments)) {
    std::string name = parameter->getName().ltrim('_').str();
    if (name.empty()) name = "unnamed";
    const bool isReference = parameter->getType()->isReferenceType() && !argument.function;
    if (isReference) builder_.pin(argument, name);
    frame.variables.emplace(parameter, isReference ? pointee(argument)
                                                   : builder_.bind(parameter, name, typeOf(parameter->getType()),
                                                                   Standing::Temporary, argument));
  }
  const llvm::SaveAndRestore inFrame(frame_, &frame);
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&definition))
    initializeMembers(*constructor, pointee({.target = frame.self}));
  else if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&definition);
           method && method->getParent()->isLambda() && frame.self)
    bindCaptures(*method->getParent());
  return runBody(definition);
}

Value Importer::runBody(const clang::FunctionDecl& function) {
  context_.annotations.refuseStraysIn(function);
  const clang::QualType type = function.getReturnType();
  const auto* body = llvm::dyn_cast<clang::CompoundStmt>(function.getBody());
  if (!body) refuseConstruct(*function.getBody());
  const auto* last = body->body_empty() ? nullptr : llvm::dyn_cast<clang::ReturnStmt>(body->body_back());
  std::vector<const clang::Stmt*> returns;
  findReturns(body, returns);
  const bool mayStopDerivative = builder_.inactive || llvm::any_of(returns, [&](const clang::Stmt* stmt) {
                                   return !context_.annotations.before(*stmt).empty();
                                 });

  // With one `return`, at the end, the result needs no variable and may be any place.
  if (last && !type->isVoidType() && returns.size() == 1 &&
      (type->isReferenceType() || type->isPointerType() || body->size() == 1) && !mayStopDerivative) {
    for (const clang::Stmt* stmt : llvm::drop_end(body->body())) importStmt(stmt);
    const llvm::SaveAndRestore origin(builder_.origin);
    setOrigin(*last);
    return operand(last->getRetValue(), type);
  }

  // A const reference that carries no derivative becomes a copy.
  const bool isCopied = type->isReferenceType() && type.getNonReferenceType().isConstQualified() && mayStopDerivative;
  frame_->returnsReference = type->isReferenceType() && !isCopied;
  if (!type->isVoidType()) {
    const TypePtr held = typeOf(type.getNonReferenceType());
    const std::string name = function.getIdentifier() ? function.getName().ltrim('_').str() + "_result" : "result";
    frame_->result = builder_.declare(name, frame_->returnsReference ? pointerTo(held) : held, Standing::Temporary);
  }
  frame_->onReturn = std::make_shared<const Label>(Label{"returned"});
  emitScope(frame_->onReturn, [&] { importStmt(body); });
  if (!frame_->result || isCopied) return {.target = frame_->result};
  const Value result = builder_.load(*frame_->result);
  if (result.target && result.target->object->age > frame_->result->object->age)
    builder_.refuse(
        "this returns the address of " + quote(result.target->object->name) + ", which is local to the call",
        "return its value, or declare it outside the function");
  return result;
}

}  // namespace adgen
