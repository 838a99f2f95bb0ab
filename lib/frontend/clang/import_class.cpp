// Classes and aggregates: members, bases, initialiser lists, constructors and lambdas.
#include <clang/AST/RecordLayout.h>

#include "frontend/clang/importer.h"

namespace adgen {
namespace {

// Whether the tree has exactly the record's own members, in their order.
bool isPlainAggregate(const clang::CXXRecordDecl& record) {
  return !record.isUnion() && record.getNumBases() == 0 &&
         llvm::none_of(record.fields(), [](const clang::FieldDecl* field) {
           return field->isAnonymousStructOrUnion() || field->hasInClassInitializer();
         });
}

}  // namespace

Place Importer::memberPlace(const Place& whole, const clang::FieldDecl& field) {
  if (field.isBitField())
    builder_.refuse("the bit-field " + quote(field.getNameAsString()) + " is not supported",
                    "use an integer, with shifts and masks");
  return builder_.member(whole, context_.ast.getFieldOffset(&field) / 8, typeOf(field.getType()));
}

Place Importer::basePlace(const Place& whole, const clang::CXXRecordDecl& derived, clang::QualType base) {
  const TypePtr type = typeOf(base);
  if (whole.type->kind == TypeKind::Opaque) builder_.zero(whole.type);  // refuses it by name
  const std::uint64_t offset =
      context_.ast.getASTRecordLayout(&derived).getBaseClassOffset(base->getAsCXXRecordDecl()).getQuantity();
  const auto isInherited = [&](const Field& field) {
    return llvm::any_of(whole.type->fields, [&](const Field& own) {
      return own.name == field.name && own.offset == field.offset && own.isPublic == field.isPublic;
    });
  };
  if (offset == 0 && llvm::all_of(type->fields, isInherited)) return retyped(whole, type);
  return eachOf(whole, [&](const Place& one) { return viewAt(one, ByteOffset(offset), type); });
}

// The cast's path leads from the derived class to the base, whichever way it converts.
Place Importer::basePlace(Place whole, const clang::CastExpr& cast) {
  const auto classOf = [](clang::QualType type) { return type->isPointerType() ? type->getPointeeType() : type; };
  const bool goesDown = cast.getCastKind() == clang::CK_BaseToDerived;
  const clang::CXXRecordDecl* derived =
      classOf(goesDown ? cast.getType() : cast.getSubExpr()->getType())->getAsCXXRecordDecl();
  ByteOffset back;
  for (const clang::CXXBaseSpecifier* step : cast.path()) {
    const clang::CXXRecordDecl* base = step->getType()->getAsCXXRecordDecl();
    if (step->isVirtual()) builder_.refuse("a virtual base class is not supported", "inherit from it plainly");
    if (!goesDown) whole = basePlace(whole, *derived, step->getType());
    back = back - ByteOffset(context_.ast.getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity());
    derived = base;
  }
  return goesDown ? eachOf(whole, [&](const Place& one) { return viewAt(one, back, typeOf(classOf(cast.getType()))); })
                  : whole;
}

// A temporary stands in for an object that is really made where its value goes.
Value Importer::copyOf(const Place& temporary) {
  if (Builder::pointsIntoItself(temporary))
    builder_.refuse(
        "this object holds a pointer into itself, which adgen can follow only if a constructor sets it in a named "
        "variable",
        "declare it as 'Type name(...)', or keep an index in place of the pointer");
  return builder_.load(temporary);
}

Value Importer::listValue(clang::QualType type, llvm::ArrayRef<clang::Expr*> given, const clang::FieldDecl* ofUnion,
                          const clang::Expr* filler) {
  Value whole = builder_.zero(typeOf(type));
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (given.empty() && !filler) return whole;
  if (!record || isPlainAggregate(*record)) {
    std::vector<Value> parts;
    std::vector<const clang::FieldDecl*> fields;
    if (record) fields.assign(record->field_begin(), record->field_end());
    for (std::size_t i = 0; i < whole.parts.size() && (i < given.size() || filler); ++i) {
      const clang::Expr* part = i < given.size() ? given[i] : filler;
      parts.push_back(after(parts, [&] { return operand(part, record ? fields[i]->getType() : part->getType()); }));
    }
    llvm::copy(parts, whole.parts.begin());
    return whole;
  }
  const Place made = builder_.declare("value", typeOf(type), Standing::Temporary);
  const auto takeNext = [&] { return std::exchange(given, given.drop_front()).front(); };
  const auto initialize = [&](const clang::FieldDecl& field) {
    const clang::Expr* part = takeNext();
    // A default initialiser may read the members before it.
    const llvm::SaveAndRestore self(frame_->self, llvm::isa<clang::CXXDefaultInitExpr>(part) ? made : frame_->self);
    builder_.store(memberPlace(made, field), operand(part, field.getType()));
  };
  for (const clang::CXXBaseSpecifier& base : record->bases())
    builder_.store(basePlace(made, *record, base.getType()), value(takeNext()));
  for (const clang::FieldDecl* field : record->fields())
    if (!given.empty() && (!ofUnion || field == ofUnion)) initialize(*field);
  return copyOf(made);
}

Value Importer::arrayCopy(const clang::ArrayInitLoopExpr& expr) {
  Place source = place(expr.getCommonExpr()->getSourceExpr());
  builder_.pin(source, "copied");
  frame_->shared.insert_or_assign(expr.getCommonExpr(), source);
  std::vector<Value> parts;
  for (std::int64_t i = 0; i < expr.getArraySize().getSExtValue(); ++i) {
    const llvm::SaveAndRestore position(frame_->arrayPosition, integerLiteral(i));
    parts.push_back(after(parts, [&] { return value(expr.getSubExpr()); }));
  }
  return {.parts = std::move(parts)};
}

Value Importer::closureValue(const clang::LambdaExpr& expr) {
  std::vector<Value> parts;
  for (const auto& [field, init] : llvm::zip(expr.getLambdaClass()->fields(), expr.capture_inits())) {
    const clang::QualType type = field->getType();
    const clang::Expr* captured = init;
    parts.push_back(after(parts, [&] { return operand(captured, type); }));
  }
  return {.parts = std::move(parts)};
}

void Importer::bindCaptures(const clang::CXXRecordDecl& closure) {
  const Place self = pointee({.target = std::exchange(frame_->self, std::nullopt)});
  for (const auto& [capture, field] : llvm::zip(closure.captures(), closure.fields())) {
    Place held = memberPlace(self, *field);
    if (field->getType()->isReferenceType() || capture.getCaptureKind() == clang::LCK_This)
      held = pointee(builder_.load(held));
    if (capture.capturesThis())
      frame_->self = held;
    else
      frame_->variables.emplace(capture.getCapturedVar(), held);
  }
}

// Of an array, one element.
Place Importer::constructVariable(const clang::CXXConstructExpr& expr, const std::string& name, Standing standing) {
  std::vector<Value> arguments = operands(*expr.getConstructor(), Arguments(expr.arg_begin(), expr.arg_end()));
  Place self = builder_.declare(name, typeOf(context_.ast.getBaseElementType(expr.getType())), standing);
  inlineCall(*expr.getConstructor(), std::move(arguments), self);
  return self;
}

Value Importer::construct(const clang::CXXConstructExpr& expr) {
  const clang::CXXConstructorDecl& constructor = *expr.getConstructor();
  const TypePtr type = typeOf(expr.getType()), element = typeOf(context_.ast.getBaseElementType(expr.getType()));
  if (constructor.isTrivial() || element->isNarrow()) {
    if (expr.getNumArgs() == 0) return builder_.zero(type);
    return element->isNarrow() ? convertNarrow(expr.getArg(0), element) : value(expr.getArg(0));
  }
  if (constructor.isCopyOrMoveConstructor() && involvesNarrow(constructor)) return value(expr.getArg(0));

  const auto constructAll = [&](const auto& again, const TypePtr& level) -> Value {
    if (level == element) return copyOf(constructVariable(expr, "value", Standing::Temporary));
    Value whole = builder_.zero(level);
    for (Value& part : whole.parts) part = again(again, level->isArray() ? level->element : level->fields.front().type);
    return whole;
  };
  return constructAll(constructAll, type);
}

void Importer::initializeMembers(const clang::CXXConstructorDecl& constructor, const Place& self) {
  for (const clang::CXXCtorInitializer* initializer : constructor.inits()) {
    const clang::Expr* init = initializer->getInit();
    Place part = self;
    if (initializer->isBaseInitializer())
      part = basePlace(self, *constructor.getParent(), clang::QualType(initializer->getBaseClass(), 0));
    if (initializer->isMemberInitializer()) part = memberPlace(self, *initializer->getMember());
    if (initializer->isIndirectMemberInitializer())
      for (const clang::NamedDecl* step : initializer->getIndirectMember()->chain())
        part = memberPlace(part, *llvm::cast<clang::FieldDecl>(step));

    // A base is constructed where it lies, since it may keep `this` or cast it to the whole.
    const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(init->IgnoreImplicit());
    const bool leavesItAlone =
        construction && construction->getNumArgs() == 0 && construction->getConstructor()->isTrivial();
    if (leavesItAlone) continue;
    if (const auto* inherited = llvm::dyn_cast<clang::CXXInheritedCtorInitExpr>(init)) {
      std::vector<Value> passed;
      for (const clang::ParmVarDecl* parameter : constructor.parameters()) {
        const Place& own = frame_->variables.at(parameter);
        passed.push_back(parameter->getType()->isReferenceType() ? Value{.target = own} : builder_.load(own));
      }
      inlineCall(*inherited->getConstructor(), std::move(passed), part);
    } else if (construction && !construction->getConstructor()->isTrivial() && part.type->isStruct() &&
               !init->getType()->isArrayType() && !involvesNarrow(*construction->getConstructor())) {
      const clang::CXXConstructorDecl& own = *construction->getConstructor();
      inlineCall(own, operands(own, Arguments(construction->arg_begin(), construction->arg_end())), part);
    } else {
      const clang::FieldDecl* member = initializer->getAnyMember();
      builder_.store(part, operand(init, member ? member->getType() : init->getType()));
    }
  }
}

}  // namespace adgen
