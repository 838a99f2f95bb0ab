// Lvalues, and the assignments that yield them.
#include <clang/AST/Attr.h>

#include "frontend/clang/host_importer.h"
#include "frontend/clang/importer.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// Takes the declarations out of a branch's arm, so that what it made can be used after the branch.
Block hoistDeclarations(Block& arm) {
  Block declarations, rest;
  for (Stmt& stmt : arm) {
    const Var var = stmt.as<Declare>() ? declaredBy(stmt) : nullptr;
    if (!var) {
      rest.push_back(std::move(stmt));
      continue;
    }
    declarations.push_back({Declare{var, literal(0, var->scalarType())}, stmt.origin});
    if (var->isArray()) continue;  // the importer starts those as zero
    const Var made = stmt.as<Declare>()->var = makeVariable(*var);
    rest.insert(rest.end(), {stmt, {Assign{refTo(var), refTo(made)}, stmt.origin}});
  }
  arm = std::move(rest);
  return declarations;
}

// An assignment yields its target, whose address it may change if that is loaded.
void pinIfLoaded(Builder& builder, Place& target) {
  const auto isLoaded = [](const Expr& index) {
    return anyNode(index, [](const Expr& node) { return node->var && node->var->isArray(); });
  };
  if (target.alternatives.empty() && llvm::any_of(target.indices, isLoaded)) builder.pin(target, target.object->name);
}

}  // namespace

Place Importer::place(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  const auto at = pointAt(expr->getExprLoc());
  return expr->isGLValue() ? dispatchPlace(*expr) : materialize(value(expr), expr->getType(), expr);
}

Place Importer::dispatchPlace(const clang::Expr& expr) {
  if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(&expr)) return variablePlace(*use->getDecl());
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&expr)) {
    if (llvm::isa<clang::VarDecl>(member->getMemberDecl())) return variablePlace(*member->getMemberDecl());
    const Place whole = member->isArrow() ? pointee(value(member->getBase())) : place(member->getBase());
    const auto* field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl());
    if (!field) refuseConstruct(expr);
    const Place part = memberPlace(whole, *field);
    return field->getType()->isReferenceType() ? pointee(builder_.load(part)) : part;
  }
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(&expr)) {
    Value array = value(element->getBase());
    const Value index = after(array, [&] { return value(element->getIdx()); });
    return Builder::advance(pointee(array), index.scalar);
  }
  if (const auto* operation = llvm::dyn_cast<clang::UnaryOperator>(&expr)) {
    if (operation->getOpcode() == clang::UO_Deref) return pointee(value(operation->getSubExpr()));
    if (!operation->isIncrementDecrementOp()) refuseConstruct(expr);
    Place target = place(operation->getSubExpr());
    pinIfLoaded(builder_, target);
    step(*operation, target);
    return target;
  }
  if (const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(&expr)) {
    if (operation->isAssignmentOp()) return assign(*operation);
    if (!operation->isCommaOp()) refuseConstruct(expr);
    discard(operation->getLHS());
    return place(operation->getRHS());
  }
  if (const auto* conversion = llvm::dyn_cast<clang::CastExpr>(&expr)) return castPlace(*conversion);
  if (const auto* invocation = llvm::dyn_cast<clang::CallExpr>(&expr)) return pointee(callValue(*invocation));
  if (const auto* temporary = llvm::dyn_cast<clang::MaterializeTemporaryExpr>(&expr))
    return place(temporary->getSubExpr());
  if (const auto* full = llvm::dyn_cast<clang::FullExpr>(&expr)) return place(full->getSubExpr());
  if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(&expr)) return place(argument->getExpr());
  if (const auto* compound = llvm::dyn_cast<clang::CompoundLiteralExpr>(&expr))
    return place(compound->getInitializer());
  if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(&expr)) return conditionalPlace(*choice);
  if (const auto* once = llvm::dyn_cast<clang::OpaqueValueExpr>(&expr); once && frame_->shared.contains(once))
    return frame_->shared.at(once);
  if (const auto* member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(&expr)) return place(member->getExpr());
  if (const auto* replaced = llvm::dyn_cast<clang::SubstNonTypeTemplateParmExpr>(&expr))
    return place(replaced->getReplacement());
  if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(&expr); list && list->getNumInits() == 1)
    return place(list->getInit(0));
  if (const auto* function = llvm::dyn_cast<clang::PredefinedExpr>(&expr)) return place(function->getFunctionName());
  if (const auto* text = llvm::dyn_cast<clang::StringLiteral>(&expr)) {
    std::string spelled;
    llvm::raw_string_ostream out(spelled);
    text->outputString(out);
    return Builder::external(std::make_shared<const Root>(Root{spelled, typeOf(text->getType())}), Storage::Memory);
  }
  refuseConstruct(expr);
}

Place Importer::conditionalPlace(const clang::ConditionalOperator& expr) {
  const Expr condition = builder_.pin(scalar(expr.getCond()), "chosen");
  if (plainValue(condition)) return place(isOne(condition) ? expr.getTrueExpr() : expr.getFalseExpr());
  Value then, otherwise;
  If branch{condition, builder_.capture([&] { then.target = place(expr.getTrueExpr()); }),
            builder_.capture([&] { otherwise.target = place(expr.getFalseExpr()); })};
  if (!branch.then.empty() || !branch.otherwise.empty()) {
    for (Block* arm : {&branch.then, &branch.otherwise}) builder_.emit(hoistDeclarations(*arm));
    builder_.emit(std::move(branch));
  }
  return pointee(choose(condition, then, otherwise));
}

Place Importer::pointee(const Value& pointer) const {
  if (!pointer.target) builder_.refuse("this pointer is always null", "test it before it is used");
  return *pointer.target;
}

Place Importer::materialize(const Value& value, clang::QualType type, const void* key) {
  return builder_.bind(key, "value", typeOf(type.getNonReferenceType()), Standing::Temporary, value);
}

Place Importer::variablePlace(const clang::ValueDecl& declaration) {
  if (const auto local = frame_->variables.find(&declaration); local != frame_->variables.end()) return local->second;
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (variable && variable->hasLocalStorage() && variable->isConstexpr())
    return place(variable->getInit());  // a lambda needn't capture it
  if (!variable || variable->hasLocalStorage())
    builder_.refuse(quote(declaration.getNameAsString()) + " can't be used as a value here",
                    "call functions by name, and don't use a variable in its own initialiser");
  return globalPlace(*variable);
}

Place Importer::globalPlace(const clang::VarDecl& variable) {
  if (const std::optional<Place> unknown = host_ ? host_->unknownGlobal(variable) : std::nullopt) return *unknown;
  if (const auto known = globals_.find(variable.getCanonicalDecl()); known != globals_.end()) return known->second;
  if (host_) return globals_[variable.getCanonicalDecl()] = host_->globalPlace(variable);
  if (variable.hasAttr<clang::CUDASharedAttr>()) return globals_[variable.getCanonicalDecl()] = sharedPlace(variable);
  const std::string name = context_.spell(variable);
  const auto* constantSpace = variable.getAttr<clang::CUDAConstantAttr>();
  const bool isOnDevice = variable.hasAttr<clang::CUDADeviceAttr>() || (constantSpace && !constantSpace->isImplicit());
  // A constant that only the host has in memory is still a value on the device.
  if (const clang::Expr* init = variable.getAnyInitializer(); init && !isOnDevice) return place(init);
  if (!isOnDevice && typeOf(variable.getType())->isStruct() && typeOf(variable.getType())->fields.empty())
    return builder_.declare("tag", typeOf(variable.getType()), Standing::Temporary);
  // Like a parameter, it counts as a pointer to its elements, or to itself.
  const TypePtr type = typeOf(variable.getMostRecentDecl()->getType());
  const auto root = std::make_shared<const Root>(
      Root{.name = name, .type = pointerTo(type->isArray() ? type->element : type), .isReference = !type->isArray()});
  if (context_.sources.isUserCode(variable.getLocation()))
    deviceVariables_.emplace_back(DeviceVariable{name.substr(name.find_first_not_of(':')), type}, root);
  Place where = Builder::external(root, Storage::Memory);
  if (type->isArray()) where.type = where.object->type = type;
  return globals_[variable.getCanonicalDecl()] = type->isArray() ? where : where.entered();
}

Place Importer::castPlace(const clang::CastExpr& expr) {
  const bool changesNothing =
      expr.getCastKind() == clang::CK_NoOp || expr.getCastKind() == clang::CK_UserDefinedConversion;
  return changesNothing ? place(expr.getSubExpr()) : pointee(castValue(expr));
}

Place Importer::assign(const clang::BinaryOperator& expr) {
  Value right = value(expr.getRHS());
  Place target = pointee(after(right, [&] { return Value{.target = place(expr.getLHS())}; }));
  pinIfLoaded(builder_, target);
  const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&expr);
  if (!compound) {
    builder_.store(target, right);
    return target;
  }
  const Op op = binaryOpFor(expr.getOpcodeStr().drop_back().str());
  // An adjoint can only be added to, so a view of one is told apart into members before it is loaded.
  builder_.branchOver(target.isAdjoint ? builder_.settled(target).value_or(target) : target, [&](const Place& one) {
    const Value old = builder_.load(one);
    if (one.type->isPointer()) return builder_.store(one, pointerArithmetic(op, old, right, one.type));
    const TypePtr type = scalarTypeOf(compound->getComputationLHSType());
    builder_.store(
        one, {binary(op, cast(old.scalar, type), expr.isShiftAssignOp() ? right.scalar : cast(right.scalar, type))});
  });
  return target;
}

void Importer::step(const clang::UnaryOperator& expr, const Place& target) {
  const Op op = expr.isIncrementOp() ? Op::Add : Op::Subtract;
  builder_.branchOver(target, [&](const Place& one) {
    const Value old = builder_.load(one);
    if (!old.scalar) return builder_.store(one, pointerArithmetic(op, old, {integerLiteral(1)}, one.type));
    const TypePtr type = old.scalar->type->bytes < intType()->bytes ? intType() : old.scalar->type;
    builder_.store(one, {binary(op, cast(old.scalar, type), literal(1, type))});
  });
}

}  // namespace adgen
