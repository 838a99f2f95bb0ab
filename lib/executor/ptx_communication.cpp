// Loads, stores and atomics by generic address, and a warp's collectives, which become the intrinsics that C++ gives.
#include "executor/ptx_instructions.h"
#include "executor/versions.h"

namespace adgen::executor::ptx {
namespace {

using llvm::AtomicRMWInst;
using llvm::StringRef;
using llvm::Value;

// The modifier that says what an instruction does, such as the "add" of "atom.add".
StringRef takeOperation(Instruction& instruction) {
  if (instruction.modifiers.empty()) throw Unsupported();
  return instruction.modifiers.pop_back_val();
}

class Access {
 public:
  Access(Registers& registers, Reals& reals, Instruction& instruction)
      : registers_(registers), reals_(reals), builder_(registers.builder()), instruction_(instruction) {}

  void lower() {
    const StringRef name = instruction_.name;
    const bool gives = name == "ld" || name == "ldu" || name == "atom", isUpdate = name == "atom" || name == "red";
    const unsigned width = instruction_.take("v8") ? 8 : instruction_.take("v4") ? 4 : instruction_.take("v2") ? 2 : 1;
    for (const char* order : {"relaxed", "acquire", "release", "acq_rel"})
      if (instruction_.take(order)) ordering_ = llvm::AtomicOrdering::Monotonic;
    const StringRef operation = isUpdate ? takeOperation(instruction_) : "";
    const auto element = [&](unsigned position, unsigned number) {
      const llvm::SmallVector<StringRef> elements = elementsOf(instruction_.operand(position));
      if (elements.size() != width) throw Unsupported();
      return elements[number];
    };

    Value* start = registers_.address(instruction_.operand(gives));
    for (unsigned i = 0; i < width; ++i) {
      address_ = builder_.CreateConstGEP1_32(bitsType(), start, i);
      alignment_ = llvm::Align((i == 0 ? width : 1) * type_.allBits() / 8);
      Value* input = gives && !isUpdate ? nullptr : registers_.read(element(gives + 1, i), type_);
      Value* old = isUpdate ? update(operation, input) : input ? store(input) : load();
      if (gives) registers_.write(element(0, i), old, type_);
    }
  }

 private:
  llvm::Type* bitsType() { return builder_.getIntNTy(type_.allBits()); }

  Value* load() {
    llvm::LoadInst* load = builder_.CreateAlignedLoad(bitsType(), address_, alignment_);
    load->setAtomic(ordering_);
    return load;
  }

  Value* store(Value* value) {
    builder_.CreateAlignedStore(value, address_, alignment_)->setAtomic(ordering_);
    return value;
  }

  Value* update(StringRef operation, Value* input) {
    ordering_ = llvm::AtomicOrdering::Monotonic;
    if (type_.isReal()) return addReals(operation, input);
    if (operation == "cas")
      return builder_.CreateExtractValue(
          builder_.CreateAtomicCmpXchg(address_, input, registers_.read(instruction_.operand(3), type_), alignment_,
                                       ordering_, ordering_),
          0);
    const std::optional<AtomicRMWInst::BinOp> op = atomicOperationNamed(operation, type_.isSigned());
    if (!op) throw Unsupported();
    return builder_.CreateAtomicRMW(*op, address_, input, alignment_, ordering_);
  }

  Value* addReals(StringRef operation, Value* input) {
    if (operation != "add") throw Unsupported();
    Value* old = load();
    llvm::SmallVector<Value*> sums;
    for (unsigned lane = 0; lane < type_.lanes; ++lane)
      sums.push_back(builder_.CreateFAdd(reals_.decode(old, type_, lane), reals_.decode(input, type_, lane)));
    store(reals_.encode(sums, type_));
    return old;
  }

  Registers& registers_;
  Reals& reals_;
  llvm::IRBuilder<>& builder_;
  Instruction& instruction_;
  Type type_ = instruction_.type();
  llvm::AtomicOrdering ordering_ = llvm::AtomicOrdering::NotAtomic;

  // Of the element under way.
  Value* address_ = nullptr;
  llvm::Align alignment_;
};

Value* callIntrinsic(llvm::IRBuilder<>& builder, const llvm::Twine& name, llvm::ArrayRef<Value*> arguments) {
  const llvm::Intrinsic::ID id = intrinsicNamed(("llvm.nvvm." + name).str());
  if (id == llvm::Intrinsic::not_intrinsic) throw Unsupported();
  return builder.CreateIntrinsic(id, /*Types=*/{}, arguments);
}

void lowerWarpMeeting(Registers& registers, Instruction& instruction) {
  llvm::IRBuilder<>& builder = registers.builder();
  const auto word = [&](unsigned position) { return registers.read(instruction.operand(position), kWord); };
  const StringRef operation = takeOperation(instruction);
  const auto [target, inRange] = instruction.operand(0).split('|');
  Value* result = nullptr;
  if (instruction.name == "vote") {
    result = callIntrinsic(builder, "vote." + operation + ".sync",
                           {word(2), registers.read(instruction.operand(1), kPredicate)});
  } else if (instruction.name == "redux") {
    if (instruction.type().isReal()) throw Unsupported();
    const bool isUnsigned = !instruction.type().isSigned() && operation.starts_with("m");
    result = callIntrinsic(builder, (isUnsigned ? "redux.sync.u" : "redux.sync.") + operation, {word(1), word(2)});
  } else {
    Value* both = callIntrinsic(builder, "shfl.sync." + operation + ".i32p", {word(4), word(1), word(2), word(3)});
    if (!inRange.empty()) registers.write(inRange.trim(), builder.CreateExtractValue(both, 1));
    result = builder.CreateExtractValue(both, 0);
  }
  registers.write(target.trim(), result);
}

}  // namespace

bool lowerCommunication(Registers& registers, Reals& reals, Instruction& instruction) {
  const StringRef name = instruction.name;
  if (llvm::is_contained({"ld", "ldu", "st", "atom", "red"}, name))
    Access(registers, reals, instruction).lower();
  else if (llvm::is_contained({"shfl", "vote", "redux"}, name) && instruction.take("sync"))
    lowerWarpMeeting(registers, instruction);
  else if (name == "activemask")
    registers.write(instruction.operand(0), callIntrinsic(registers.builder(), name, {}));
  else if (name == "trap")
    registers.builder().CreateIntrinsic(registers.builder().getVoidTy(), llvm::Intrinsic::trap, {});
  else if (llvm::is_contained({"membar", "fence", "prefetch", "prefetchu", "nanosleep"}, name))
    instruction.modifiers.clear();
  else
    return false;
  return true;
}

}  // namespace adgen::executor::ptx
