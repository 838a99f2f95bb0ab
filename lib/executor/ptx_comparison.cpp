// setp, set and selp.
#include "executor/ptx_instructions.h"

namespace adgen::executor::ptx {
namespace {

using llvm::Value;
using enum llvm::CmpInst::Predicate;

struct Relation {
  const char* name;
  llvm::CmpInst::Predicate predicate;
};

constexpr Relation kOfReals[] = {{"eq", FCMP_OEQ},  {"ne", FCMP_ONE},  {"lt", FCMP_OLT},  {"le", FCMP_OLE},
                                 {"gt", FCMP_OGT},  {"ge", FCMP_OGE},  {"equ", FCMP_UEQ}, {"neu", FCMP_UNE},
                                 {"ltu", FCMP_ULT}, {"leu", FCMP_ULE}, {"gtu", FCMP_UGT}, {"geu", FCMP_UGE},
                                 {"num", FCMP_ORD}, {"nan", FCMP_UNO}};
constexpr Relation kOfIntegers[] = {{"eq", ICMP_EQ},  {"ne", ICMP_NE},  {"lt", ICMP_ULT}, {"le", ICMP_ULE},
                                    {"gt", ICMP_UGT}, {"ge", ICMP_UGE}, {"lo", ICMP_ULT}, {"ls", ICMP_ULE},
                                    {"hi", ICMP_UGT}, {"hs", ICMP_UGE}};

llvm::CmpInst::Predicate takeRelation(Instruction& instruction, Type type) {
  for (const auto [name, predicate] : type.isReal() ? llvm::ArrayRef(kOfReals) : llvm::ArrayRef(kOfIntegers))
    if (instruction.take(name)) return type.isSigned() ? llvm::ICmpInst::getSignedPredicate(predicate) : predicate;
  throw Unsupported();
}

// A truth for each lane of the operands.
llvm::SmallVector<Value*> compare(Registers& registers, Reals& reals, Instruction& instruction, Type type) {
  const llvm::CmpInst::Predicate relation = takeRelation(instruction, type);
  llvm::SmallVector<Value*> truths;
  for (unsigned lane = 0; lane < type.lanes; ++lane) {
    const auto input = [&](unsigned position) {
      Value* bits = registers.read(instruction.operand(position), type);
      return type.isReal() ? reals.decode(bits, type, lane) : bits;
    };
    truths.push_back(registers.builder().CreateCmp(relation, input(1), input(2)));
  }
  return truths;
}

// Applies the .and, .or or .xor with a further predicate, if the instruction has one.
void combine(Registers& registers, Instruction& instruction, llvm::MutableArrayRef<Value*> truths) {
  using Op = llvm::Instruction::BinaryOps;
  for (const auto& [name, op] : {std::pair{"and", Op::And}, {"or", Op::Or}, {"xor", Op::Xor}})
    if (instruction.take(name))
      for (Value*& truth : truths)
        truth = registers.builder().CreateBinOp(op, truth, registers.read(instruction.operand(3), kPredicate));
}

void setPredicates(Registers& registers, Reals& reals, Instruction& instruction) {
  llvm::SmallVector<Value*> truths = compare(registers, reals, instruction, instruction.type());
  if (truths.size() == 1) truths.push_back(registers.builder().CreateNot(truths.front()));
  combine(registers, instruction, truths);
  const auto [first, second] = instruction.operand(0).split('|');
  registers.write(first.trim(), truths[0]);
  if (!second.empty()) registers.write(second.trim(), truths[1]);
}

// Truth is 1.0 in a floating-point result, and all ones in an integer.
void setValue(Registers& registers, Reals& reals, Instruction& instruction) {
  llvm::IRBuilder<>& builder = registers.builder();
  const Type to = instruction.type(0);
  llvm::SmallVector<Value*> truths = compare(registers, reals, instruction, instruction.type(1));
  combine(registers, instruction, truths);
  const unsigned laneBits = to.allBits() / truths.size();
  const std::uint64_t one = !to.isReal()                                    ? llvm::maxUIntN(laneBits)
                            : to.kind == Type::Kind::Float && to.bits == 16 ? 0x3c00
                                                                            : 0x3f800000 >> (32 - laneBits);
  Value *zero = builder.getInt64(0), *result = zero;
  for (const auto [lane, truth] : llvm::enumerate(truths))
    result = builder.CreateOr(result, builder.CreateSelect(truth, builder.getInt64(one << lane * laneBits), zero));
  registers.write(instruction.operand(0), result);
}

void select(Registers& registers, const Instruction& instruction) {
  const auto input = [&](unsigned position) {
    return registers.read(instruction.operand(position), position == 3 ? kPredicate : instruction.type());
  };
  registers.write(instruction.operand(0), registers.builder().CreateSelect(input(3), input(1), input(2)));
}

}  // namespace

bool lowerComparison(Registers& registers, Reals& reals, Instruction& instruction) {
  if (instruction.name == "setp")
    setPredicates(registers, reals, instruction);
  else if (instruction.name == "set")
    setValue(registers, reals, instruction);
  else if (instruction.name == "selp")
    select(registers, instruction);
  else
    return false;
  return true;
}

}  // namespace adgen::executor::ptx
