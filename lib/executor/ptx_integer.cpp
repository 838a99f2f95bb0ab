// Integer arithmetic and operations on bits.
#include <llvm/ADT/StringSwitch.h>

#include "executor/ptx_instructions.h"

namespace adgen::executor::ptx {
namespace {

using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

class Integers {
 public:
  Integers(Registers& registers, Instruction& instruction)
      : registers_(registers), builder_(registers.builder()), instruction_(instruction), type_(instruction.type()) {}

  // Null for an unknown instruction.
  Value* compute() {
    const llvm::StringRef name = instruction_.name;
    if (name == "mul" || name == "mad") return multiply();
    if (name == "shl" || name == "shr") return shift(in(1), word(2), name == "shl");
    if (name == "shf") return funnelShift();
    if (name == "bfe") return extractField();
    if (name == "bfi") return insertField();
    if (name == "bfind") return findLeadingBit();
    if (name == "prmt") return permuteBytes();
    if (name == "lop3") return lookUpBits();
    if (name == "not") return builder_.CreateNot(in(1));
    if (name == "neg") return builder_.CreateNeg(in(1));
    if (name == "abs") return builder_.CreateBinaryIntrinsic(Intrinsic::abs, in(1), builder_.getFalse());
    if (name == "clz") return leadingZeros(in(1));
    if (name == "brev") return builder_.CreateUnaryIntrinsic(Intrinsic::bitreverse, in(1));
    if (name == "popc") return builder_.CreateUnaryIntrinsic(Intrinsic::ctpop, in(1));
    if (name == "min") return binary(type_.isSigned() ? Intrinsic::smin : Intrinsic::umin);
    if (name == "max") return binary(type_.isSigned() ? Intrinsic::smax : Intrinsic::umax);
    using Op = llvm::Instruction::BinaryOps;
    const auto op = llvm::StringSwitch<std::optional<Op>>(name)
                        .Case("add", Op::Add)
                        .Case("sub", Op::Sub)
                        .Case("div", type_.isSigned() ? Op::SDiv : Op::UDiv)
                        .Case("rem", type_.isSigned() ? Op::SRem : Op::URem)
                        .Case("and", Op::And)
                        .Case("or", Op::Or)
                        .Case("xor", Op::Xor)
                        .Default(std::nullopt);
    return op ? builder_.CreateBinOp(*op, in(1), in(2)) : nullptr;
  }

 private:
  Value* in(unsigned position) { return registers_.read(instruction_.operand(position), type_); }
  Value* word(unsigned position) { return registers_.read(instruction_.operand(position), kWord); }
  Value* byte(unsigned position) { return builder_.CreateAnd(word(position), 0xff); }
  Value* binary(Intrinsic::ID id) { return builder_.CreateBinaryIntrinsic(id, in(1), in(2)); }
  Value* atMost(Value* word, unsigned limit) {
    return builder_.CreateBinaryIntrinsic(Intrinsic::umin, word, builder_.getInt32(limit));
  }
  Value* leadingZeros(Value* value) {
    return builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, value, builder_.getFalse());
  }
  Value* doubled(Value* value) {
    return builder_.CreateIntCast(value, builder_.getIntNTy(2 * type_.bits), type_.isSigned());
  }
  Value* lowHalf(Value* value) { return builder_.CreateTrunc(value, builder_.getIntNTy(type_.bits)); }
  Value* joined(Value* low, Value* high) {
    return builder_.CreateOr(doubled(low), builder_.CreateShl(doubled(high), type_.bits));
  }

  Value* multiply() {
    Value* product = builder_.CreateMul(doubled(in(1)), doubled(in(2)));
    if (instruction_.take("wide"))
      type_.bits *= 2;
    else if (instruction_.take("hi"))
      product = lowHalf(builder_.CreateLShr(product, type_.bits));
    else if (instruction_.take("lo"))
      product = lowHalf(product);
    else
      return nullptr;
    return instruction_.name == "mad" ? builder_.CreateAdd(product, in(3)) : product;
  }

  // Unlike LLVM's, a shift by the whole width or more is defined.
  Value* shift(Value* value, Value* distance, bool left) {
    value = doubled(value);
    distance = builder_.CreateZExt(atMost(distance, type_.bits), value->getType());
    return lowHalf(left ? builder_.CreateShl(value, distance) : builder_.CreateLShr(value, distance));
  }

  Value* funnelShift() {
    Value* both = joined(in(1), in(2));
    Value* distance = instruction_.take("clamp") ? atMost(word(3), 32) : builder_.CreateAnd(word(3), 31);
    instruction_.take("wrap");
    if (instruction_.take("r")) return lowHalf(builder_.CreateLShr(both, doubled(distance)));
    instruction_.take("l");
    return lowHalf(builder_.CreateLShr(builder_.CreateShl(both, doubled(distance)), 32));
  }

  Value* extractField() {
    Value* length = atMost(byte(3), type_.bits);
    Value* above = builder_.CreateSub(builder_.getInt32(type_.bits), length);
    return shift(shift(shift(in(1), byte(2), false), above, true), above, false);
  }

  Value* insertField() {
    Value* ones = llvm::Constant::getAllOnesValue(builder_.getIntNTy(type_.bits));
    Value* field = shift(builder_.CreateNot(shift(ones, byte(4), true)), byte(3), true);
    return builder_.CreateOr(builder_.CreateAnd(shift(in(1), byte(3), true), field),
                             builder_.CreateAnd(in(2), builder_.CreateNot(field)));
  }

  Value* findLeadingBit() {
    Value* value = in(1);
    if (type_.isSigned()) value = builder_.CreateXor(value, builder_.CreateAShr(value, type_.bits - 1));
    return builder_.CreateSub(builder_.getIntN(type_.bits, type_.bits - 1), leadingZeros(value));
  }

  Value* permuteBytes() {
    Value *bytes = joined(in(1), in(2)), *result = builder_.getInt32(0);
    for (unsigned i = 0; i < 4; ++i) {
      Value* selector = builder_.CreateLShr(in(3), 4ULL * i);
      Value* start = doubled(builder_.CreateShl(builder_.CreateAnd(selector, 7), 3));
      Value* chosen = builder_.CreateTrunc(builder_.CreateLShr(bytes, start), builder_.getInt8Ty());
      chosen = builder_.CreateSelect(builder_.CreateIsNull(builder_.CreateAnd(selector, 8)), chosen,
                                     builder_.CreateAShr(chosen, 7));
      result = builder_.CreateOr(result, builder_.CreateShl(builder_.CreateZExt(chosen, result->getType()), 8ULL * i));
    }
    return result;
  }

  // The last operand is the truth table of the other three.
  Value* lookUpBits() {
    Value* result = builder_.getInt32(0);
    for (unsigned row = 0; row < 8; ++row) {
      Value* matches = builder_.CreateNeg(builder_.CreateAnd(builder_.CreateLShr(in(4), row), 1));
      for (unsigned input = 1; input <= 3; ++input)
        matches = builder_.CreateAnd(matches, row >> (3 - input) & 1 ? in(input) : builder_.CreateNot(in(input)));
      result = builder_.CreateOr(result, matches);
    }
    return result;
  }

  Registers& registers_;
  llvm::IRBuilder<>& builder_;
  Instruction& instruction_;
  Type type_;
};

}  // namespace

bool lowerInteger(Registers& registers, Instruction& instruction) {
  if (instruction.type().isReal()) return false;
  Value* result = Integers(registers, instruction).compute();
  if (result) registers.write(instruction.operand(0), result, instruction.type());
  return result != nullptr;
}

}  // namespace adgen::executor::ptx
