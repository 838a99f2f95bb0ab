#include <llvm/ADT/StringSwitch.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "executor/passes.h"

namespace adgen::executor {
namespace {

using llvm::AtomicRMWInst;
using llvm::Value;

template <class Enum>
Value* constantFor(llvm::IRBuilder<>& builder, Enum value) {
  return builder.getInt32(static_cast<std::uint32_t>(value));
}

// Fibers are never pre-empted, so a load and a store in a row are atomic. They are marked so for the race detector.
template <class Update>
Value* loadThenStore(llvm::IRBuilder<>& builder, Value* address, llvm::Type* type, llvm::Align alignment,
                     Update update) {
  llvm::LoadInst* old = builder.CreateAlignedLoad(type, address, alignment);
  old->setAtomic(llvm::AtomicOrdering::Monotonic);
  builder.CreateAlignedStore(update(old), address, alignment)->setAtomic(llvm::AtomicOrdering::Monotonic);
  return old;
}

Value* updateAtomically(llvm::IRBuilder<>& builder, AtomicRMWInst::BinOp op, Value* address, Value* operand,
                        llvm::Align alignment) {
  return loadThenStore(builder, address, operand->getType(), alignment,
                       [&](Value* old) { return llvm::buildAtomicRMWValue(op, builder, old, operand); });
}

// A loop around atomicCAS starts from a plain read. That is only a guess, which the swap verifies, so it is no race.
void excuseFirstGuess(Value* address, Value* expected) {
  const auto* guesses = llvm::dyn_cast<llvm::PHINode>(expected);
  if (!guesses) return;
  for (Value* guess : guesses->incoming_values())
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(guess); load && load->getPointerOperand() == address)
      load->setAtomic(llvm::AtomicOrdering::Monotonic);
}

Value* compareAndSwap(llvm::IRBuilder<>& builder, Value* address, Value* expected, Value* fresh) {
  excuseFirstGuess(address, expected);
  const llvm::Align alignment(builder.GetInsertBlock()->getDataLayout().getTypeStoreSize(fresh->getType()));
  return loadThenStore(builder, address, fresh->getType(), alignment, [&](Value* old) {
    return builder.CreateSelect(builder.CreateICmpEQ(old, expected), fresh, old);
  });
}

std::optional<WarpOp> warpOpNamed(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<WarpOp>>(name)
      .Case("bar.warp.sync", WarpOp::Sync)
      .Case("activemask", WarpOp::ActiveMask)
      .StartsWith("shfl.sync.idx.", WarpOp::ShuffleIndex)
      .StartsWith("shfl.sync.up.", WarpOp::ShuffleUp)
      .StartsWith("shfl.sync.down.", WarpOp::ShuffleDown)
      .StartsWith("shfl.sync.bfly.", WarpOp::ShuffleXor)
      .Case("vote.all.sync", WarpOp::All)
      .Case("vote.any.sync", WarpOp::Any)
      .Case("vote.uni.sync", WarpOp::Uniform)
      .Case("vote.ballot.sync", WarpOp::Ballot)
      .StartsWith("match.any.sync.", WarpOp::MatchAny)
      .StartsWith("match.all.sync.", WarpOp::MatchAll)
      .Case("redux.sync.add", WarpOp::Add)
      .Case("redux.sync.min", WarpOp::Min)
      .Case("redux.sync.max", WarpOp::Max)
      .Case("redux.sync.umin", WarpOp::UnsignedMin)
      .Case("redux.sync.umax", WarpOp::UnsignedMax)
      .Case("redux.sync.and", WarpOp::And)
      .Case("redux.sync.or", WarpOp::Or)
      .Case("redux.sync.xor", WarpOp::Xor)
      .Default(std::nullopt);
}

// Each method builds the replacement of `at_`, and returns its value: `at_` itself if it has none.
class Lowering {
 public:
  Lowering(llvm::Instruction& at, SiteTable& sites) : at_(at), sites_(sites), builder_(&at) {}

  // Both give null if the instruction stays as it is.
  Value* lowerAssembly() {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&at_);
    if (!call || !call->isInlineAsm()) return nullptr;
    const std::optional<std::string> unknown = lowerInlinePtx(*call, sites_);
    if (!unknown) return &at_;
    builder_.SetInsertPoint(&at_);  // its block may have been split
    return stop("reaches inline PTX that the CPU executor can't run: " + *unknown,
                "write it in C++ under `#ifdef __clang__`, and compile the output with -DADGEN_ANY_COMPILER");
  }

  Value* lower() {
    if (auto* update = llvm::dyn_cast<AtomicRMWInst>(&at_))
      return updateAtomically(builder_, update->getOperation(), update->getPointerOperand(), update->getValOperand(),
                              update->getAlign());
    if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&at_)) {
      Value* old =
          compareAndSwap(builder_, swap->getPointerOperand(), swap->getCompareOperand(), swap->getNewValOperand());
      return pair(old, builder_.CreateICmpEQ(old, swap->getCompareOperand()));
    }
    if (llvm::isa<llvm::FenceInst>(at_)) return &at_;
    if (llvm::isa<llvm::UnreachableInst>(at_))
      stop("reaches code that should be unreachable", "a function may be missing its `return`");
    if (at_.isIntDivRem()) guardDivisor();
    if (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(&at_)) return widenShiftedBFloat(builder_, *cast);
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&at_)) return lowerCall(*call);
    return nullptr;
  }

 private:
  Value* stop(std::string action, std::string remedy) {
    callHook(builder_, "stop", builder_.getVoidTy(),
             {sites_.add(at_, {.action = std::move(action), .remedy = std::move(remedy)})});
    return at_.getType()->isVoidTy() ? static_cast<Value*>(&at_) : llvm::Constant::getNullValue(at_.getType());
  }

  Value* pair(Value* first, Value* second) {
    return builder_.CreateInsertValue(builder_.CreateInsertValue(llvm::PoisonValue::get(at_.getType()), first, 0),
                                      second, 1);
  }

  // Where a CPU would trap, a GPU gives some value and goes on.
  void guardDivisor() {
    Value* divisor = at_.getOperand(1);
    llvm::Type* type = divisor->getType();
    Value* traps = builder_.CreateIsNull(divisor);
    if (at_.getOpcode() == llvm::Instruction::SDiv || at_.getOpcode() == llvm::Instruction::SRem) {
      Value* lowest = llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(type->getScalarSizeInBits()));
      Value* byMinusOne = builder_.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type));
      if (byMinusOne != builder_.getFalse())
        traps =
            builder_.CreateOr(traps, builder_.CreateAnd(byMinusOne, builder_.CreateICmpEQ(at_.getOperand(0), lowest)));
    }
    if (traps != builder_.getFalse())
      at_.setOperand(1, builder_.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
  }

  Value* lowerCall(llvm::CallInst& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (!callee || !callee->isDeclaration()) return nullptr;
    llvm::StringRef name = callee->getName();
    if (name.consume_front("llvm.nvvm.")) {
      if (Value* result = lowerIntrinsic(call, name)) return result;
      return stop("reaches the instruction " + quote(name.str()) + ", which the CPU executor lacks", "do without it");
    }
    if (name == "llvm.trap" || name == "llvm.debugtrap")
      return stop("traps", "remove the cause, or use let and fill to keep the case from this line");
    if (name == "__assertfail")
      return stop("fails an assertion", "use let and fill to give the kernel inputs that it accepts");
    if (name == "vprintf") {
      callHook(builder_, "print", builder_.getVoidTy(), {});
      return builder_.getInt32(0);
    }
    if (callee->isIntrinsic() || name.starts_with("adgen_math_") || name.starts_with("adgen.")) return nullptr;
    return stop("calls " + quote(llvm::demangle(name)) + ", which has no definition that the CPU executor can run",
                "define it, free of errors, in this file or in one that it includes");
  }

  Value* lowerIntrinsic(llvm::CallInst& call, llvm::StringRef name) {
    if (const std::optional<WarpOp> op = warpOpNamed(name)) return meetWarp(call, *op);
    if (name.consume_front("read.ptx.sreg.")) return readSpecialRegister(builder_, name);
    if (name.starts_with("barrier.cta.") && name.ends_with(".all")) return barrier(call, name);
    if (name.starts_with("membar.") || name.starts_with("fence.") || name == "nanosleep") return &at_;
    if (name == "fns")
      return callHook(builder_, "fns", call.getType(), {call.getOperand(0), call.getOperand(1), call.getOperand(2)});
    if (name.consume_front("atomic.")) return scopedAtomic(call, name.split('.').first);
    if (name.consume_front("isspacep.")) return isInSpace(call, name);
    return nullptr;
  }

  Value* barrier(llvm::CallInst& call, llvm::StringRef name) {
    const BarrierOp op = name.contains(".popc")  ? BarrierOp::Count
                         : name.contains(".and") ? BarrierOp::All
                         : name.contains(".or")  ? BarrierOp::Any
                                                 : BarrierOp::Sync;
    Value* predicate = op == BarrierOp::Sync ? builder_.getFalse() : call.getArgOperand(1);
    Value* result = callHook(builder_, "barrier", builder_.getInt32Ty(),
                             {constantFor(builder_, op), builder_.CreateZExt(predicate, builder_.getInt32Ty()),
                              builder_.getInt32(name.contains(".aligned")), sites_.add(at_)});
    return op == BarrierOp::Sync ? &at_ : builder_.CreateTrunc(result, call.getType());
  }

  Value* meetWarp(llvm::CallInst& call, WarpOp op) {
    Value* zero = builder_.getInt32(0);
    std::array<Value*, 4> operands = {builder_.getInt32(~0U), zero, zero, zero};  // mask, value, source, clamp
    llvm::copy(call.args(), operands.begin());
    if (op >= WarpOp::Add) std::swap(operands[0], operands[1]);  // a reduction takes its mask last
    if (operands[1]->getType()->isFloatTy()) operands[1] = builder_.CreateBitCast(operands[1], builder_.getInt32Ty());
    Value* result =
        callHook(builder_, "warp", builder_.getInt64Ty(),
                 {constantFor(builder_, op), operands[0], builder_.CreateZExt(operands[1], builder_.getInt64Ty()),
                  operands[2], operands[3], sites_.add(at_)});
    if (op == WarpOp::Sync) return &at_;
    Value* word = builder_.CreateTrunc(result, builder_.getInt32Ty());
    if (!call.getType()->isStructTy()) return builder_.CreateTruncOrBitCast(word, call.getType());
    Value* flag = op == WarpOp::MatchAll ? result : builder_.CreateAnd(result, kSourceInRange);
    return pair(builder_.CreateBitCast(word, call.getType()->getStructElementType(0)), builder_.CreateIsNotNull(flag));
  }

  Value* scopedAtomic(llvm::CallInst& call, llvm::StringRef operation) {
    Value *address = call.getArgOperand(0), *operand = call.getArgOperand(1);
    if (operation == "cas") return compareAndSwap(builder_, address, operand, call.getArgOperand(2));
    const std::optional<AtomicRMWInst::BinOp> named = atomicOperationNamed(operation, /*isSigned=*/true);
    if (!named) return nullptr;
    const AtomicRMWInst::BinOp op =
        named == AtomicRMWInst::Add && operand->getType()->isFloatingPointTy() ? AtomicRMWInst::FAdd : *named;
    return updateAtomically(builder_, op, address, operand, llvm::Align(operand->getType()->getScalarSizeInBits() / 8));
  }

  Value* isInSpace(llvm::CallInst& call, llvm::StringRef name) {
    const Space space = name.starts_with("shared") ? Space::Shared
                        : name == "local"          ? Space::Local
                        : name == "const"          ? Space::Constant
                                                   : Space::Global;
    Value* address = builder_.CreatePtrToInt(call.getArgOperand(0), builder_.getInt64Ty());
    return builder_.CreateICmpEQ(callHook(builder_, "space", builder_.getInt32Ty(), {address}),
                                 constantFor(builder_, space));
  }

  llvm::Instruction& at_;
  SiteTable& sites_;
  llvm::IRBuilder<> builder_;
};

void lowerEach(llvm::Module& module, SiteTable& sites, Value* (Lowering::*lower)()) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction* instruction : instructionsOf(function)) {
      Value* replacement = (Lowering(*instruction, sites).*lower)();
      if (!replacement) continue;
      if (replacement != instruction) instruction->replaceAllUsesWith(replacement);
      instruction->eraseFromParent();
    }
  }
}

}  // namespace

std::optional<AtomicRMWInst::BinOp> atomicOperationNamed(llvm::StringRef name, bool isSigned) {
  return llvm::StringSwitch<std::optional<AtomicRMWInst::BinOp>>(name)
      .Case("add", AtomicRMWInst::Add)
      .Case("and", AtomicRMWInst::And)
      .Case("or", AtomicRMWInst::Or)
      .Case("xor", AtomicRMWInst::Xor)
      .Case("min", isSigned ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
      .Case("max", isSigned ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
      .Case("inc", AtomicRMWInst::UIncWrap)
      .Case("dec", AtomicRMWInst::UDecWrap)
      .Case("exch", AtomicRMWInst::Xchg)
      .Default(std::nullopt);
}

Value* readSpecialRegister(llvm::IRBuilder<>& builder, llvm::StringRef name) {
  const auto read = [&](auto which) {
    return callHook(builder, "register", builder.getInt32Ty(), {constantFor(builder, which)});
  };
  const auto [vector, axis] = name.split('.');
  const int first =
      llvm::StringSwitch<int>(vector).Case("tid", 0).Case("ctaid", 3).Case("ntid", 6).Case("nctaid", 9).Default(-1);
  if (first >= 0 && (axis == "x" || axis == "y" || axis == "z")) return read(first + axis.front() - 'x');
  if (name == "laneid") return read(Register::Lane);
  if (name == "warpid") return read(Register::Warp);
  if (name == "dynamic_smem_size") return read(Register::DynamicSharedBytes);
  if (name == "warpsize") return builder.getInt32(kWarpSize);
  if (name == "smid" || name.starts_with("envreg")) return builder.getInt32(0);
  if (name == "clock" || name == "clock64" || name == "globaltimer")
    return builder.CreateTrunc(callHook(builder, "clock", builder.getInt64Ty(), {}),
                               builder.getIntNTy(name == "clock" ? 32 : 64));
  if (!name.consume_front("lanemask.") && !name.consume_front("lanemask_")) return nullptr;
  Value* own = builder.CreateShl(builder.getInt32(1), read(Register::Lane));
  if (name == "eq") return own;
  Value* lower = builder.CreateSub(own, builder.getInt32(1));
  if (name == "le" || name == "gt") lower = builder.CreateOr(lower, own);
  return name.starts_with("l") ? lower : builder.CreateNot(lower);
}

void lowerGpuOperations(llvm::Module& module, SiteTable& sites) {
  lowerEach(module, sites, &Lowering::lowerAssembly);
  runPasses(module, "function(mem2reg,instsimplify)");  // for the registers of inline PTX
  lowerEach(module, sites, &Lowering::lower);
}

}  // namespace adgen::executor
