// The statements, objects and calls of host code.
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>

#include "frontend/clang/declarations.h"
#include "frontend/clang/host_effects.h"
#include "frontend/clang/host_importer.h"
#include "frontend/clang/library_names.h"
#include "support/scope_exit.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

bool holdsGoto(const clang::Stmt* stmt) {
  return stmt && (llvm::isa<clang::GotoStmt>(stmt) || llvm::any_of(stmt->children(), holdsGoto));
}

// The object comes first.
std::vector<const clang::Expr*> argumentsOf(const clang::CallExpr& expr) {
  std::vector<const clang::Expr*> arguments(expr.arg_begin(), expr.arg_end());
  if (const auto* member = llvm::dyn_cast<clang::CXXMemberCallExpr>(&expr))
    arguments.insert(arguments.begin(), member->getImplicitObjectArgument());
  return arguments;
}

}  // namespace

Importer::Host::Host(Importer& importer, const Signature& signature)
    : importer_(importer), builder_(importer.builder_), context_(importer.context_), signature_(signature) {
  builder_.isOnHost = true;
}

// A throw ends the derivative with an error, so no handler runs.
bool Importer::Host::importStmt(const clang::Stmt& stmt) {
  if (const auto* attempt = llvm::dyn_cast<clang::CXXTryStmt>(&stmt))
    return importer_.importStmt(attempt->getTryBlock()), true;
  if (const auto* jump = llvm::dyn_cast<clang::GotoStmt>(&stmt); jump && labels_.contains(jump->getLabel()))
    return builder_.emit(Jump{labels_.at(jump->getLabel())}), true;
  const auto* block = llvm::dyn_cast<clang::CompoundStmt>(&stmt);
  return block && importLabelled(*block);
}

// A goto forwards to a label in a block around it, as clean-up code has them. C++ lets it pass only declarations with
// no initialiser, which are made ahead.
bool Importer::Host::importLabelled(const clang::CompoundStmt& block) {
  const llvm::ArrayRef<const clang::Stmt*> body(block.body_begin(), block.body_end());
  const auto isLabel = [](const clang::Stmt* stmt) { return llvm::isa<clang::LabelStmt>(stmt); };
  const auto* const last = llvm::find_if(llvm::reverse(body), isLabel).base();
  const auto* const first = llvm::find_if(body, holdsGoto);
  if (last == body.begin() || first >= last || std::any_of(body.begin(), first, isLabel)) return false;
  for (const clang::Stmt* stmt : llvm::ArrayRef(body.begin(), first)) importer_.importStmt(stmt);
  for (const clang::Stmt* stmt : llvm::ArrayRef(first, last)) {
    const auto* label = llvm::dyn_cast<clang::LabelStmt>(stmt);
    if (label) labels_[label->getDecl()] = std::make_shared<const Label>(Label{"skips"});
    if (const auto* declared = llvm::dyn_cast<clang::DeclStmt>(stmt)) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(*declared->decl_begin());
      if (variable && variable->hasInit() && !llvm::isa<clang::CXXConstructExpr>(variable->getInit()))
        builder_.refuse("a goto passes the initialiser of " + quote(variable->getNameAsString()),
                        "declare it before the first goto");
      importer_.importStmt(stmt);
    }
  }
  Block passed;
  for (const clang::Stmt* stmt : llvm::ArrayRef(first, body.end())) {
    const bool isAhead = stmt != last[-1] && llvm::is_contained(llvm::ArrayRef(first, last), stmt);
    if (const auto* label = llvm::dyn_cast<clang::LabelStmt>(stmt)) {
      passed = {{Scope{labels_.extract(label->getDecl()).mapped(), std::move(passed)}, builder_.origin}};
      stmt = label->getSubStmt();
    }
    if (!isAhead || !llvm::isa<clang::DeclStmt>(stmt))
      append(passed, builder_.capture([&] { importer_.importStmt(stmt); }));
  }
  builder_.emit(std::move(passed));
  return true;
}

bool Importer::Host::importDeclaration(const clang::VarDecl& variable) {
  if (!variable.hasLocalStorage())
    return !variable.getType().isConstant(context_.ast) || !variable.hasConstantInitialization();
  skipDestructors(variable.getType());
  const TypePtr type = importer_.typeOf(variable.getType());
  if (!innermostElement(type)->isForeign || type->isPointer()) return false;
  const Place object = builder_.declare(variable.getNameAsString(), type, Standing::Named);
  importer_.frame_->variables.insert_or_assign(&variable, object);
  if (variable.hasInit() && !importVector(variable, object)) importer_.value(variable.getInit());
  return true;
}

std::optional<Value> Importer::Host::value(const clang::Expr& expr) {
  const TypePtr type = importer_.typeOf(expr.getType());
  if (llvm::isa<clang::CXXThrowExpr>(expr))
    return builder_.emit(Invoke{abandonCall(signature_, builder_.location), {}}), Value{};
  if (llvm::isa<clang::CXXConstructExpr, clang::InitListExpr, clang::CallExpr>(expr) && expr.isPRValue())
    skipDestructors(expr.getType());
  if (const auto* freed = llvm::dyn_cast<clang::CXXDeleteExpr>(&expr)) skipDestructors(freed->getDestroyedType());
  if (llvm::isa<clang::CXXDeleteExpr, clang::GNUNullExpr>(expr)) return Value{};
  if (const auto* made = llvm::dyn_cast<clang::CXXNewExpr>(&expr)) {
    const clang::Expr* init = made->getInitializer();
    const auto* list = llvm::dyn_cast_or_null<clang::InitListExpr>(init);
    const bool isZeroed = !init || llvm::isa<clang::ImplicitValueInitExpr>(init) ||
                          (list && list->getNumInits() == 0) ||
                          (made->getConstructExpr() && made->getConstructExpr()->getConstructor()->isTrivial());
    if (!made->isArray() || !isZeroed || made->getNumPlacementArgs() > 0 || !type->isPointer())
      builder_.refuse("this form of 'new' is not supported", "use a local variable, or new T[n] for plain numbers");
    const Expr count = adgen::cast(importer_.scalar(*made->getArraySize()), offsetType());
    sites_.push_back(made);
    const ScopeExit leave([&] { sites_.pop_back(); });
    return allocate("array", type->element, ByteOffset(count, type->element->bytes).in(1), Memory::Host);
  }
  if (!innermostElement(type)->isForeign || type->isPointer() || llvm::isa<clang::CallExpr, clang::CastExpr>(expr))
    return std::nullopt;
  if (const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(&expr)) {
    if (context_.sources.isUserCode(made->getConstructor()->getLocation()))
      builder_.member(builder_.declare("", type, Standing::Named), 0, type);
    return callForeign(*made->getConstructor(), {made->arg_begin(), made->arg_end()}, expr.getType());
  }
  for (const clang::Stmt* child : expr.children())
    if (const auto* part = llvm::dyn_cast_or_null<clang::Expr>(child)) importer_.discard(part);
  return builder_.zero(type);
}

std::optional<Value> Importer::Host::cast(const clang::CastExpr& expr) {
  const clang::Expr* from = expr.getSubExpr();
  const TypePtr source = importer_.typeOf(from->getType()), type = importer_.typeOf(expr.getType());
  const clang::CastKind kind = expr.getCastKind();
  if (!expr.path_empty() && innermostElement(source)->isForeign)
    return expr.isGLValue() ? Value{.target = importer_.place(from)} : importer_.value(from);
  if (kind == clang::CK_LValueToRValue || kind == clang::CK_ToVoid || kind == clang::CK_UserDefinedConversion ||
      expr.isGLValue() || (!source->isAddress() && !type->isAddress()))
    return std::nullopt;
  // cudaStreamPerThread and its kin stand for the context's stream, as the null stream does.
  if (kind == clang::CK_NullToPointer || (kind == clang::CK_IntegralToPointer && importer_.constant(*from)))
    return builder_.zero(type);
  if (source->isAddress() && type->isAddress()) return Value{convertAddress(importer_.scalar(from), type->pointer)};
  if (kind != clang::CK_PointerToBoolean)
    builder_.refuse("converting " + quote(spell(source)) + " to " + quote(spell(type)) + " is not supported",
                    "keep a handle in a variable of its own type");
  return Value{adgen::cast(importer_.scalar(from), boolType())};
}

Value Importer::Host::call(const clang::CallExpr& expr) {
  sites_.push_back(&expr);
  const ScopeExit leave([&] { sites_.pop_back(); });
  if (const auto* kernelCall = llvm::dyn_cast<clang::CUDAKernelCallExpr>(&expr)) return launch(*kernelCall), Value{};
  const clang::FunctionDecl* function = expr.getDirectCallee();
  if (!function) return importer_.plainCall(expr);
  if (function->isNoReturn()) return builder_.emit(Invoke{abandonCall(signature_, builder_.location), {}}), Value{};
  if (std::optional<Value> result = callSupplied(*function, argumentsOf(expr))) return *result;
  const std::string name = function->getNameAsString();
  const bool isOwn = context_.sources.isUserCode(function->getLocation()) && function->getBuiltinID() == 0 &&
                     (function->hasBody() || !isOfLibrary(name));
  return isOwn ? callOwn(*function, expr) : callSystem(*function, expr);
}

std::variant<Value, Refusal> Importer::Host::tryToInline(const clang::CallExpr& expr, Block& body) {
  Value result;
  try {
    body = builder_.capture([&] { result = importer_.plainCall(expr); });
  } catch (const Refusal& refusal) {
    return refusal;
  }
  return result;
}

Value Importer::Host::callOwn(const clang::FunctionDecl& function, const clang::CallExpr& expr) {
  const bool isMarked = context_.annotations.isInactive(function);
  const bool mayBeCalled =
      (builder_.inactive || isMarked) && !llvm::isa<clang::CXXMethodDecl>(function) && !function.isVariadic();
  if (mayBeCalled && !function.hasBody()) return callLibrary(function, argumentsOf(expr));
  Block body;
  const std::variant<Value, Refusal> outcome = tryToInline(expr, body);
  if (const Value* result = std::get_if<Value>(&outcome)) {
    // What it hands to a library for its own sake, or gets from one, the derivative can only do by calling it.
    const auto isUnseen = [&](const Stmt& stmt) {
      return stmt.as<Invoke>() && stmt.as<Invoke>()->call->callee->isUnrepeatable &&
             (operationOf(stmt) ? !stmt.as<Invoke>()->updates.empty() : function.getReturnType()->isArithmeticType());
    };
    if (isMarked && mayBeCalled && anyStmt(body, isUnseen)) return callLibrary(function, argumentsOf(expr));
    builder_.emit(std::move(body));
    return *result;
  }
  if (mayBeCalled) return callLibrary(function, argumentsOf(expr));
  const Refusal& refusal = std::get<Refusal>(outcome);
  if (effectsOf(function).touchesData) throw Refusal(refusal);
  noteSkipped(function);
  return callForeign(function, argumentsOf(expr), expr.getCallReturnType(context_.ast), refusal.first());
}

Value Importer::Host::callSystem(const clang::FunctionDecl& function, const clang::CallExpr& expr) {
  const Arguments arguments = argumentsOf(expr);
  const std::string name = function.getNameAsString();
  if (std::optional<Value> result = callRuntime(function, arguments)) return *result;
  // A generator that the function makes gives the same numbers again. The caller's has moved on.
  const clang::Decl* generator = arguments.empty() ? nullptr : arguments[0]->getReferencedDeclOfCallee();
  if (const auto* address = arguments.empty() ? nullptr : llvm::dyn_cast<clang::UnaryOperator>(arguments[0]);
      address && name.starts_with("curandCreateGenerator"))
    generators_.insert(generator = address->getSubExpr()->getReferencedDeclOfCallee());
  if (isOfLibrary(name) ||
      (name.starts_with("curand") && (builder_.inactive || (generator && generators_.contains(generator)))))
    return callLibrary(function, arguments);
  const auto isForeign = [&](clang::QualType type) { return innermostElement(importer_.typeOf(type))->isForeign; };
  const bool isMove = function.getBuiltinID() != 0 && function.isInStdNamespace();
  if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
      method && method->getParent()->getName() == "vector" && method->isInstance()) {
    const Place object = arguments[0]->getType()->isPointerType() ? importer_.pointee(importer_.value(arguments[0]))
                                                                  : importer_.place(arguments[0]);
    if (std::optional<Value> result = callVector(*method, object, {arguments.begin() + 1, arguments.end()}))
      return *result;
  }
  const bool mayBeRead = !function.isVariadic() && !isForeign(expr.getType()) &&
                         !fullNameOf(function).starts_with("::thrust") &&
                         llvm::none_of(arguments, [&](const clang::Expr* own) { return isForeign(own->getType()); });
  if (mayBeRead || isMove || name.starts_with("__builtin_")) {
    Block body;
    const std::variant<Value, Refusal> outcome = tryToInline(expr, body);
    builder_.emit(std::move(body));
    if (const Value* result = std::get_if<Value>(&outcome)) return *result;
    // What the user's lambda does mustn't be lost.
    if (llvm::any_of(arguments, [](const clang::Expr* own) {
          return own->getType()->getAsCXXRecordDecl() && own->getType()->getAsCXXRecordDecl()->isLambda();
        }))
      throw Refusal(std::get<Refusal>(outcome));
  }
  return callForeign(function, arguments, expr.getCallReturnType(context_.ast));
}

// The file is parsed as the device sees it.
void Importer::Host::refuseDeviceBranches(const clang::FunctionDecl& function) const {
  const clang::SourceManager& sources = context_.ast.getSourceManager();
  if (context_.sources.isUserCode(function.getLocation()) &&
      clang::Lexer::getSourceText(sources.getExpansionRange(function.getSourceRange()), sources,
                                  context_.ast.getLangOpts())
          .contains("__CUDA_ARCH__"))
    builder_.refuse("host code calls " + quote(function.getNameAsString()) + ", which tests __CUDA_ARCH__",
                    "give the host a function of its own");
}

void Importer::Host::checkResult(const clang::FunctionDecl& function, const Value& result) {
  refuseDeviceBranches(function);
  const TypePtr type = importer_.typeOf(function.getReturnType());
  if (!type->isEnum || type->name != "cudaError") return;
  const Expr failed = binary(Op::NotEqual, result.scalar, literal(0, result.scalar->type));
  builder_.emit(If{failed, builder_.capture([&] { emitRunCall("check", {adgen::cast(result.scalar, type)}); }), {}});
}

void Importer::Host::emitRunCall(const std::string& member, std::vector<Expr> operands, Meaning meaning) {
  builder_.emit(Invoke{
      runCall(signature_, member, std::move(operands), intType(), {.meaning = meaning, .hasEffects = true}), {}});
}

// It gets the variables of its regions once they are all known.
void Importer::Host::emitOperation(Operation operation, const Expr& made, std::vector<Var> updates) {
  for (const Operation::Array& array : operation.arrays)
    for (const RegionPtr& region : array.regions)
      if (array.isWritten) updates.push_back(region->variables.at(floatType()->name));
  for (const std::shared_ptr<Region>& region : builder_.regions)
    for (const Operation::Array& array : operation.arrays)
      if (operation.callee && llvm::is_contained(array.regions, region)) region->isOnDevice = true;
  operation.location = builder_.location;
  Callee callee = *made->callee;
  callee.hasEffects = true;
  callee.operation = std::make_shared<const Operation>(std::move(operation));
  builder_.emit(Invoke{adgen::call(std::make_shared<const Callee>(std::move(callee)), made->operands, intType()),
                       std::move(updates)});
}

void Importer::Host::finish(Block& body) {
  refuseStaleGlobals();
  body.insert(body.begin(), prologue_.begin(), prologue_.end());
  std::set<RegionPtr> launchedOn, calledOn;
  forEachStmtIn(body, [&](Stmt& stmt) {
    const Operation* operation = operationOf(stmt);
    if (!operation) return;
    auto& [made, updates] = *stmt.as<Invoke>();
    std::vector<Expr> operands = made->operands;
    for (const Operation::Array& array : operation->arrays)
      for (const RegionPtr& region : array.regions) {
        if (!operation->isTransfer() && !made->callee->isUnrepeatable)
          (operation->kind == Operation::Kind::Launch ? launchedOn : calledOn).insert(region);
        for (const Var& var : llvm::make_second_range(region->variables)) {
          if (array.isRead) operands.push_back(refTo(var));
          if (array.isWritten && !llvm::is_contained(updates, var)) updates.push_back(var);
        }
      }
    made = withOperands(made, std::move(operands));
  });
  // Memory that both processors can reach becomes one's own. A library is taken to use pinned memory from the host.
  rewrite(body, [&](const Expr& node) {
    if (!twoSided_.contains(node->callee)) return node;
    const auto& [region, memory] = twoSided_.at(node->callee);
    if (launchedOn.contains(region) || (calledOn.contains(region) && memory == Memory::Managed)) return node;
    return runCall(signature_, "allocate_on_host<" + spell(node->type->pointer->element) + ">", node->operands,
                   node->type);
  });
}

}  // namespace adgen
