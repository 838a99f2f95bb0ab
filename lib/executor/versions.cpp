#include "executor/versions.h"

#include <llvm/Config/llvm-config.h>

#include "executor/passes.h"

namespace adgen::executor {

#if LLVM_VERSION_MAJOR >= 22

llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef name) { return llvm::Intrinsic::lookupIntrinsicID(name); }

void upgradeNvvm(llvm::Module&) {}

#else

namespace {

// Each entry is a function, followed by keys and their values.
void upgradeAnnotation(const llvm::MDNode& entry) {
  auto* function = llvm::mdconst::dyn_extract_or_null<llvm::Function>(entry.getOperand(0));
  for (unsigned i = 1; function && i + 1 < entry.getNumOperands(); i += 2) {
    const llvm::StringRef key = llvm::cast<llvm::MDString>(entry.getOperand(i))->getString();
    if (key == "kernel") function->setCallingConv(llvm::CallingConv::PTX_Kernel);
    if (key != "maxntidx") continue;
    const auto* threads = llvm::mdconst::extract<llvm::ConstantInt>(entry.getOperand(i + 1));
    function->addFnAttr("nvvm.maxntid", std::to_string(threads->getZExtValue()));
  }
}

// The call's replacement, or null if it stays.
llvm::Value* upgradeCall(llvm::CallInst& call) {
  llvm::StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("llvm.nvvm.")) return nullptr;
  llvm::IRBuilder<> builder(&call);
  if (name.starts_with("ldg.global."))
    return builder.CreateAlignedLoad(call.getType(), call.getArgOperand(0),
                                     llvm::cast<llvm::ConstantInt>(call.getArgOperand(1))->getAlignValue());
  if (name.consume_front("atomic.load."))
    return builder.CreateAtomicRMW(*atomicOperationNamed(name.split('.').first, /*isSigned=*/false),
                                   call.getArgOperand(0), call.getArgOperand(1), {}, llvm::AtomicOrdering::Monotonic);
  // Clang 19's __reduce_add_sync and its kin pass the mask in the value's place.
  if (name.starts_with("redux.sync."))
    return builder.CreateCall(call.getCalledFunction(), {call.getArgOperand(1), call.getArgOperand(0)});

  const auto barrier = [&](const llvm::Twine& kind, llvm::Value* predicate) {
    const std::string newer = ("llvm.nvvm.barrier.cta." + kind + ".all").str();
    return builder.CreateCall(
        call.getModule()->getOrInsertFunction(newer, call.getType(), builder.getInt32Ty(), builder.getInt1Ty()),
        {builder.getInt32(0), predicate});
  };
  if (name == "barrier0" || name == "bar.sync" || name == "barrier.n")
    return barrier("sync.aligned", builder.getFalse());
  if (name == "barrier.sync") return barrier("sync", builder.getFalse());
  if (name.consume_front("barrier0."))
    return barrier("red." + name + ".aligned", builder.CreateIsNotNull(call.getArgOperand(0)));
  return nullptr;
}

}  // namespace

llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef name) { return llvm::Function::lookupIntrinsicID(name); }

void upgradeNvvm(llvm::Module& module) {
  if (const llvm::NamedMDNode* annotations = module.getNamedMetadata("nvvm.annotations"))
    for (const llvm::MDNode* entry : annotations->operands()) upgradeAnnotation(*entry);
  for (llvm::Function& function : module) {
    for (llvm::Instruction* instruction : instructionsOf(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
      llvm::Value* replacement = call ? upgradeCall(*call) : nullptr;
      if (!replacement) continue;
      call->replaceAllUsesWith(replacement);
      call->eraseFromParent();
    }
  }
}

#endif

}  // namespace adgen::executor
