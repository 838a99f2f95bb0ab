// Each float operation is done again on doubles. Where a float comes from or goes to anything else (memory, a call, a
// bit cast), it is unboxed or boxed; see WideFloats.
//
// A result is still rounded to float if all its operands are floats exactly. The reference gives every input that it
// varies more bits than a float has, so the rest of the kernel, such as `int(i * 0.1f)`, decides as it does in float.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <llvm/ADT/StringSwitch.h>
#include "executor/passes.h"
#include "executor/symbols.h"

namespace adgen::executor {
namespace {

using llvm::Instruction;
using llvm::Value;

bool isFloat(const Value* value) { return value->getType()->isFloatTy(); }

class Promotion {
 public:
  Promotion(llvm::Function& function, SiteTable& sites, const char* hookPrefix)
      : function_(function), sites_(sites), hookPrefix_(hookPrefix), builder_(function.getContext()) {}

  void run() {
    llvm::EliminateUnreachableBlocks(function_);
    std::vector<Instruction*> originals;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function_))
      for (Instruction& instruction : *block) originals.push_back(&instruction);
    for (Instruction* instruction : originals) replace(*instruction);
    for (Instruction* instruction : replaced_)
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) connect(*phi);
    for (Instruction* instruction : replaced_) instruction->dropAllReferences();
    for (Instruction* instruction : replaced_) {
      for (llvm::Use& use : llvm::make_early_inc_range(instruction->uses())) box(use);
      instruction->eraseFromParent();
    }
  }

 private:
  llvm::Type* doubleType() { return builder_.getDoubleTy(); }

  void replace(Instruction& instruction) {
    if (!isFloat(&instruction) && llvm::none_of(instruction.operands(), isFloat)) return;
    builder_.SetInsertPoint(&instruction);
    Value* result = widen(instruction);
    if (!result) return;
    replaced_.push_back(&instruction);
    if (isFloat(&instruction))
      wide_[&instruction] = result;
    else
      instruction.replaceAllUsesWith(result);
  }

  // Null for an instruction that only moves bits.
  Value* widen(Instruction& old) {
    const auto operand = [&](unsigned number) { return wide(old.getOperand(number)); };
    switch (old.getOpcode()) {
      case Instruction::PHI: return builder_.CreatePHI(doubleType(), old.getNumOperands());
      case Instruction::Select: return builder_.CreateSelect(old.getOperand(0), operand(1), operand(2));
      case Instruction::FNeg: return builder_.CreateFNeg(operand(0));
      case Instruction::FCmp:
        return builder_.CreateFCmp(llvm::cast<llvm::FCmpInst>(old).getPredicate(), operand(0), operand(1));
      case Instruction::FPToSI: return builder_.CreateFPToSI(operand(0), old.getType());
      case Instruction::FPToUI: return builder_.CreateFPToUI(operand(0), old.getType());
      case Instruction::SIToFP:
      case Instruction::UIToFP: return builder_.CreateFPExt(builder_.Insert(old.clone()), doubleType());
      case Instruction::FPExt:
      case Instruction::FPTrunc: return convert(old);
      case Instruction::Call: return widenIntrinsic(llvm::cast<llvm::CallInst>(old));
      default: break;
    }
    if (!old.isBinaryOp()) return nullptr;
    return roundIfExact(builder_.CreateBinOp(llvm::cast<llvm::BinaryOperator>(old).getOpcode(), operand(0), operand(1)),
                        builder_.CreateAnd(isExact(operand(0)), isExact(operand(1))));
  }

  Value* convert(Instruction& old) {
    Value* source = old.getOperand(0);
    if (isFloat(source)) {
      Value* result = builder_.CreateFPCast(wide(source), old.getType());
      wereFloats_.insert(result);
      return result;
    }
    if (!source->getType()->isDoubleTy()) return builder_.CreateFPCast(source, doubleType());
    return roundIfExact(source, comesFromExact(source, /*depth=*/4));
  }

  Value* widenIntrinsic(llvm::CallInst& call) {
    const llvm::Intrinsic::ID id = call.getIntrinsicID();
    if (id == llvm::Intrinsic::not_intrinsic) return nullptr;
    std::vector<Value*> arguments;
    Value* exact = builder_.getTrue();
    for (Value* argument : call.args()) {
      arguments.push_back(isFloat(argument) ? wide(argument) : argument);
      if (isFloat(argument)) exact = builder_.CreateAnd(exact, isExact(arguments.back()));
    }
    if (call.getType()->isStructTy()) return nullptr;
    if (!isFloat(&call)) return builder_.CreateIntrinsic(call.getType(), id, arguments);
    return roundIfExact(builder_.CreateIntrinsic(doubleType(), id, arguments), exact);
  }

  Value* rounded(Value* value) {
    return builder_.CreateFPExt(builder_.CreateFPTrunc(value, builder_.getFloatTy()), doubleType());
  }
  Value* isExact(Value* value) { return builder_.CreateFCmpOEQ(rounded(value), value); }
  Value* roundIfExact(Value* value, Value* exact) { return builder_.CreateSelect(exact, rounded(value), value); }

  // Whether a double was computed from integers, constants and exact floats alone, as far as can be seen.
  Value* comesFromExact(Value* value, unsigned depth) {
    if (!value->getType()->isDoubleTy() || llvm::isa<llvm::Constant, llvm::SIToFPInst, llvm::UIToFPInst>(value))
      return builder_.getTrue();
    const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
    const llvm::Function* callee = call ? call->getCalledFunction() : nullptr;
    const bool isMath = callee && (callee->isIntrinsic() || callee->getName().starts_with("adgen_math_"));
    if (depth == 0 || wereFloats_.contains(value) || !(isMath || llvm::isa<llvm::BinaryOperator>(value)))
      return isExact(value);
    Value* exact = builder_.getTrue();
    for (Value* operand : llvm::cast<Instruction>(value)->operands())
      exact = builder_.CreateAnd(exact, comesFromExact(operand, depth - 1));
    return exact;
  }

  Value* wide(Value* value) {
    if (Value* known = wide_.lookup(value)) return known;
    if (llvm::isa<llvm::ConstantData>(value)) return builder_.CreateFPExt(value, doubleType());
    auto* definition = llvm::dyn_cast<Instruction>(value);
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(value);
    llvm::IRBuilder<> after(invoke       ? &*invoke->getNormalDest()->getFirstInsertionPt()
                            : definition ? definition->getNextNode()
                                         : &*function_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    return wide_[value] =
               callHook(after, hookPrefix_ + "unbox", doubleType(), {after.CreateBitCast(value, after.getInt32Ty())});
  }

  void connect(llvm::PHINode& old) {
    auto* phi = llvm::cast<llvm::PHINode>(wide_.lookup(&old));
    for (unsigned i = 0; i < old.getNumIncomingValues(); ++i)
      phi->addIncoming(wide(old.getIncomingValue(i)), old.getIncomingBlock(i));
  }

  void box(llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    builder_.SetInsertPoint(user);
    Value* bits =
        callHook(builder_, hookPrefix_ + "box", builder_.getInt32Ty(), {wide_.lookup(use.get()), sites_.add(*user)});
    use.set(builder_.CreateBitCast(bits, builder_.getFloatTy()));
  }

  llvm::Function& function_;
  SiteTable& sites_;
  std::string hookPrefix_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<Value*, Value*> wide_;
  llvm::DenseSet<Value*> wereFloats_;
  std::vector<Instruction*> replaced_;
};

// Has the calls of a function such as sinf made in double, where promotion can see them.
void widenLibraryCalls(llvm::Function& function) {
  llvm::StringRef name = function.getName();
  if (!function.getReturnType()->isFloatTy() || !name.consume_back("f") ||
      !llvm::all_of(function.args(), [](const llvm::Argument& argument) { return isFloat(&argument); }))
    return;
  const llvm::Intrinsic::ID intrinsic = llvm::StringSwitch<llvm::Intrinsic::ID>(name)
                                            .Case("sqrt", llvm::Intrinsic::sqrt)
                                            .Case("fabs", llvm::Intrinsic::fabs)
                                            .Case("fmax", llvm::Intrinsic::maxnum)
                                            .Case("fmin", llvm::Intrinsic::minnum)
                                            .Default(llvm::Intrinsic::not_intrinsic);
  if (!intrinsic && std::ranges::count(mathSymbols(), "adgen_math_" + name.str(), &Symbol::name) == 0) return;
  for (llvm::User* user : llvm::make_early_inc_range(function.users())) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(user);
    if (!call || call->getCalledFunction() != &function) continue;
    llvm::IRBuilder<> builder(call);
    const std::vector<Value*> arguments(call->arg_begin(), call->arg_end());
    call->replaceAllUsesWith(intrinsic ? builder.CreateIntrinsic(call->getType(), intrinsic, arguments)
                                       : callMath(builder, name, arguments));
    call->eraseFromParent();
  }
}

}  // namespace

void promoteFloats(llvm::Module& module, SiteTable& sites) {
  for (llvm::Function& function : module)
    if (!function.isDeclaration()) Promotion(function, sites, "").run();
}

void promoteHostFloats(llvm::Module& module, SiteTable& sites) {
  for (llvm::Function& function : llvm::make_early_inc_range(module))
    if (function.isDeclaration()) widenLibraryCalls(function);
  for (llvm::Function& function : module)
    if (!function.isDeclaration()) Promotion(function, sites, "host_").run();
}

}  // namespace adgen::executor
