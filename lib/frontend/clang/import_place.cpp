// Lvalues, and the assignments that yield them.
#include <clang/AST/Attr.h>

#include "frontend/clang/importer.h"

namespace adgen {

Place Importer::place(const clang::Expr* expr) {
  expr = expr->IgnoreParens();
  const auto at = pointAt(expr->getExprLoc());
  return expr->isGLValue() ? dispatchPlace(*expr) : materialize(value(expr), expr->getType());
}

Place Importer::dispatchPlace(const clang::Expr& expr) {
  if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(&expr)) return variablePlace(*use->getDecl());
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&expr)) {
    if (llvm::isa<clang::VarDecl>(member->getMemberDecl())) return variablePlace(*member->getMemberDecl());
    const Place whole = member->isArrow() ? pointee(value(member->getBase())) : place(member->getBase());
    return builder_.member(whole, member->getMemberDecl()->getNameAsString());
  }
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(&expr)) {
    Value array = value(element->getBase());
    const Value index = after(array, [&] { return value(element->getIdx()); });
    return builder_.advance(pointee(array), index.scalar);
  }
  if (const auto* operation = llvm::dyn_cast<clang::UnaryOperator>(&expr)) {
    if (operation->getOpcode() == clang::UO_Deref) return pointee(value(operation->getSubExpr()));
    if (!operation->isIncrementDecrementOp()) refuseConstruct(expr);
    Place target = place(operation->getSubExpr());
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
  if (llvm::isa<clang::ConditionalOperator>(expr)) {
    if (expr.getType().isConstQualified()) return materialize(value(&expr), expr.getType());
    builder_.refuse("a conditional that chooses which variable to change is not supported yet", "use 'if' and 'else'");
  }
  refuseConstruct(expr);
}

Place Importer::pointee(const Value& pointer) const {
  if (!pointer.target) builder_.refuse("this pointer is always null", "test it before it is used");
  return *pointer.target;
}

Place Importer::materialize(const Value& value, clang::QualType type) {
  return builder_.declare("value", typeOf(type.getNonReferenceType()), Standing::Temporary, &value);
}

Place Importer::variablePlace(const clang::ValueDecl& declaration) {
  if (const auto local = frame_->variables.find(&declaration); local != frame_->variables.end()) return local->second;
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
  if (!variable || variable->hasLocalStorage())
    builder_.refuse(quote(declaration.getNameAsString()) + " can't be used as a value here",
                    "call functions by name, and don't use a variable in its own initialiser");
  return globalPlace(*variable);
}

Place Importer::globalPlace(const clang::VarDecl& variable) {
  if (const auto known = globals_.find(variable.getCanonicalDecl()); known != globals_.end()) return known->second;
  if (variable.hasAttr<clang::CUDASharedAttr>()) return globals_[variable.getCanonicalDecl()] = sharedPlace(variable);
  const std::string name = context_.spell(variable);
  const auto* constantSpace = variable.getAttr<clang::CUDAConstantAttr>();
  const bool isOnDevice = variable.hasAttr<clang::CUDADeviceAttr>() || (constantSpace && !constantSpace->isImplicit());
  if (const clang::Expr* init = variable.getAnyInitializer(); init && !isOnDevice) return place(init);
  const auto root = std::make_shared<const Root>(Root{name, typeOf(variable.getMostRecentDecl()->getType())});
  if (context_.sources.isUserCode(variable.getLocation()))
    deviceVariables_.push_back({name.substr(name.find_first_not_of(':')), root->type});
  Place where = Builder::external(root, Storage::Memory);
  globals_.emplace(variable.getCanonicalDecl(), where);
  return where;
}

Place Importer::castPlace(const clang::CastExpr& expr) {
  const clang::Expr* from = expr.getSubExpr();
  switch (expr.getCastKind()) {
    case clang::CK_NoOp:
      // Nothing can be stored through a const view, so a copy of whichever side a conditional picks will do.
      if (llvm::isa<clang::ConditionalOperator>(from->IgnoreParens()) && expr.getType().isConstQualified())
        return materialize(value(from), expr.getType());
      return place(from);
    case clang::CK_UserDefinedConversion: return place(from);
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase: {
      Place base = place(from);
      base.type = typeOf(expr.getType());
      return base;
    }
    default: return pointee(castValue(expr));
  }
}

Place Importer::assign(const clang::BinaryOperator& expr) {
  Value right = value(expr.getRHS());
  Place target = pointee(after(right, [&] { return Value{.target = place(expr.getLHS())}; }));
  if (const auto* compound = llvm::dyn_cast<clang::CompoundAssignOperator>(&expr)) {
    const Op op = binaryOpFor(expr.getOpcodeStr().drop_back().str());
    const Value old = builder_.load(target);
    if (target.type->isPointer()) {
      right = pointerArithmetic(op, old, right, target.type);
    } else {
      const TypePtr type = scalarTypeOf(compound->getComputationLHSType());
      right = {binary(op, cast(old.scalar, type), expr.isShiftAssignOp() ? right.scalar : cast(right.scalar, type))};
    }
  }
  builder_.store(target, right);
  return target;
}

void Importer::step(const clang::UnaryOperator& expr, const Place& target) {
  const Op op = expr.isIncrementOp() ? Op::Add : Op::Subtract;
  const Value old = builder_.load(target);
  builder_.store(target, old.scalar ? Value{binary(op, old.scalar, literal(1, old.scalar->type))}
                                    : pointerArithmetic(op, old, {integerLiteral(1)}, target.type));
}

}  // namespace adgen
