#include "executor/ptx_registers.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

#include "executor/passes.h"

namespace adgen::executor::ptx {

using llvm::StringRef;
using llvm::Value;

Registers::Registers(llvm::IRBuilder<>& builder, llvm::CallInst& statement) : builder_(builder), statement_(statement) {
  if (auto* several = llvm::dyn_cast<llvm::StructType>(statement.getType()))
    outputTypes_.assign(several->element_begin(), several->element_end());
  else if (!statement.getType()->isVoidTy())
    outputTypes_.push_back(statement.getType());
  const auto addOperand = [&](llvm::Type* type) {
    return add("$" + std::to_string(registers_.size()), statement.getDataLayout().getTypeSizeInBits(type));
  };
  for (llvm::Type* type : outputTypes_) addOperand(type);
  for (Value* input : statement.args()) builder.CreateStore(bitsOf(input), addOperand(input->getType()));
  // "+r" is an output and an input whose constraint is that output's number.
  const auto constraints = llvm::cast<llvm::InlineAsm>(statement.getCalledOperand())->ParseConstraints();
  for (const auto& [number, constraint] : llvm::enumerate(constraints))
    if (constraint.hasMatchingInput())
      write(registers_[number].first, statement.getArgOperand(constraint.MatchingInput - outputTypes_.size()));
}

llvm::AllocaInst* Registers::add(std::string name, unsigned bits) {
  llvm::IRBuilder<> atEntry(&statement_.getFunction()->getEntryBlock().front());
  return registers_.emplace_back(std::move(name), atEntry.CreateAlloca(builder_.getIntNTy(bits))).second;
}

llvm::AllocaInst* Registers::find(StringRef name) const {
  for (const auto& [known, variable] : llvm::reverse(registers_))
    if (known == name) return variable;
  return nullptr;
}

void Registers::closeScope() {
  if (scopes_.empty()) throw Unsupported();
  registers_.resize(scopes_.back());
  scopes_.pop_back();
}

void Registers::declare(StringRef name, Type type) {
  const auto [stem, range] = name.split('<');
  unsigned count = 0;
  if (range.empty() || !llvm::to_integer(range.drop_back(), count, 10)) add(name.str(), type.allBits());
  for (unsigned i = 0; i < count; ++i) add(stem.str() + std::to_string(i), type.allBits());
}

Value* Registers::bitsOf(Value* value) {
  if (!value->getType()->isSingleValueType()) throw Unsupported();
  return builder_.CreateBitOrPointerCast(
      value, builder_.getIntNTy(statement_.getDataLayout().getTypeSizeInBits(value->getType())));
}

Value* Registers::literal(StringRef text, Type type) {
  if (text == "WARP_SZ") return builder_.getInt32(kWarpSize);
  if (text.consume_front("%")) return readSpecialRegister(builder_, text);
  std::uint64_t bits = 0;
  if (text.consume_front_insensitive("0f") || text.consume_front_insensitive("0d"))
    return llvm::to_integer(text, bits, 16) ? builder_.getInt64(bits) : nullptr;
  if (double real = 0; type.isReal() && type.bits > 16 && text.contains('.') && llvm::to_float(text, real))
    return bitsOf(llvm::ConstantFP::get(type.bits == 32 ? builder_.getFloatTy() : builder_.getDoubleTy(), real));
  const bool isNegative = text.consume_front("-");
  return llvm::to_integer(text.rtrim("uU"), bits) ? builder_.getInt64(isNegative ? -bits : bits) : nullptr;
}

Value* Registers::read(StringRef operand, Type type) {
  llvm::Type* wanted = builder_.getIntNTy(type.allBits());
  if (operand.consume_front("!")) return builder_.CreateNot(read(operand, type));
  if (operand.starts_with("{")) {
    const llvm::SmallVector<StringRef> parts = elementsOf(operand);
    Value* whole = llvm::Constant::getNullValue(wanted);
    for (const auto [position, part] : llvm::enumerate(parts)) {
      const unsigned bits = type.allBits() / parts.size();
      whole = builder_.CreateOr(
          whole, builder_.CreateShl(builder_.CreateZExt(read(part, {.bits = bits}), wanted), position * bits));
    }
    return whole;
  }
  llvm::AllocaInst* variable = find(operand);
  Value* value = variable ? builder_.CreateLoad(variable->getAllocatedType(), variable) : literal(operand, type);
  if (!value) throw Unsupported();
  return builder_.CreateIntCast(value, wanted, type.isSigned());
}

void Registers::write(StringRef operand, Value* value, Type type) {
  if (operand == "_") return;
  value = bitsOf(value);
  if (operand.starts_with("{")) {
    const llvm::SmallVector<StringRef> parts = elementsOf(operand);
    for (const auto [position, part] : llvm::enumerate(parts)) {
      const unsigned bits = value->getType()->getIntegerBitWidth() / parts.size();
      write(part, builder_.CreateTrunc(builder_.CreateLShr(value, position * bits), builder_.getIntNTy(bits)));
    }
    return;
  }
  llvm::AllocaInst* variable = find(operand);
  if (!variable) throw Unsupported();
  builder_.CreateStore(builder_.CreateIntCast(value, variable->getAllocatedType(), type.isSigned()), variable);
}

Value* Registers::address(StringRef operand) {
  if (!operand.consume_front("[") || !operand.consume_back("]")) throw Unsupported();
  constexpr Type kAddress{Type::Kind::Signed, 64};
  const auto [base, offset] = operand.split('+');
  Value* sum = read(base.trim(), kAddress);
  if (!offset.empty()) sum = builder_.CreateAdd(sum, read(offset.trim(), kAddress));
  return builder_.CreateIntToPtr(sum, builder_.getPtrTy());
}

Value* Registers::result() {
  const auto output = [&](unsigned number) {
    llvm::AllocaInst* variable = registers_[number].second;
    return builder_.CreateBitOrPointerCast(builder_.CreateLoad(variable->getAllocatedType(), variable),
                                           outputTypes_[number]);
  };
  if (!statement_.getType()->isStructTy()) return outputTypes_.empty() ? nullptr : output(0);
  Value* all = llvm::PoisonValue::get(statement_.getType());
  for (unsigned i = 0; i < outputTypes_.size(); ++i) all = builder_.CreateInsertValue(all, output(i), i);
  return all;
}

}  // namespace adgen::executor::ptx
