#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include "executor/passes.h"

namespace adgen::executor {
namespace {

using llvm::Value;

class Instrumenter {
 public:
  Instrumenter(llvm::Function& function, SiteTable& sites)
      : function_(function), layout_(function.getDataLayout()), sites_(sites), builder_(function.getContext()) {}

  void run() {
    const std::vector<llvm::Instruction*> originals = instructionsOf(function_);
    countTrips();
    if (!function_.use_empty()) frameCalls();
    for (llvm::Instruction* instruction : originals) {
      builder_.SetInsertPoint(instruction);
      if (auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction))
        visit(*load);
      else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(instruction))
        visit(*store);
      else if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(instruction))
        visit(*local);
      else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(instruction))
        visit(*block);
      else if (llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst>(instruction))
        saturate(*instruction);
      else if (instruction->isLifetimeStartOrEnd())
        instruction->eraseFromParent();
    }
  }

 private:
  Value* addressOf(Value* pointer) { return builder_.CreatePtrToInt(pointer, builder_.getInt64Ty()); }

  void countTrips() {
    llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> backEdges;
    llvm::FindFunctionBackedges(function_, backEdges);
    for (const auto& edge : backEdges) {
      llvm::Instruction* jump = const_cast<llvm::BasicBlock*>(edge.first)->getTerminator();
      builder_.SetInsertPoint(jump);
      callHook(builder_, "trip", builder_.getVoidTy(), {sites_.add(*jump)});
    }
  }

  // Only a recursive function, or one whose address is taken, is still called.
  void frameCalls() {
    llvm::Instruction& first = function_.getEntryBlock().front();
    builder_.SetInsertPoint(&first);
    Value* callersLocals = callHook(builder_, "enter", builder_.getInt32Ty(), {sites_.add(first)});
    for (llvm::BasicBlock& block : function_) {
      if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
      builder_.SetInsertPoint(block.getTerminator());
      callHook(builder_, "leave", builder_.getVoidTy(), {callersLocals});
    }
  }

  template <class Access>
  Value* siteOf(Access& access, llvm::Type* type) {
    const Site site{.bytes = static_cast<std::uint32_t>(layout_.getTypeStoreSize(type)),
                    .alignment = static_cast<std::uint32_t>(access.getAlign().value()),
                    .atomic = access.isAtomic(),
                    .mayRace = access.hasMetadata(kMayRace)};
    access.setAtomic(llvm::AtomicOrdering::NotAtomic);
    access.setAlignment(llvm::Align(1));
    return sites_.add(access, site);
  }

  void visit(llvm::LoadInst& load) {
    load.setOperand(0, callHook(builder_, "load", builder_.getPtrTy(),
                                {addressOf(load.getPointerOperand()), siteOf(load, load.getType())}));
  }

  void visit(llvm::StoreInst& store) {
    llvm::Type* type = store.getValueOperand()->getType();
    llvm::AllocaInst*& preview = previews_[type];
    if (!preview) preview = llvm::IRBuilder<>(&function_.getEntryBlock().front()).CreateAlloca(type);
    builder_.CreateStore(store.getValueOperand(), preview);
    store.setOperand(1, callHook(builder_, "store", builder_.getPtrTy(),
                                 {addressOf(store.getPointerOperand()), preview, siteOf(store, type)}));
  }

  void visit(llvm::AllocaInst& local) {
    Value* bytes = builder_.CreateMul(builder_.CreateZExt(local.getArraySize(), builder_.getInt64Ty()),
                                      builder_.getInt64(layout_.getTypeAllocSize(local.getAllocatedType())));
    // Inlining and splitting add suffixes to the source's name.
    const Label label = labelFor(local.getName().split('.').first.str(), local.getAllocatedType(), layout_);
    for (llvm::User* user : llvm::make_early_inc_range(local.users()))
      if (llvm::isa<llvm::LifetimeIntrinsic>(user)) user->setOperand(0, llvm::PoisonValue::get(local.getType()));
    Value* address = callHook(builder_, "local", builder_.getInt64Ty(), {bytes, sites_.add(local, {.local = label})});
    local.replaceAllUsesWith(builder_.CreateIntToPtr(address, local.getType()));
    local.eraseFromParent();
  }

  void visit(llvm::MemIntrinsic& block) {
    Site site{.alignment = static_cast<std::uint32_t>(block.getDestAlign().valueOrOne().value())};
    Value* target = addressOf(block.getRawDest());
    Value* bytes = builder_.CreateZExt(block.getLength(), builder_.getInt64Ty());
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&block)) {
      site.sourceAlignment = copy->getSourceAlign().valueOrOne().value();
      callHook(builder_, "copy", builder_.getVoidTy(),
               {target, addressOf(copy->getRawSource()), bytes, sites_.add(block, site)});
    } else {
      Value* byte = builder_.CreateZExt(llvm::cast<llvm::MemSetInst>(block).getValue(), builder_.getInt32Ty());
      callHook(builder_, "fill", builder_.getVoidTy(), {target, byte, bytes, sites_.add(block, site)});
    }
    block.eraseFromParent();
  }

  // A GPU clamps what is out of the integer's range.
  void saturate(llvm::Instruction& cast) {
    const auto id = llvm::isa<llvm::FPToSIInst>(cast) ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat;
    cast.replaceAllUsesWith(builder_.CreateIntrinsic(cast.getType(), id, {cast.getOperand(0)}));
    cast.eraseFromParent();
  }

  llvm::Function& function_;
  const llvm::DataLayout& layout_;
  SiteTable& sites_;
  llvm::IRBuilder<> builder_;
  llvm::DenseMap<llvm::Type*, llvm::AllocaInst*> previews_;  // where a store shows its value beforehand
};

}  // namespace

void instrument(llvm::Module& module, SiteTable& sites) {
  for (llvm::Function& function : module)
    if (!function.isDeclaration()) Instrumenter(function, sites).run();
}

void addEntry(llvm::Function& kernel, const std::string& name) {
  llvm::IRBuilder<> builder(kernel.getContext());
  llvm::Function* entry =
      llvm::Function::Create(llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy()}, false),
                             llvm::GlobalValue::ExternalLinkage, name, kernel.getParent());
  builder.SetInsertPoint(llvm::BasicBlock::Create(kernel.getContext(), "", entry));
  std::vector<Value*> arguments;
  for (const llvm::Argument& parameter : kernel.args()) {
    Value* slot = builder.CreateConstGEP1_32(builder.getPtrTy(), entry->getArg(0), parameter.getArgNo());
    arguments.push_back(
        builder.CreateAlignedLoad(parameter.getType(), builder.CreateLoad(builder.getPtrTy(), slot), llvm::Align(1)));
  }
  builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes());
  builder.CreateRetVoid();
}

}  // namespace adgen::executor
