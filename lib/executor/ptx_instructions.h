// Builds IR for PTX's instructions, a family in each file. A `lower` function returns whether the instruction is one of
// its family, and may throw Unsupported.
#pragma once

#include "executor/passes.h"
#include "executor/ptx_registers.h"

namespace adgen::executor::ptx {

// ptx_integer.cpp
bool lowerInteger(Registers& registers, Instruction& instruction);

// ptx_real.cpp
class Reals {
 public:
  Reals(Registers& registers, SiteTable& sites, const llvm::Instruction& statement)
      : registers_(registers), builder_(registers.builder()), sites_(sites), statement_(statement) {}

  bool lowerArithmetic(Instruction& instruction);
  bool lowerConversion(Instruction& instruction);

  // One lane of `bits` as a float or a double. The 16-bit types are computed in double.
  llvm::Value* decode(llvm::Value* bits, Type type, unsigned lane = 0);
  // The bits of a register that holds the lanes, each rounded to the type.
  llvm::Value* encode(llvm::ArrayRef<llvm::Value*> lanes, Type type,
                      llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);

 private:
  llvm::Value* compute(Instruction& instruction, llvm::ArrayRef<llvm::Value*> in);
  llvm::Value* choose(llvm::CmpInst::Predicate prefers, llvm::Value* a, llvm::Value* b, bool keepsNan);
  llvm::Value* clamp(Instruction& instruction, llvm::Value* value);
  llvm::Value* convert(Instruction& instruction, llvm::StringRef operand);

  Registers& registers_;
  llvm::IRBuilder<>& builder_;
  SiteTable& sites_;
  const llvm::Instruction& statement_;
};

// ptx_comparison.cpp
bool lowerComparison(Registers& registers, Reals& reals, Instruction& instruction);

// ptx_communication.cpp: memory and warps.
bool lowerCommunication(Registers& registers, Reals& reals, Instruction& instruction);

}  // namespace adgen::executor::ptx
