// How host code gets memory, and moves data between its variables and that memory.
#include <llvm/Support/FormatVariadic.h>

#include "frontend/clang/host_effects.h"
#include "frontend/clang/host_importer.h"

namespace adgen {
namespace {

TypePtr typeIn(const Value& pointer) { return innermostElement(pointer.target.value().type); }

// The type whose floats a copy or a fill is taken to move. Null if there are none, or that can't be told.
TypePtr layoutOf(const std::vector<Value>& sides, const Expr& bytes, bool& isKnown) {
  std::vector<TypePtr> types;
  for (const Value& side : sides)
    if (!isUntyped(typeIn(side))) types.push_back(typeIn(side));
  const bool isOneMember = !types.empty() && constantOf(bytes) == types.front()->bytes;
  std::vector<TypePtr> declared;
  for (const Value& side : sides)
    for (const RegionPtr& region : Builder::regionsOf(side))
      if (holdsFloats(region->element)) declared.push_back(innermostElement(region->element));
  // Bytes may start anywhere in a struct.
  const bool isAdrift = types.empty() && llvm::any_of(declared, std::mem_fn(&Type::isStruct));
  if (types.empty()) types = declared;
  const auto layout = llvm::find_if(types, holdsFloats);
  if (layout == types.end()) {
    isKnown = !types.empty() && (declared.empty() || (isOneMember && declared.front()->isStruct()));
    return nullptr;
  }
  const auto fits = [&](const TypePtr& other) {
    return !holdsFloats(other) || sameType(other, *layout) || !soleFloatOf(other) || !soleFloatOf(*layout) ||
           soleFloatOf(other) == soleFloatOf(*layout);
  };
  isKnown = !isAdrift && llvm::all_of(types, fits) && llvm::all_of(declared, fits);
  return *layout;
}

Operation transferOf(Operation::Kind kind, const std::vector<Value>& sides, const Expr& bytes, const Builder& builder) {
  bool isKnown = true;
  const TypePtr layout = layoutOf(sides, bytes, isKnown);
  Operation operation{.kind = kind};
  for (const Value& side : sides)
    operation.arrays.push_back({"", layout, Builder::regionsOf(side), &side != sides.data(), &side == sides.data()});
  if (!isKnown)
    operation.unknown = {builder.location, "adgen can't tell which floating-point numbers these bytes hold",
                         "pass pointers of the data's own type"};
  return operation;
}

const clang::InitListExpr* listOf(const clang::CXXConstructExpr& made) {
  const auto* list = llvm::dyn_cast<clang::CXXStdInitializerListExpr>(made.getArg(0)->IgnoreImplicit());
  return list ? llvm::dyn_cast<clang::InitListExpr>(list->getSubExpr()->IgnoreImplicit()) : nullptr;
}

}  // namespace

Value Importer::Host::allocate(const std::string& name, const TypePtr& element, const Expr& bytes, Memory memory) {
  std::string key = name;
  for (const clang::Stmt* site : sites_) key += llvm::formatv(" {0}", static_cast<const void*>(site));
  const Expr made =
      runCall(signature_, (memory == Memory::Host ? "allocate_on_host<" : "allocate<") + spell(element) + ">",
              {textLiteral(name), bytes}, addressType(pointerTo(element)));
  const Place start = builder_.regionAt(key, {Region::Kind::Allocation, name, element}, builder_.pin(made, name));
  if (memory == Memory::Pinned || memory == Memory::Managed) twoSided_[made->callee] = {start.object->region, memory};
  return {.target = start};
}

Value Importer::Host::symbol(const std::string& name, const TypePtr& type) {
  const std::string plain = name.substr(name.find_first_not_of(':'));
  const TypePtr element = type->isArray() ? type->element : type;
  auto known = llvm::find_if(importer_.deviceVariables_, [&](const auto& entry) { return entry.first.name == plain; });
  if (known == importer_.deviceVariables_.end())
    known = importer_.deviceVariables_.insert(
        known, {{plain, type}, std::make_shared<const Root>(Root{name, pointerTo(element)})});
  const Expr address =
      runCall(signature_, "symbol", {named(integerLiteral(0), "::" + plain)}, addressType(pointerTo(element)));
  return {.target =
              builder_.regionAt("symbol " + plain, {Region::Kind::Variable, plain, element, known->second}, address)};
}

Value Importer::Host::symbolNamedBy(const clang::Expr* expr) {
  expr = expr->IgnoreParenCasts();
  if (const auto* address = llvm::dyn_cast<clang::UnaryOperator>(expr)) expr = address->getSubExpr()->IgnoreParens();
  const auto* use = llvm::dyn_cast<clang::DeclRefExpr>(expr);
  const auto* variable = use ? llvm::dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
  if (!variable || !isDeviceVariable(*variable))
    builder_.refuse("adgen can't tell which device variable this is",
                    "name the __constant__ or __device__ variable here");
  return symbol(context_.spell(*variable), importer_.typeOf(variable->getMostRecentDecl()->getType()));
}

// With the type that it had before it became a void*.
Value Importer::Host::typedPointer(const clang::Expr* expr) {
  for (expr = expr->IgnoreParens();
       expr->getType()->isPointerType() && isUntyped(innermostElement(importer_.typeOf(expr->getType())));) {
    const auto* conversion = llvm::dyn_cast<clang::CastExpr>(expr);
    if (!conversion || !conversion->getSubExpr()->getType()->isPointerType() ||
        conversion->getCastKind() == clang::CK_LValueToRValue)
      break;
    expr = conversion->getSubExpr()->IgnoreParens();
  }
  Value pointer = importer_.value(expr);
  builder_.pin(pointer, "address");
  return pointer;
}

// Variables are no memory that the GPU's work can refer to, so more than one number goes through a staging area.
void Importer::Host::copy(Value to, Value from, Expr bytes) {
  if (!to.target || !from.target)
    return builder_.emit(If{adgen::cast(bytes, boolType()),
                            {{Invoke{abandonCall(signature_, builder_.location), {}}, builder_.origin}},
                            {}});
  const bool isToLocal = Builder::regionsOf(to).empty(), isFromLocal = Builder::regionsOf(from).empty();
  bytes = builder_.pin(bytes, "bytes");
  if (!isToLocal && !isFromLocal) {
    Operation operation = transferOf(Operation::Kind::Copy, {to, from}, bytes, builder_);
    operation.isInactive = builder_.inactive;
    const Expr target = builder_.addressIn(to, pointerTo(to.target->type)),
               source = builder_.addressIn(from, pointerTo(from.target->type, true));
    return emitOperation(std::move(operation), runCall(signature_, "copy", {target, source, bytes}, intType()));
  }
  const Value& local = isToLocal ? to : from;
  const TypePtr element = isUntyped(typeIn(local)) ? innermostElement(local.target->object->type) : typeIn(local);
  const bool mayOverlap = to.target->object == from.target->object;
  if ((isToLocal == isFromLocal && !mayOverlap) || (element->isScalar() && constantOf(bytes) == element->bytes))
    return builder_.copyBytes(*to.target, *from.target, bytes);
  if (!constantOf(bytes) && element->bytes > 1) {  // it must end with an element
    const Expr size = literal(static_cast<std::int64_t>(element->bytes), bytes->type);
    builder_.emit(If{adgen::cast(binary(Op::Remainder, bytes, size), boolType()),
                     {{Invoke{abandonCall(signature_, builder_.location), {}}, builder_.origin}},
                     {}});
    bytes = binary(Op::Multiply, builder_.pin(binary(Op::Divide, bytes, size), "count"), size);
  }
  const Value staged = allocate("staged_" + local.target->object->name, element, bytes, Memory::Host);
  isFromLocal ? builder_.copyBytes(staged.target.value(), from.target.value(), bytes) : copy(staged, from, bytes);
  isToLocal ? builder_.copyBytes(to.target.value(), staged.target.value(), bytes) : copy(to, staged, bytes);
}

void Importer::Host::fill(const Value& to, const Expr& byte, const Expr& bytes) {
  if (!to.target) return;
  if (Builder::regionsOf(to).empty()) return builder_.fillBytes(*to.target, byte, bytes);
  Operation operation = transferOf(Operation::Kind::Fill, {to}, bytes, builder_);
  if (operation.unknown && isUntyped(typeIn(to))) {  // all bytes are cleared, whatever they hold
    operation.unknown.reset();
    operation.arrays[0].element = floatType();
  }
  emitOperation(
      std::move(operation),
      runCall(signature_, "fill", {builder_.addressIn(to, pointerTo(to.target->type)), byte, bytes}, intType()));
}

Value Importer::Host::lend(const Value& pointer, const TypePtr& type, std::vector<std::function<void()>>& afterwards) {
  if (!pointer.target || !Builder::regionsOf(pointer).empty()) return pointer;
  const Place& place = *pointer.target;
  if (!place.alternatives.empty() || pointer.nullWhen || place.grain)
    builder_.refuse("adgen can't tell which variable this call gets the address of",
                    "pass the address of one, or an array");
  // An element brings its array along.
  Place first = place;
  const Expr position = place.isElement() ? std::exchange(first.indices.back(), integerLiteral(0)) : integerLiteral(0);
  const Expr bytes = integerLiteral(
      static_cast<std::int64_t>((place.isElement() ? place.levels.back() : place.type)->bytes), offsetType());
  const Value staged = allocate(place.object->name + "_copy", place.type, bytes, Memory::Host);
  builder_.copyBytes(staged.target.value(), first, bytes);
  if (!type->constElement)
    afterwards.emplace_back([=, this] { builder_.copyBytes(first, staged.target.value(), bytes); });
  return {.target = Builder::advance(staged.target.value(), position)};
}

// A std::vector that is made with its size or its elements is an allocation.
bool Importer::Host::importVector(const clang::VarDecl& variable, const Place& object) {
  const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(variable.getInit()->IgnoreImplicit());
  const auto* vector =
      llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(variable.getType()->getAsCXXRecordDecl());
  if (!made || !vector || vector->getName() != "vector" || made->getNumArgs() == 0 ||
      !(made->getArg(0)->getType()->isIntegerType() || listOf(*made)))
    return false;
  const TypePtr element = importer_.typeOf(vector->getTemplateArgs()[0].getAsType());
  if (element->isBool() ||
      !(element->isScalar() ||
        (element->isStruct() && vector->getTemplateArgs()[0].getAsType().isTrivialType(context_.ast))))
    return false;
  const std::string name = variable.getNameAsString();
  const Value given{listOf(*made) ? literal(listOf(*made)->getNumInits(), importer_.typeOf(context_.ast.getSizeType()))
                                  : importer_.scalar(made->getArg(0))};
  const Expr count =
      builder_.load(builder_.declare(name + "_size", given.scalar->type, Standing::Temporary, &given)).scalar;
  const Expr bytes = ByteOffset(adgen::cast(count, offsetType()), element->bytes).in(1);
  sites_.push_back(made);
  const Value data = allocate(name, element, bytes, Memory::Host);
  sites_.pop_back();
  fillVector(*made, data, bytes);
  vectors_[object.object.get()] = {object.object, {data, count}};
  return true;
}

void Importer::Host::fillVector(const clang::CXXConstructExpr& made, const Value& data, const Expr& bytes) {
  const Place& first = data.target.value();
  if (const clang::InitListExpr* list = listOf(made)) {
    for (const auto [position, given] : llvm::enumerate(list->inits()))
      builder_.store(Builder::advance(first, integerLiteral(static_cast<std::int64_t>(position))),
                     importer_.value(given));
  } else if (made.getNumArgs() == 3) {
    Value each = importer_.value(made.getArg(1));
    builder_.pin(each, "value");
    if (!each.scalar || !isZero(each.scalar))
      builder_.repeat(bytes, first.type,
                      [&](const Expr& position) { builder_.store(Builder::advance(first, position), each); });
  }
}

// Nothing for a member that may change its size. One that the function is passed is read where it is.
std::optional<Value> Importer::Host::callVector(const clang::CXXMethodDecl& method, const Place& object,
                                                const Arguments& arguments) {
  const auto& vector = *llvm::cast<clang::ClassTemplateSpecializationDecl>(method.getParent());
  const TypePtr element = importer_.typeOf(vector.getTemplateArgs()[0].getAsType());
  std::optional<Vector> known;
  if (const auto own = vectors_.find(object.object.get()); own != vectors_.end()) {
    known = own->second.second;
  } else if (object.object->storage == Storage::Parameter && object.indices.empty() && method.isConst() &&
             !element->isBool()) {
    const Expr base = verbatim(object.name() + ".data()", addressType(pointerTo(element, true)));
    known = {
        {.target = builder_.regionAt("vector " + object.name(), {Region::Kind::Outside, object.name(), element}, base)},
        verbatim(object.name() + ".size()", importer_.typeOf(context_.ast.getSizeType()))};
  }
  if (!known || !object.alternatives.empty()) return std::nullopt;
  const std::string name = method.getNameAsString();
  const auto at = [&](const Expr& position) {
    return Value{.target = Builder::advance(known->data.target.value(), position)};
  };
  if (name == "data" || name == "front") return known->data;
  if (name == "operator[]" || name == "at") return at(importer_.scalar(arguments[0]));
  if (name == "back") return at(binary(Op::Subtract, known->count, literal(1, known->count->type)));
  if (name == "size") return Value{known->count};
  if (name == "empty") return Value{unary(Op::Not, adgen::cast(known->count, boolType()))};
  if (name == "begin" || name == "cbegin") return Value{.parts = {known->data}};
  if (name == "end" || name == "cend") return Value{.parts = {at(known->count)}};
  return std::nullopt;
}

}  // namespace adgen
