// Turns an `asm` statement into ordinary IR, an instruction at a time. There are no labels, and no addresses within
// shared memory: those have 32 bits, too few to name an object.
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "executor/ptx_instructions.h"

namespace adgen::executor {
namespace ptx {
namespace {

class Statement {
 public:
  Statement(llvm::CallInst& call, SiteTable& sites)
      : call_(call), builder_(&call), registers_(builder_, call), reals_(registers_, sites, call) {}

  void lower(Instruction instruction) {
    builder_.SetInsertPoint(&call_);
    if (!instruction.guard.empty())
      builder_.SetInsertPoint(
          llvm::SplitBlockAndInsertIfThen(registers_.read(instruction.guard, kPredicate), call_.getIterator(), false));
    if (!lowerUnguarded(instruction) || !instruction.modifiers.empty()) throw Unsupported();
  }

  void finish() {
    builder_.SetInsertPoint(&call_);
    if (llvm::Value* result = registers_.result()) call_.replaceAllUsesWith(result);
  }

 private:
  bool lowerUnguarded(Instruction& instruction) {
    if (instruction.name == "{") {
      registers_.openScope();
    } else if (instruction.name == "}") {
      registers_.closeScope();
    } else if (instruction.name == "reg") {
      for (const llvm::StringRef name : instruction.operands) registers_.declare(name, instruction.type());
    } else if (instruction.name == "mov" || instruction.name == "cvta") {
      instruction.take("to");
      registers_.write(instruction.operand(0), registers_.read(instruction.operand(1), instruction.type()));
    } else {
      return lowerCommunication(registers_, reals_, instruction) || lowerComparison(registers_, reals_, instruction) ||
             reals_.lowerConversion(instruction) || lowerInteger(registers_, instruction) ||
             reals_.lowerArithmetic(instruction);
    }
    return true;
  }

  llvm::CallInst& call_;
  llvm::IRBuilder<> builder_;
  Registers registers_;
  Reals reals_;
};

}  // namespace
}  // namespace ptx

std::optional<std::string> lowerInlinePtx(llvm::CallInst& call, SiteTable& sites) {
  llvm::StringRef underWay = llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->getAsmString();
  // Cooperative groups take this address for tiles wider than a warp, whether or not there are any.
  if (underWay.contains("%reserved_smem_offset")) {
    call.replaceAllUsesWith(llvm::Constant::getNullValue(call.getType()));
    return std::nullopt;
  }
  try {
    ptx::Statement statement(call, sites);
    for (const ptx::Instruction& instruction : ptx::parse(underWay)) {
      underWay = instruction.text;
      statement.lower(instruction);
    }
    statement.finish();
  } catch (const ptx::Unsupported&) {
    return underWay.str();
  }
  return std::nullopt;
}

}  // namespace adgen::executor
