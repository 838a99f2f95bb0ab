// The text of inline PTX, taken apart.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <vector>

namespace adgen::executor::ptx {

// Thrown at whatever the executor can't run.
struct Unsupported {};

struct Type {
  enum class Kind : std::uint8_t { Unsigned, Signed, Float, BFloat };  // .b32 and .pred are unsigned

  Kind kind = Kind::Unsigned;
  unsigned bits = 0;   // of one lane
  unsigned lanes = 1;  // 2 for .f16x2 and .bf16x2

  bool isSigned() const { return kind == Kind::Signed; }
  bool isReal() const { return kind == Kind::Float || kind == Kind::BFloat; }
  unsigned allBits() const { return bits * lanes; }
};

constexpr Type kPredicate{.bits = 1}, kWord{.bits = 32};

// "@p ld.global.v2.f32 {a, b}, [c]". A declaration has the name "reg", and a scope's brace is its own name.
struct Instruction {
  llvm::StringRef text, guard, name;
  llvm::SmallVector<llvm::StringRef> modifiers;  // without those that change no result here, such as cache hints
  llvm::SmallVector<Type> types;
  llvm::SmallVector<llvm::StringRef> operands;

  // Removes the modifier, if it is there. One that nothing takes makes the instruction unsupported.
  bool take(llvm::StringRef modifier);
  Type type(unsigned position = 0) const;
  llvm::StringRef operand(unsigned position) const;
};

std::vector<Instruction> parse(llvm::StringRef text);

// "a" and "b" for "{a, b}"; just the operand if it is no vector.
llvm::SmallVector<llvm::StringRef> elementsOf(llvm::StringRef operand);

}  // namespace adgen::executor::ptx
