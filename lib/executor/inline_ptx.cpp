// The inline PTX that CUDA's headers and ordinary kernels hold: cache-hinted loads and stores, vector atomics, special
// registers and simple integer instructions.
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>

#include "executor/passes.h"

namespace adgen::executor {
namespace {

using llvm::StringRef;
using llvm::Value;

class Statement {
 public:
  Statement(llvm::IRBuilder<>& builder, llvm::CallInst& call) : builder_(builder), call_(call) {
    if (auto* several = llvm::dyn_cast<llvm::StructType>(call.getType()))
      outputTypes_.assign(several->element_begin(), several->element_end());
    else if (!call.getType()->isVoidTy())
      outputTypes_.push_back(call.getType());
    operands_.resize(outputTypes_.size());
    operands_.insert(operands_.end(), call.arg_begin(), call.arg_end());
    // "+r" is an output and an input whose constraint is that output's number.
    for (const auto& [number, constraint] : llvm::enumerate(assembly().ParseConstraints()))
      if (constraint.hasMatchingInput()) operands_[number] = operands_[constraint.MatchingInput];
  }

  Value* lower() {
    const StringRef text = assembly().getAsmString();
    // Cooperative groups take this address for tiles wider than a warp, whether or not there are any.
    if (text.contains("%reserved_smem_offset")) return llvm::Constant::getNullValue(call_.getType());
    for (const StringRef instruction : llvm::split(text, ';'))
      if (!lowerInstruction(instruction)) return nullptr;
    if (llvm::is_contained(llvm::ArrayRef(operands_).take_front(outputTypes_.size()), nullptr)) return nullptr;
    if (!call_.getType()->isStructTy()) return outputTypes_.empty() ? &call_ : operands_.front();
    Value* all = llvm::PoisonValue::get(call_.getType());
    for (unsigned i = 0; i < outputTypes_.size(); ++i) all = builder_.CreateInsertValue(all, operands_[i], i);
    return all;
  }

 private:
  const llvm::InlineAsm& assembly() const { return *llvm::cast<llvm::InlineAsm>(call_.getCalledOperand()); }

  bool lowerInstruction(StringRef text) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(text, words, " \t\r\n,{}[]");
    if (words.empty()) return true;
    opcode_.clear();
    words.front().split(opcode_, '.');
    const llvm::ArrayRef<StringRef> operands = llvm::ArrayRef(words).drop_front();
    if (opcode_.front() == "membar" || opcode_.front() == "fence" || opcode_.front() == "prefetch") return true;
    type_ = typeNamed(opcode_.back());
    if (!type_ || operands.size() < 2) return false;
    if (llvm::is_contained({"ld", "st", "atom", "red"}, opcode_.front())) return accessMemory(operands);
    llvm::SmallVector<Value*> inputs;
    for (const StringRef operand : operands.drop_front()) inputs.push_back(read(operand));
    return !llvm::is_contained(inputs, nullptr) && write(operands.front(), compute(inputs));
  }

  llvm::Type* typeNamed(StringRef name) const {
    if (name == "f32") return builder_.getFloatTy();
    if (name == "f64") return builder_.getDoubleTy();
    unsigned bits = 0;
    const bool isInteger = name.find_first_of("bsu") == 0 && llvm::to_integer(name.drop_front(), bits, 10);
    return isInteger && llvm::is_contained({8U, 16U, 32U, 64U}, bits) ? builder_.getIntNTy(bits) : nullptr;
  }

  bool has(StringRef modifier) const { return llvm::is_contained(opcode_, modifier); }
  bool isSigned() const { return opcode_.back().starts_with("s"); }

  Value* convert(Value* value, llvm::Type* type) {
    if (value->getType()->isIntegerTy() && type->isIntegerTy()) return builder_.CreateIntCast(value, type, isSigned());
    const bool fits = llvm::CastInst::isBitOrNoopPointerCastable(value->getType(), type, call_.getDataLayout());
    return fits ? builder_.CreateBitOrPointerCast(value, type) : nullptr;
  }

  std::optional<unsigned> numberOf(StringRef operand) const {
    unsigned number = 0;
    if (operand.consume_front("$") && llvm::to_integer(operand, number, 10) && number < operands_.size()) return number;
    return std::nullopt;
  }

  Value* read(StringRef operand, llvm::Type* type = nullptr) {
    Value* value = nullptr;
    if (std::int64_t literal = 0; llvm::to_integer(operand, literal)) value = builder_.getInt64(literal);
    if (const std::optional<unsigned> number = numberOf(operand)) value = operands_[*number];
    if (operand.consume_front("%")) value = readSpecialRegister(builder_, operand);
    return value ? convert(value, type ? type : type_) : nullptr;
  }

  bool write(StringRef operand, Value* value) {
    const std::optional<unsigned> number = numberOf(operand);
    if (!value || !number || *number >= outputTypes_.size()) return false;
    return (operands_[*number] = convert(value, outputTypes_[*number])) != nullptr;
  }

  bool accessMemory(llvm::ArrayRef<StringRef> operands) {
    const StringRef kind = opcode_.front();
    const unsigned width = has("v4") ? 4 : has("v2") ? 2 : 1;
    const unsigned outputs = kind == "ld" || kind == "atom" ? width : 0, inputs = kind == "ld" ? 0 : width;
    const bool isAtomic = kind == "atom" || kind == "red";
    if (operands.size() != outputs + 1 + inputs || has("shared") || (isAtomic && !has("add"))) return false;
    Value* start = read(operands[outputs], builder_.getPtrTy());
    if (!start) return false;
    const unsigned bytes = type_->getScalarSizeInBits() / 8;
    for (unsigned i = 0; i < width; ++i) {
      Value* address = builder_.CreateConstGEP1_32(type_, start, i);
      const llvm::Align alignment(i == 0 ? width * bytes : bytes);
      Value* value = inputs ? read(operands[outputs + 1 + i]) : builder_.CreateAlignedLoad(type_, address, alignment);
      if (!value) return false;
      if (kind == "st") builder_.CreateAlignedStore(value, address, alignment);
      if (isAtomic)
        value = updateAtomically(builder_, type_->isIntegerTy() ? llvm::AtomicRMWInst::Add : llvm::AtomicRMWInst::FAdd,
                                 address, value, alignment);
      if (outputs && !write(operands[i], value)) return false;
    }
    return true;
  }

  Value* compute(llvm::ArrayRef<Value*> in) {
    const StringRef name = opcode_.front();
    if (name == "mov") return in.size() == 1 ? in[0] : nullptr;
    if (!type_->isIntegerTy()) return nullptr;
    if (name == "shf" && has("wrap") && in.size() == 3)
      return builder_.CreateIntrinsic(type_, has("l") ? llvm::Intrinsic::fshl : llvm::Intrinsic::fshr,
                                      {in[1], in[0], in[2]});
    if (opcode_.size() != (has("lo") ? 3 : 2)) return nullptr;
    if (name == "not" && in.size() == 1) return builder_.CreateNot(in[0]);
    if (name == "brev" && in.size() == 1) return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::bitreverse, in[0]);
    if (name == "popc" && in.size() == 1) return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::ctpop, in[0]);
    if (name == "mad" && in.size() == 3) return builder_.CreateAdd(builder_.CreateMul(in[0], in[1]), in[2]);
    using Op = llvm::Instruction::BinaryOps;
    const auto op = llvm::StringSwitch<std::optional<Op>>(name)
                        .Case("add", Op::Add)
                        .Case("sub", Op::Sub)
                        .Case("mul", Op::Mul)
                        .Case("and", Op::And)
                        .Case("or", Op::Or)
                        .Case("xor", Op::Xor)
                        .Case("shl", Op::Shl)
                        .Case("shr", isSigned() ? Op::AShr : Op::LShr)
                        .Default(std::nullopt);
    return op && in.size() == 2 ? builder_.CreateBinOp(*op, in[0], in[1]) : nullptr;
  }

  llvm::IRBuilder<>& builder_;
  llvm::CallInst& call_;
  std::vector<llvm::Type*> outputTypes_;
  std::vector<Value*> operands_;  // $0, $1 and so on: the outputs, null until written, then the inputs

  // Of the instruction under way.
  llvm::SmallVector<StringRef> opcode_;  // "ld", "global", "f32"
  llvm::Type* type_ = nullptr;
};

}  // namespace

Value* lowerInlinePtx(llvm::IRBuilder<>& builder, llvm::CallInst& statement) {
  return Statement(builder, statement).lower();
}

}  // namespace adgen::executor
