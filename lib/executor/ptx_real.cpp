// Floating-point arithmetic, and conversions. Only conversions to integers and to 16 bits obey a rounding mode.
#include <llvm/ADT/APSInt.h>

#include "executor/ptx_instructions.h"

namespace adgen::executor::ptx {
namespace {

using llvm::RoundingMode;
using llvm::Value;

HalfFormat formatOf(Type type) { return type.kind == Type::Kind::BFloat ? HalfFormat::BFloat : HalfFormat::Half; }

RoundingMode takeRounding(Instruction& instruction) {
  return instruction.take("rz")   ? RoundingMode::TowardZero
         : instruction.take("rm") ? RoundingMode::TowardNegative
         : instruction.take("rp") ? RoundingMode::TowardPositive
                                  : RoundingMode::NearestTiesToEven;
}

const char* takeRoundingToWhole(Instruction& instruction) {
  return instruction.take("rni")   ? "rint"
         : instruction.take("rzi") ? "trunc"
         : instruction.take("rmi") ? "floor"
         : instruction.take("rpi") ? "ceil"
                                   : nullptr;
}

Value* saturate(llvm::IRBuilder<>& builder, Value* value, Type from, Type to) {
  constexpr unsigned kRoomForAll = 128;
  const auto limit = [&](const llvm::APSInt& bound) { return builder.getInt(bound.extend(kRoomForAll)); };
  value = builder.CreateIntCast(value, builder.getIntNTy(kRoomForAll), from.isSigned());
  value = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, value,
                                        limit(llvm::APSInt::getMinValue(to.bits, !to.isSigned())));
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, value,
                                       limit(llvm::APSInt::getMaxValue(to.bits, !to.isSigned())));
}

}  // namespace

Value* Reals::decode(Value* bits, Type type, unsigned lane) {
  if (type.bits == 16) return widenHalf(builder_, builder_.CreateLShr(bits, 16ULL * lane), formatOf(type));
  return builder_.CreateBitCast(bits, type.bits == 32 ? builder_.getFloatTy() : builder_.getDoubleTy());
}

Value* Reals::encode(llvm::ArrayRef<Value*> lanes, Type type, RoundingMode mode) {
  llvm::Type* whole = builder_.getIntNTy(type.allBits());
  if (type.bits != 16)
    return builder_.CreateBitCast(
        builder_.CreateFPCast(lanes.front(), type.bits == 32 ? builder_.getFloatTy() : builder_.getDoubleTy()), whole);
  Value* bits = builder_.getInt32(0);
  for (const auto [position, lane] : llvm::enumerate(lanes))
    bits = builder_.CreateOr(
        bits,
        builder_.CreateShl(roundToHalf(builder_, lane, formatOf(type), mode, sites_.add(statement_)), 16 * position));
  return builder_.CreateTrunc(bits, whole);
}

Value* Reals::choose(llvm::CmpInst::Predicate prefers, Value* a, Value* b, bool keepsNan) {
  Value* decisive = keepsNan ? a : b;
  return builder_.CreateSelect(
      builder_.CreateOr(builder_.CreateFCmp(prefers, a, b), builder_.CreateFCmpUNO(decisive, decisive)), a, b);
}

Value* Reals::clamp(Instruction& instruction, Value* value) {
  Value *zero = llvm::ConstantFP::get(value->getType(), 0), *one = llvm::ConstantFP::get(value->getType(), 1);
  if (instruction.take("relu")) return choose(llvm::CmpInst::FCMP_OGT, value, zero, true);
  if (!instruction.take("sat")) return value;
  return choose(llvm::CmpInst::FCMP_OLE, choose(llvm::CmpInst::FCMP_OGT, value, zero, false), one, false);
}

Value* Reals::compute(Instruction& instruction, llvm::ArrayRef<Value*> in) {
  const llvm::StringRef name = instruction.name;
  if (in.size() == 3) return name == "fma" || name == "mad" ? callMath(builder_, "fma", in) : nullptr;
  if (in.size() == 2) {
    if (name == "add") return builder_.CreateFAdd(in[0], in[1]);
    if (name == "sub") return builder_.CreateFSub(in[0], in[1]);
    if (name == "mul") return builder_.CreateFMul(in[0], in[1]);
    if (name == "div") return builder_.CreateFDiv(in[0], in[1]);
    if (name == "copysign") return builder_.CreateCopySign(in[1], in[0]);
    if (name != "min" && name != "max") return nullptr;
    return choose(name == "min" ? llvm::CmpInst::FCMP_OLE : llvm::CmpInst::FCMP_OGE, in[0], in[1],
                  instruction.take("NaN"));
  }
  if (in.size() != 1) return nullptr;
  Value* one = llvm::ConstantFP::get(in[0]->getType(), 1);
  if (name == "neg") return builder_.CreateFNeg(in[0]);
  if (name == "abs") return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, in[0]);
  if (name == "rcp") return builder_.CreateFDiv(one, in[0]);
  if (name == "sqrt") return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, in[0]);
  if (name == "rsqrt") return builder_.CreateFDiv(one, builder_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, in[0]));
  if (name == "ex2") return callMath(builder_, "exp2", in);
  if (name == "lg2") return callMath(builder_, "log2", in);
  return name == "sin" || name == "cos" || name == "tanh" ? callMath(builder_, name, in) : nullptr;
}

bool Reals::lowerArithmetic(Instruction& instruction) {
  const Type type = instruction.type();
  if (!type.isReal()) return false;
  const RoundingMode mode = takeRounding(instruction);
  const Instruction whole = instruction;
  llvm::SmallVector<Value*> lanes;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    instruction.modifiers = whole.modifiers;  // each lane takes them anew
    llvm::SmallVector<Value*> inputs;
    for (const llvm::StringRef operand : llvm::drop_begin(whole.operands, !whole.operands.empty()))
      inputs.push_back(decode(registers_.read(operand, type), type, lane));
    Value* result = compute(instruction, inputs);
    if (!result) return false;
    lanes.push_back(clamp(instruction, result));
  }
  registers_.write(instruction.operand(0), encode(lanes, type, mode));
  return true;
}

// To an integer of the result's type, or to a float or double that is still to be encoded.
Value* Reals::convert(Instruction& instruction, llvm::StringRef operand) {
  const Type to = instruction.type(0), from = instruction.type(1);
  llvm::Type* integer = builder_.getIntNTy(to.bits);
  Value* value = registers_.read(operand, from);
  if (!from.isReal() && !to.isReal()) {
    if (instruction.take("sat")) value = saturate(builder_, value, from, to);
    return builder_.CreateIntCast(value, integer, from.isSigned());
  }
  if (!from.isReal()) {
    llvm::Type* real = to.bits == 32 ? builder_.getFloatTy() : builder_.getDoubleTy();
    return clamp(instruction,
                 from.isSigned() ? builder_.CreateSIToFP(value, real) : builder_.CreateUIToFP(value, real));
  }
  value = decode(value, from);
  if (const char* function = takeRoundingToWhole(instruction)) value = callMath(builder_, function, {value});
  if (to.isReal()) return clamp(instruction, value);
  instruction.take("sat");  // as every conversion to an integer is
  return to.isSigned() ? builder_.CreateFPToSI(value, integer) : builder_.CreateFPToUI(value, integer);
}

bool Reals::lowerConversion(Instruction& instruction) {
  if (instruction.name != "cvt") return false;
  const Type to = instruction.type();
  const RoundingMode mode = takeRounding(instruction);
  const Instruction whole = instruction;
  llvm::SmallVector<Value*> lanes;
  for (unsigned lane = 0; lane < to.lanes; ++lane) {
    instruction.modifiers = whole.modifiers;
    lanes.push_back(convert(instruction, whole.operand(to.lanes - lane)));  // the upper lane is named first
  }
  registers_.write(instruction.operand(0), to.isReal() ? encode(lanes, to, mode) : lanes.front(), to);
  return true;
}

}  // namespace adgen::executor::ptx
