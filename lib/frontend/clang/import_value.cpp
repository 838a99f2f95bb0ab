// Rvalues. Side effects are emitted as statements, in C++'s order, and what is left is a pure expression.
#include <clang/AST/Attr.h>

#include "frontend/clang/host_importer.h"
#include "frontend/clang/importer.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Parentheses and the nodes that only record how Clang arrived at an expression.
const clang::Expr* unwrap(const clang::Expr* expr) {
  if (const auto* inner = llvm::dyn_cast<clang::ParenExpr>(expr)) return inner->getSubExpr();
  if (const auto* inner = llvm::dyn_cast<clang::FullExpr>(expr)) return inner->getSubExpr();
  if (const auto* inner = llvm::dyn_cast<clang::CXXDefaultArgExpr>(expr)) return inner->getExpr();
  if (const auto* inner = llvm::dyn_cast<clang::CXXDefaultInitExpr>(expr)) return inner->getExpr();
  if (const auto* inner = llvm::dyn_cast<clang::CXXBindTemporaryExpr>(expr)) return inner->getSubExpr();
  if (const auto* inner = llvm::dyn_cast<clang::PseudoObjectExpr>(expr)) return inner->getResultExpr();
  if (const auto* inner = llvm::dyn_cast<clang::SubstNonTypeTemplateParmExpr>(expr)) return inner->getReplacement();
  if (const auto* inner = llvm::dyn_cast<clang::CXXRewrittenBinaryOperator>(expr)) return inner->getSemanticForm();
  return nullptr;
}

// The variable that an lvalue is, or is a member or an element of.
const clang::VarDecl* underlyingVariable(const clang::Expr* expr) {
  expr = expr->IgnoreParenImpCasts();
  if (const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(expr)) return llvm::dyn_cast<clang::VarDecl>(use->getDecl());
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(expr))
    return underlyingVariable(element->getBase());
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(expr);
  if (!member) return nullptr;
  const auto* staticMember = llvm::dyn_cast<clang::VarDecl>(member->getMemberDecl());
  return staticMember ? staticMember : underlyingVariable(member->getBase());
}

void addReadsOf(const Value& value, VarSet& reads) {
  for (const Expr& expr : {value.scalar, value.nullWhen, value.target ? value.target->base : nullptr})
    if (expr) addReads(expr, reads);
  for (const Expr& index : value.target ? value.target->indices : std::vector<Expr>{}) addReads(index, reads);
  for (const Value& part : value.parts) addReadsOf(part, reads);
}

}  // namespace

TypePtr Importer::scalarTypeOf(clang::QualType type) { return builder_.zero(typeOf(type)).scalar->type; }

Value Importer::value(const clang::Expr* expr) {
  while (const clang::Expr* inner = unwrap(expr)) expr = inner;
  const auto at = pointAt(expr->getExprLoc());
  const auto deeper = descend();
  if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(expr)) return conditionalValue(*choice);
  if (expr->getType()->isFunctionType()) return functionValue(expr);
  if (!expr->isGLValue()) return dispatchValue(*expr);
  if (const clang::VarDecl* variable = underlyingVariable(expr); variable && !frame_->variables.contains(variable)) {
    if (const Expr known = constant(*expr)) {
      const bool hasName = llvm::isa<clang::DeclRefExpr>(expr) && variable->getDeclContext()->isFileContext() &&
                           !llvm::isa<clang::VarTemplateSpecializationDecl>(variable) &&
                           !expr->getType()->isEnumeralType() && context_.isSpelledSurely(*variable);
      return {hasName ? named(known, context_.spell(*variable)) : known};
    }
  }
  const Place where = place(expr);
  if (!expr->getType().isVolatileQualified() || host_) return builder_.load(where);
  const auto isGlobal = [](const Place& option) { return option.object->root && !option.object->root->isShared; };
  if (llvm::any_of(optionsOf(where), isGlobal) || (!where.type->isScalar() && where.object->root))
    builder_.refuse(
        "a volatile read suggests that threads communicate without a barrier, so adgen can't tell which store it sees",
        "drop 'volatile', and put __syncwarp() or __syncthreads() between each store and its readers");
  Value loaded = builder_.load(where);
  if (loaded.scalar)
    forEachNode(loaded.scalar, [&](const Expr& node) {
      if (node->var && node->var->isShared()) volatileReads_.try_emplace(node->var, builder_.location);
    });
  return loaded;
}

Expr Importer::scalar(const clang::Expr* expr) {
  Expr result = value(expr).scalar;
  if (!result)
    builder_.refuse("a pointer or struct stands where adgen supports only numbers", "pass or use a plain number");
  return result;
}

void Importer::discard(const clang::Expr* expr) {
  while (const clang::Expr* inner = unwrap(expr)) expr = inner;
  const auto at = pointAt(expr->getExprLoc());
  const auto deeper = descend();
  const auto* update = llvm::dyn_cast<clang::UnaryOperator>(expr);
  const auto* sequence = llvm::dyn_cast<clang::BinaryOperator>(expr);
  const auto* invocation = llvm::dyn_cast<clang::CallExpr>(expr);
  if (update && update->isIncrementDecrementOp()) {
    step(*update, place(update->getSubExpr()));
  } else if (sequence && sequence->isCommaOp()) {
    discard(sequence->getLHS());
    discard(sequence->getRHS());
  } else if (expr->HasSideEffects(context_.ast) && !(invocation && importAtomicUpdate(*invocation))) {
    expr->isGLValue() ? static_cast<void>(place(expr)) : static_cast<void>(value(expr));
  }
}

Value Importer::operand(const clang::Expr* expr, clang::QualType type) {
  return type->isReferenceType() && !expr->getType()->isFunctionType() ? Value{.target = place(expr)} : value(expr);
}

Value Importer::functionValue(const clang::Expr* expr) {
  if (const auto* target = llvm::dyn_cast<clang::UnaryOperator>(expr)) return value(target->getSubExpr());
  const auto* named = llvm::dyn_cast_or_null<clang::FunctionDecl>(expr->getReferencedDeclOfCallee());
  return named ? Value{.function = named->getCanonicalDecl()} : builder_.load(place(expr));
}

// GNU's ({ ...; last; })
Value Importer::statementValue(const clang::StmtExpr& expr) {
  const clang::CompoundStmt& body = *expr.getSubStmt();
  const bool hasValue = !expr.getType()->isVoidType();
  for (const clang::Stmt* stmt : llvm::drop_end(body.body(), hasValue ? 1 : 0)) importStmt(stmt);
  return hasValue ? value(llvm::cast<clang::ValueStmt>(body.body_back())->getExprStmt()) : Value{};
}

Value Importer::after(llvm::MutableArrayRef<Value> earlier, llvm::function_ref<Value()> later) {
  Value result;
  Block effects = builder_.capture([&] { result = later(); });
  const auto isBarrier = [](const Stmt& stmt) { return stmt.as<Barrier>() != nullptr; };
  if (!writesOf(effects).empty() || anyStmt(effects, isBarrier))
    for (Value& pending : earlier) builder_.pin(pending, "operand");
  builder_.emit(std::move(effects));
  return result;
}

// Compilers for GPUs go from left to right, as this does. GCC mostly goes the other way.
std::vector<Value> Importer::inAnyOrder(std::size_t count, llvm::function_ref<Value(std::size_t)> evaluate) {
  std::vector<Value> values;
  VarSet changed, used;
  const auto evaluateNext = [&] {
    Value value;
    Block effects = builder_.capture([&] { value = evaluate(values.size()); });
    VarSet changes = writesOf(effects), uses = mentionsOf(effects);
    addReadsOf(value, uses);
    for (const Var& var : uses)
      if ((changed.contains(var) || (changes.contains(var) && used.contains(var))) && !var->isShared())
        builder_.refuse(
            "C++ leaves the order of these operands open, and one changes " + quote(var->name) + ", which another uses",
            "compute them one by one, into variables of their own");
    changed.merge(changes);
    used.merge(uses);
    builder_.emit(std::move(effects));
    return value;
  };
  const bool isOrderKnown = !host_ && !context_.isForHostCompiler;
  while (values.size() < count)
    values.push_back(after(values, [&] { return isOrderKnown ? evaluate(values.size()) : evaluateNext(); }));
  return values;
}

// Null unless Clang can work out the value.
Expr Importer::constant(const clang::Expr& expr) {
  clang::Expr::EvalResult result;
  if (!typeOf(expr.getType())->isScalar() || typeOf(expr.getType())->isNarrow() ||
      !expr.EvaluateAsRValue(result, context_.ast) || result.HasSideEffects)
    return nullptr;
  const TypePtr type = scalarTypeOf(expr.getType());
  if (result.Val.isFloat()) return literal(result.Val.getFloat().convertToDouble(), type);
  if (!result.Val.isInt()) return nullptr;
  const llvm::APSInt& number = result.Val.getInt();
  return type->isBool() ? boolLiteral(number.getBoolValue())
                        : integerLiteral(number.extOrTrunc(64).getSExtValue(), type);
}

Value Importer::dispatchValue(const clang::Expr& expr) {
  if (const std::optional<Value> result = host_ ? host_->value(expr) : std::nullopt) return *result;
  if (const auto* conversion = llvm::dyn_cast<clang::CastExpr>(&expr)) return castValue(*conversion);
  if (const auto* operation = llvm::dyn_cast<clang::UnaryOperator>(&expr)) return unaryValue(*operation);
  if (const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(&expr)) return binaryValue(*operation);
  if (const auto* invocation = llvm::dyn_cast<clang::CallExpr>(&expr)) return callValue(*invocation);
  if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&expr)) return construct(*construction);
  if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(&expr)) {
    const bool isAggregate = list->getType()->isRecordType() || list->getType()->isArrayType();
    if (list->getNumInits() == 1 && (list->isTransparent() || !isAggregate)) return value(list->getInit(0));
    return listValue(list->getType(), list->inits(), list->getInitializedFieldInUnion(), list->getArrayFiller());
  }
  if (const auto* list = llvm::dyn_cast<clang::CXXParenListInitExpr>(&expr))
    return listValue(list->getType(), list->getInitExprs(), list->getInitializedFieldInUnion(), list->getArrayFiller());
  if (const auto* list = llvm::dyn_cast<clang::CXXStdInitializerListExpr>(&expr)) {
    const Place elements = place(list->getSubExpr());
    const TypePtr& count = typeOf(expr.getType())->fields.at(1).type;
    return {.parts = {{.target = Builder::firstElement(elements)},
                      {literal(static_cast<double>(
                                   context_.ast.getAsConstantArrayType(list->getSubExpr()->getType())->getZExtSize()),
                               count)}}};
  }
  if (const auto* copy = llvm::dyn_cast<clang::ArrayInitLoopExpr>(&expr)) return arrayCopy(*copy);
  if (llvm::isa<clang::ArrayInitIndexExpr>(expr)) return {frame_->arrayPosition};
  if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(&expr)) return closureValue(*lambda);
  if (const auto* statements = llvm::dyn_cast<clang::StmtExpr>(&expr)) return statementValue(*statements);
  if (const auto* compound = llvm::dyn_cast<clang::CompoundLiteralExpr>(&expr))
    return value(compound->getInitializer());
  if (llvm::isa<clang::CXXThisExpr>(expr)) return {.target = frame_->self};
  if (llvm::isa<clang::ImplicitValueInitExpr, clang::CXXScalarValueInitExpr, clang::CXXNullPtrLiteralExpr,
                clang::NoInitExpr>(expr))
    return builder_.zero(typeOf(expr.getType()));
  if (const Expr known = constant(expr)) return {known};  // literals, enumerators, sizeof
  builder_.zero(typeOf(expr.getType()));                  // refuses an unsupported type by name
  refuseConstruct(expr);
}

Value Importer::castValue(const clang::CastExpr& expr) {
  if (const std::optional<Value> result = host_ ? host_->cast(expr) : std::nullopt) return *result;
  const clang::Expr* from = expr.getSubExpr();
  switch (expr.getCastKind()) {
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_FunctionToPointerDecay:
    case clang::CK_UserDefinedConversion:
    case clang::CK_ConstructorConversion: return value(from);
    case clang::CK_IntegralCast:
    case clang::CK_IntegralToFloating:
    case clang::CK_IntegralToBoolean:
    case clang::CK_FloatingCast:
    case clang::CK_FloatingToIntegral:
    case clang::CK_FloatingToBoolean: return {cast(scalar(from), scalarTypeOf(expr.getType()))};
    case clang::CK_ArrayToPointerDecay: return {.target = Builder::firstElement(place(from))};
    case clang::CK_NullToPointer: return {};
    case clang::CK_PointerToBoolean: return {unary(Op::Not, Builder::isNull(value(from)))};
    case clang::CK_ToVoid: discard(from); return {};
    case clang::CK_PointerToIntegral: return {cast(builder_.addressOf(value(from)), scalarTypeOf(expr.getType()))};
    case clang::CK_LValueToRValueBitCast:
      return builder_.load(builder_.reinterpreted(place(from), typeOf(expr.getType())));
    case clang::CK_BaseToDerived:
    case clang::CK_DerivedToBase:
    case clang::CK_UncheckedDerivedToBase:
    case clang::CK_LValueBitCast:
    case clang::CK_BitCast: {
      Value pointer = expr.isGLValue() ? Value{.target = place(from)} : value(from);
      const clang::QualType type = expr.isGLValue() ? expr.getType() : expr.getType()->getPointeeType();
      if (pointer.target)
        pointer.target = expr.path_empty() ? builder_.reinterpreted(*pointer.target, typeOf(type))
                                           : basePlace(*pointer.target, expr);
      return pointer;
    }
    default:
      builder_.refuse("converting " + quote(context_.types.spell(from->getType())) + " to " +
                          quote(context_.types.spell(expr.getType())) +
                          " is not supported: adgen can't tell what it points to",
                      "do the arithmetic on a pointer to char");
  }
}

Value Importer::unaryValue(const clang::UnaryOperator& expr) {
  const clang::Expr* inner = expr.getSubExpr();
  switch (expr.getOpcode()) {
    case clang::UO_Plus:
    case clang::UO_Extension: return value(inner);
    case clang::UO_Minus: return {unary(Op::Negate, scalar(inner))};
    case clang::UO_Not: return {unary(Op::Complement, scalar(inner))};
    case clang::UO_LNot: return {unary(Op::Not, scalar(inner))};
    case clang::UO_AddrOf: return inner->getType()->isFunctionType() ? value(inner) : Value{.target = place(inner)};
    case clang::UO_PostInc:
    case clang::UO_PostDec: {
      const Place target = place(inner);
      Value old = builder_.load(target);
      builder_.pin(old, "old_" + target.object->name);
      step(expr, target);
      return old;
    }
    default: refuseConstruct(expr);
  }
}

Value Importer::binaryValue(const clang::BinaryOperator& expr) {
  if (expr.isCommaOp()) {
    discard(expr.getLHS());
    return value(expr.getRHS());
  }
  if (expr.isLogicalOp()) return logicalValue(expr);
  const Op op = binaryOpFor(expr.getOpcodeStr().str());
  if (op == Op::None) refuseConstruct(expr);
  const std::vector<Value> sides =
      inAnyOrder(2, [&](std::size_t side) { return value(side ? expr.getRHS() : expr.getLHS()); });
  const Value &left = sides[0], &right = sides[1];
  if (left.scalar && right.scalar) return {binary(op, left.scalar, right.scalar)};
  return pointerArithmetic(op, left, right, typeOf(expr.getType()));
}

Value Importer::pointerArithmetic(Op op, const Value& left, const Value& right, const TypePtr& type) {
  if (left.scalar) return pointerArithmetic(op, right, left, type);
  if (right.scalar) {
    const Expr elements = op == Op::Add ? right.scalar : unary(Op::Negate, cast(right.scalar, offsetType()));
    return left.target ? Value{.target = Builder::advance(*left.target, elements), .nullWhen = left.nullWhen} : left;
  }
  return {cast(builder_.relate(op, left, right), type)};
}

Value Importer::logicalValue(const clang::BinaryOperator& expr) {
  const bool isAnd = expr.getOpcode() == clang::BO_LAnd;
  const Expr left = scalar(expr.getLHS());
  if (plainValue(left) && isOne(left) != isAnd) return {left};
  Expr right;
  Block effects = builder_.capture([&] { right = scalar(expr.getRHS()); });
  if (effects.empty()) return {binary(isAnd ? Op::And : Op::Or, left, right)};
  const Expr holds = refTo(makeLocal("holds", boolType()));
  builder_.emit(Declare{holds->var, left});
  effects.push_back({Assign{holds, right}, builder_.origin});
  builder_.emit(If{isAnd ? holds : unary(Op::Not, holds), std::move(effects), {}});
  return {holds};
}

Value Importer::conditionalValue(const clang::ConditionalOperator& expr) {
  Expr condition = scalar(expr.getCond());
  if (plainValue(condition)) return value(isOne(condition) ? expr.getTrueExpr() : expr.getFalseExpr());
  Value then, otherwise;
  If branch{condition, builder_.capture([&] { then = value(expr.getTrueExpr()); }),
            builder_.capture([&] { otherwise = value(expr.getFalseExpr()); })};
  if (then.function != otherwise.function)
    builder_.refuse("a function that is chosen at run time is not supported", "branch, and call each by name");
  if (branch.then.empty() && branch.otherwise.empty())
    return choose(then.parts.empty() ? condition : builder_.pin(condition, "chosen"), then, otherwise);
  if (expr.getType()->isVoidType()) {
    builder_.emit(std::move(branch));
    return {};
  }
  const Place chosen = builder_.declare("chosen", typeOf(expr.getType()), Standing::Temporary);
  append(branch.then, builder_.capture([&] { builder_.store(chosen, then); }));
  append(branch.otherwise, builder_.capture([&] { builder_.store(chosen, otherwise); }));
  builder_.emit(std::move(branch));
  return builder_.load(chosen);
}

}  // namespace adgen
