// What makes threads cooperate: shared memory, barriers, shuffles, votes and atomics.
#include <llvm/ADT/STLExtras.h>

#include "frontend/clang/importer.h"
#include "frontend/shared_memory.h"
#include "tree/collectives.h"

namespace adgen {
namespace {

Collective collectiveNamed(llvm::StringRef name) {
  if (llvm::is_contained({"__shfl_sync", "__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync"}, name))
    return Collective::Shuffle;
  if (llvm::is_contained({"__ballot_sync", "__all_sync", "__any_sync", "__uni_sync", "__match_any_sync"}, name) ||
      name.starts_with("__reduce_"))
    return Collective::WarpVote;
  if (llvm::is_contained({"__syncthreads_and", "__syncthreads_or", "__syncthreads_count"}, name))
    return Collective::BlockVote;
  return Collective::None;
}

// The element's new value, if that is the same in whatever order threads run, rounding aside. Else null.
Expr atomicOutcome(llvm::StringRef name, const Expr& target, const Expr& operand, const Location& at) {
  name = name.split('_').first;
  if (name == "atomicMin" || name == "atomicMax") {
    const Diagnostic unknown{at, "the gradient passes through this " + name.str() + " as integer bits",
                             "reduce the floats with shuffles"};
    return call(std::make_shared<const Callee>(Callee{.name = name.take_back(3).lower(), .unknown = unknown}),
                {target, operand}, target->type);
  }
  const Expr term = name == "atomicSub" ? unary(Op::Negate, operand) : operand;
  const Op op = name == "atomicAdd" || name == "atomicSub" ? Op::Add
                : name == "atomicAnd"                      ? Op::BitAnd
                : name == "atomicOr"                       ? Op::BitOr
                                                           : Op::BitXor;
  return atomicOutcome(op, target, term);
}

Value emitCollective(Builder& builder, const Expr& made) {
  const Collective kind = made->callee->collective;
  const Var result = makeLocal(kind == Collective::Shuffle ? "shuffled" : "vote", made->type);
  if (kind == Collective::BlockVote) builder.emit(Barrier{});
  builder.emit(Declare{result, made});
  return {builder.inactive && made->type->isFloat() ? detach(refTo(result)) : refTo(result)};
}

// A tile shuffles a struct member by member. The second of `operands` is left for each.
Value shuffleParts(Builder& builder, const CalleePtr& shuffle, Value whole, std::vector<Expr> operands) {
  if (!whole.scalar && whole.parts.empty())
    builder.refuse("shuffling a pointer is not supported", "shuffle an index in its place");
  for (Value& part : whole.parts) part = shuffleParts(builder, shuffle, part, operands);
  if (!whole.scalar) return whole;
  const TypePtr type = whole.scalar->type, sent = type->bytes < intType()->bytes ? intType() : type;
  operands[1] = cast(whole.scalar, sent);
  return {cast(emitCollective(builder, call(shuffle, std::move(operands), sent)).scalar, type)};
}

}  // namespace

Place Importer::sharedPlace(const clang::VarDecl& variable) {
  const std::string name = claimName(variable.getName().ltrim('_').str(), sharedNames_);  // findings go by name
  const clang::QualType type = variable.getType();
  if (const auto* array = context_.ast.getAsIncompleteArrayType(type)) {
    const TypePtr elements = arrayOf(typeOf(array->getElementType()), 0);
    if (!dynamicShared_) carved_.push_back(dynamicShared_.emplace(carvedMemory(name, std::nullopt, elements)).object);
    return viewAt(*dynamicShared_, {}, elements);
  }
  if (!builder_.findings.carvedArrays.contains(name)) return sharedVariable(name, typeOf(type));
  Place start = carvedMemory(name, context_.ast.getTypeSizeInChars(type).getQuantity(), typeOf(type));
  carved_.push_back(start.object);
  return start;
}

std::optional<Value> Importer::callCollective(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string name = function.getNameAsString();
  if (name == "__syncthreads" || name == "__syncwarp") {
    builder_.emit(Barrier{arguments.empty() ? nullptr : scalar(arguments.front())});
    return Value{};
  }
  if (name == "__activemask")
    return unrepeatable(
        name, {}, {}, function.getReturnType(),
        {builder_.location, "the gradient depends on __activemask(), which depends on how the lanes are scheduled",
         "compute the mask with __ballot_sync before the lanes diverge"},
        asWritten(function, {}));
  const Collective kind = collectiveNamed(name);
  if (kind == Collective::None) return std::nullopt;

  Callee callee{.name = name, .collective = kind};
  if (name.starts_with("__reduce_") || name.starts_with("__match_"))
    callee.unknown = {builder_.location, "the gradient passes through " + quote(name) + " as integer bits",
                      "combine the floating-point values with shuffles"};
  const auto shared = std::make_shared<const Callee>(std::move(callee));
  if (typeOf(function.getReturnType())->isStruct()) {
    std::vector<Expr> operands = scalars({arguments[0], arguments[2], arguments[3]});
    operands.insert(operands.begin() + 1, nullptr);
    return shuffleParts(builder_, shared, value(arguments[1]), std::move(operands));
  }
  return emitCollective(builder_, call(shared, scalars(arguments), scalarTypeOf(function.getReturnType())));
}

Value Importer::callAtomic(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string name = function.getNameAsString();
  const std::vector<Value> passed = operands(function, arguments);
  std::vector<Expr> reads;
  for (const Value& operand : llvm::drop_begin(passed))
    for (const Value& part : operand.scalar ? std::vector{operand} : operand.parts) reads.push_back(part.scalar);
  return unrepeatable(
      name, std::move(reads), builder_.variablesAt(pointee(passed.front())), function.getReturnType(),
      {builder_.location,
       "the gradient depends on the outcome of this " + name + ", which depends on the order in which threads run",
       "only a sum, minimum, maximum or bitwise update whose result is unused can be repeated: do the rest in a kernel "
       "of its own"},
      asWritten(function, passed));
}

// True if this is an atomic whose order doesn't matter, given that the caller discards its result.
bool Importer::importAtomicUpdate(const clang::CallExpr& expr) {
  const clang::FunctionDecl* function = expr.getDirectCallee();
  if (!function || context_.sources.isUserCode(function->getLocation()) || expr.getNumArgs() != 2) return false;
  const std::string name = function->getNameAsString();
  const std::array kUnordered = {"atomicAdd", "atomicSub", "atomicMin", "atomicMax",
                                 "atomicAnd", "atomicOr",  "atomicXor"};
  if (!llvm::is_contained(kUnordered, llvm::StringRef(name).split('_').first)) return false;
  Value address = value(expr.getArg(0));
  Value term = after(address, [&] { return value(expr.getArg(1)); });
  Place element = pointee(address);
  if (!term.scalar) {
    builder_.pin(term, "term");
    builder_.pin(element, "sum");
  }
  updateAtomically(name, element, term);
  return true;
}

// An atomic on a vector is one on each of its members.
void Importer::updateAtomically(const std::string& name, const Place& element, const Value& term) {
  for (const auto& [field, part] : llvm::zip(element.type->fields, term.parts))
    updateAtomically(name, builder_.member(element, field.offset, field.type), part);
  if (!term.scalar) return;
  const std::optional<Place> whole = builder_.settled(element);
  const bool isOrdered = name.starts_with("atomicM");
  if (!whole || (isOrdered && whole->type->isSigned != element.type->isSigned)) {
    unrepeatable(
        name, {term.scalar}, builder_.variablesAt(element), context_.ast.VoidTy,
        {builder_.location, "the gradient depends on this " + name + ", which takes its target for another type",
         "reduce with shuffles, or in a kernel of its own"});
    return;
  }
  builder_.branchOver(*whole, [&](const Place& one) {
    if (one.isAdjoint)
      return builder_.store(one, {binary(name.starts_with("atomicSub") ? Op::Subtract : Op::Add,
                                         builder_.load(one).scalar, term.scalar)});
    const Expr target = builder_.scalarAt(one), added = cast(term.scalar, target->type);
    if (builder_.onStore && added->type->isFloat() && builder_.onStore(one, added) != added)
      builder_.refuse("a function with a supplied adjoint can't sum into its outputs with atomics",
                      "return the term, and add it in the caller");
    builder_.emit(
        Assign{target,
               atomicOutcome(name, target, builder_.inactive && added->type->isFloat() ? detach(added) : added,
                             builder_.location),
               target->var->isMemory()});
  });
}

}  // namespace adgen
