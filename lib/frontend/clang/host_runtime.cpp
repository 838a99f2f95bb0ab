// Calls of CUDA's runtime, and of the C library's functions for memory.
#include <llvm/ADT/StringSwitch.h>

#include "frontend/clang/host_effects.h"
#include "frontend/clang/host_importer.h"
#include "frontend/clang/library_names.h"

namespace adgen {
namespace {

Value moved(const Value& pointer, const Expr& bytes) {
  if (!pointer.target) return pointer;
  return {.target = eachOf(*pointer.target, [&](const Place& one) {
            return viewAt(one, ByteOffset(cast(bytes, offsetType()), 1).expanded(), one.type);
          })};
}

// Values of cudaMemcpyKind.
constexpr std::int64_t kHostToDevice = 1, kDeviceToHost = 2, kDeviceToDevice = 3;

// 0 if it is known only at run time.
std::int64_t copyKindIn(const clang::Expr& argument, const clang::ASTContext& ast) {
  const std::optional<llvm::APSInt> kind = argument.getIntegerConstantExpr(ast);
  return kind ? kind->getExtValue() : 0;
}

void noteDeviceSides(std::int64_t kind, const Value& to, const Value& from) {
  for (const auto& [side, kindOfIts] : {std::pair(&to, kHostToDevice), {&from, kDeviceToHost}})
    for (const RegionPtr& region : Builder::regionsOf(*side))
      if (kind == kindOfIts || kind == kDeviceToDevice) std::const_pointer_cast<Region>(region)->isOnDevice = true;
}

}  // namespace

std::optional<Value> Importer::Host::callRuntime(const clang::FunctionDecl& function, const Arguments& arguments) {
  const std::string whole = function.getNameAsString();
  llvm::StringRef name = whole;
  if (llvm::isa<clang::CXXMethodDecl>(function)) return std::nullopt;
  name.consume_front("__builtin_");
  if (name == "malloc" || name == "calloc") {
    const std::vector<Expr> factors = importer_.scalars(arguments);
    return allocate("host_memory", importer_.typeOf(context_.ast.VoidTy),
                    name == "malloc" ? factors[0] : binary(Op::Multiply, factors[0], factors[1]), Memory::Host);
  }
  if (name == "free") return Value{};
  // Numbers that the function has seeded itself come out the same again.
  if (seedsRandom(name)) {
    isSeeded_ = true;
    emitRunCall("note_seed", {});
    return builder_.emit(Invoke{adgen::call(name.str(), importer_.scalars(arguments), intType(), true), {}}), Value{};
  }
  if (isSeeded_ && isRandom(name) && arguments.empty()) {
    if (!builder_.inactive) emitRunCall("require_seed", {textLiteral(citation(builder_.location))});
    return callLibrary(function, arguments);
  }
  if (name == "memcpy" || name == "memmove" || name == "memset") {
    Value to = typedPointer(arguments[0]);
    const Value second = name == "memset" ? importer_.value(arguments[1]) : typedPointer(arguments[1]);
    const Expr bytes = importer_.scalar(arguments[2]);
    name == "memset" ? fill(to, second.scalar, bytes) : copy(to, second, bytes);
    return to;
  }
  if (!name.starts_with("cuda") || !function.getReturnType()->isEnumeralType()) return std::nullopt;

  for (const char* suffix : {"_v2", "_ptsz", "_ptds"}) name.consume_back(suffix);
  joinStreams(arguments);
  if (name == "cudaEventElapsedTime") {
    callForeign(function, arguments, context_.ast.VoidTy);
  } else if (isQuery(name)) {
    callLibrary(function, arguments);
  } else if (name == "cudaLaunchKernel") {
    launchByAddress(arguments);
  } else if (name == "cudaSetDevice") {
    emitRunCall("require_device", {importer_.scalar(arguments[0])});
  } else if (name == "cudaStreamWaitEvent") {
    emitRunCall("join", {importer_.scalar(arguments[1])});
  } else if (name == "cudaDeviceSynchronize" || name == "cudaThreadSynchronize") {
    emitRunCall("synchronize_device", {});
  } else if (name.starts_with("cudaEventRecord")) {
    emitRunCall("signal", {importer_.scalar(arguments[0])});
  } else if (name.ends_with("Synchronize") || name == "cudaEventQuery" || name == "cudaStreamQuery") {
    // A query waits too, since it answers that all is done.
    if (name.starts_with("cudaEvent")) emitRunCall("join", {importer_.scalar(arguments[0])});
    emitRunCall("synchronize", {});
  } else if (!isIdle(name) && !callAllocator(name, arguments) && !callTransfer(name, arguments)) {
    builder_.refuse(quote(whole) + " is not supported in a function that is differentiated",
                    "make the call outside it, or in a function whose adjoint you supply with '#pragma adgen adjoint'");
  }
  return builder_.zero(importer_.typeOf(function.getReturnType()));
}

void Importer::Host::joinStreams(const Arguments& arguments) {
  for (const clang::Expr* argument : arguments)
    if (importer_.typeOf(argument->getType())->name == "CUstream_st*")
      if (const Expr stream = importer_.scalar(argument); !isZero(stream)) emitRunCall("join", {stream});
}

bool Importer::Host::callAllocator(llvm::StringRef name, const Arguments& arguments) {
  if (name == "cudaFree" || name == "cudaFreeAsync") {
    if (const Value freed = typedPointer(arguments[0]); !Builder::regionsOf(freed).empty())
      emitRunCall("release", {builder_.addressIn(freed, pointerTo(freed.target.value().type, true))}, Meaning::Fence);
    return true;
  }
  const std::optional<Memory> memory = llvm::StringSwitch<std::optional<Memory>>(name)
                                           .Case("cudaMalloc", Memory::Device)
                                           .Case("cudaMallocAsync", Memory::Device)
                                           .Case("cudaMallocFromPoolAsync", Memory::Device)
                                           .Case("cudaMallocPitch", Memory::Device)
                                           .Case("cudaMallocManaged", Memory::Managed)
                                           .Case("cudaMallocHost", Memory::Pinned)
                                           .Case("cudaHostAlloc", Memory::Pinned)
                                           .Default(std::nullopt);
  if (!memory && name != "cudaGetSymbolAddress") return false;
  const Place pointer = importer_.pointee(typedPointer(arguments[0]));
  if (!pointer.type->isPointer())
    builder_.refuse("adgen can't tell which pointer this sets", "pass the address of a pointer variable");
  Value made;
  if (!memory) {
    made = symbolNamedBy(arguments[1]);
  } else {
    Expr bytes = importer_.scalar(arguments[name == "cudaMallocPitch" ? 2 : 1]);
    if (name == "cudaMallocPitch") {
      const Expr rounded = binary(Op::Add, bytes, literal(511, bytes->type)), unit = literal(512, bytes->type);
      const Expr pitch = builder_.pin(binary(Op::Multiply, binary(Op::Divide, rounded, unit), unit), "pitch");
      builder_.store(importer_.pointee(importer_.value(arguments[1])), {pitch});
      bytes = binary(Op::Multiply, pitch, importer_.scalar(arguments[3]));
    }
    made = allocate(pointer.name().substr(0, pointer.name().find('[')), pointer.type->element, bytes, *memory);
  }
  made.target = builder_.reinterpreted(made.target.value(), pointer.type->element);
  builder_.store(pointer, made);
  return true;
}

bool Importer::Host::callTransfer(llvm::StringRef name, const Arguments& arguments) {
  const bool isAsynchronous = name.consume_back("Async");
  if (name == "cudaMemset") {
    const Value to = typedPointer(arguments[0]);
    const std::vector<Expr> numbers = importer_.scalars({arguments[1], arguments[2]});
    noteDeviceSides(kHostToDevice, to, {});
    fill(to, numbers[0], numbers[1]);
  } else if (name == "cudaMemcpy") {
    const Value to = typedPointer(arguments[0]), from = typedPointer(arguments[1]);
    noteDeviceSides(copyKindIn(*arguments[3], context_.ast), to, from);
    copy(to, from, importer_.scalar(arguments[2]));
  } else if (name == "cudaMemcpyToSymbol" || name == "cudaMemcpyFromSymbol") {
    const bool isTo = name == "cudaMemcpyToSymbol";
    const Value variable = symbolNamedBy(arguments[isTo ? 0 : 1]), other = typedPointer(arguments[isTo ? 1 : 0]);
    const std::vector<Expr> numbers = importer_.scalars({arguments[2], arguments[3]});
    Value part = isZero(numbers[1]) ? variable : moved(variable, numbers[1]);
    // The other side says what lies in the middle of a struct.
    if (!isZero(numbers[1]) && other.target && innermostElement(part.target.value().type)->isStruct())
      part.target = builder_.reinterpreted(part.target.value(), other.target->type);
    noteDeviceSides(copyKindIn(*arguments[4], context_.ast), isTo ? part : other, isTo ? other : part);
    copy(isTo ? part : other, isTo ? other : part, numbers[0]);
  } else if (name == "cudaMemcpy2D" || name == "cudaMemset2D") {
    forEachRow(arguments, name == "cudaMemcpy2D");
  } else {
    return false;
  }
  // A copy that may start or end in host memory has been made when the call returns.
  if (name.starts_with("cudaMemcpy") && !isAsynchronous &&
      constantOf(importer_.value(arguments.back()).scalar) != kDeviceToDevice)
    emitRunCall("synchronize", {});
  return true;
}

// (to, pitch, from, pitch, width, height) or (to, pitch, byte, width, height)
void Importer::Host::forEachRow(const Arguments& arguments, bool isCopy) {
  const auto number = [&](std::size_t position) {
    return builder_.pin(adgen::cast(importer_.scalar(arguments[position]), offsetType()), "extent");
  };
  const Value to = typedPointer(arguments[0]), from = isCopy ? typedPointer(arguments[2]) : Value{};
  const Expr toPitch = number(1), other = number(isCopy ? 3 : 2), width = number(isCopy ? 4 : 3),
             height = number(isCopy ? 5 : 4);
  builder_.repeat(height, integerType("char", 1, true), [&](const Expr& position) {
    noteDeviceSides(isCopy ? copyKindIn(*arguments[6], context_.ast) : kHostToDevice, to, from);
    const auto rowOf = [&](const Value& start, const Expr& pitch) {
      return moved(start, binary(Op::Multiply, adgen::cast(position, offsetType()), pitch));
    };
    isCopy ? copy(rowOf(to, toPitch), rowOf(from, other), width)
           : fill(rowOf(to, toPitch), adgen::cast(other, intType()), width);
  });
}

}  // namespace adgen
