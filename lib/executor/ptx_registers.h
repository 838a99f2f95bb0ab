// The registers of one `asm` statement: its operands, and those that it declares. Each is a local integer variable.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "executor/ptx_syntax.h"

namespace adgen::executor::ptx {

class Registers {
 public:
  // Stores the statement's inputs.
  Registers(llvm::IRBuilder<>& builder, llvm::CallInst& statement);

  llvm::IRBuilder<>& builder() { return builder_; }

  void openScope() { scopes_.push_back(registers_.size()); }
  void closeScope();
  // "r<3>" declares r0, r1 and r2.
  void declare(llvm::StringRef name, Type type);

  // The bits of a register, a literal or a vector of them, as an integer of the type's size.
  llvm::Value* read(llvm::StringRef operand, Type type);
  // `value` may be a float. It is extended as `type` says if the register is wider.
  void write(llvm::StringRef operand, llvm::Value* value, Type type = {});
  // The pointer that "[base + offset]" gives.
  llvm::Value* address(llvm::StringRef operand);

  // The statement's value, made of its outputs. Null if it has none.
  llvm::Value* result();

 private:
  llvm::AllocaInst* add(std::string name, unsigned bits);
  llvm::AllocaInst* find(llvm::StringRef name) const;
  llvm::Value* bitsOf(llvm::Value* value);
  llvm::Value* literal(llvm::StringRef text, Type type);

  llvm::IRBuilder<>& builder_;
  llvm::CallInst& statement_;
  std::vector<llvm::Type*> outputTypes_;
  std::vector<std::pair<std::string, llvm::AllocaInst*>> registers_;  // the outputs first, the innermost last
  std::vector<std::size_t> scopes_;                                   // how many registers lie outside each
};

}  // namespace adgen::executor::ptx
