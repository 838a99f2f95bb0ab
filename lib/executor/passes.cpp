#include "executor/passes.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace adgen::executor {

Location SiteTable::locate(const llvm::Instruction& instruction) const {
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt())
    if (const auto file = files_.find(at->getFilename().str()); file != files_.end() && at->getLine() != 0)
      return {file->second, at->getLine(), std::max(at->getColumn(), 1U)};
  if (const llvm::DISubprogram* function = instruction.getFunction()->getSubprogram())
    if (const auto file = files_.find(function->getFilename().str()); file != files_.end())
      return {file->second, std::max(function->getLine(), 1U), 1};
  return {};
}

llvm::Value* SiteTable::add(const llvm::Instruction& instruction, Site site) {
  site.location = locate(instruction);
  sites_.push_back(std::move(site));
  return llvm::ConstantInt::get(llvm::Type::getInt32Ty(instruction.getContext()), sites_.size() - 1);
}

static llvm::CallInst* callExternal(llvm::IRBuilder<>& builder, const llvm::Twine& name, llvm::Type* result,
                                    llvm::ArrayRef<llvm::Value*> arguments) {
  std::vector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(name.str(), llvm::FunctionType::get(result, types, false)),
                            arguments);
}

llvm::CallInst* callHook(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::Type* result,
                         llvm::ArrayRef<llvm::Value*> arguments) {
  return callExternal(builder, "adgen." + name, result, arguments);
}

llvm::Value* callMath(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments) {
  std::vector<llvm::Value*> doubles;
  for (llvm::Value* argument : arguments) doubles.push_back(builder.CreateFPExt(argument, builder.getDoubleTy()));
  return builder.CreateFPTrunc(callExternal(builder, "adgen_math_" + name, builder.getDoubleTy(), doubles),
                               arguments.front()->getType());
}

std::vector<llvm::Instruction*> instructionsOf(llvm::Function& function) {
  std::vector<llvm::Instruction*> all;
  for (llvm::Instruction& instruction : llvm::instructions(function)) all.push_back(&instruction);
  return all;
}

void runPasses(llvm::Module& module, const char* pipeline) {
  const std::unique_ptr<LLVMOpaquePassBuilderOptions, decltype(&LLVMDisposePassBuilderOptions)> options(
      LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  llvm::cantFail(llvm::unwrap(LLVMRunPasses(llvm::wrap(&module), pipeline, nullptr, options.get())));
}

void keepOnly(llvm::Module& module, const std::set<std::string>& roots) {
  for (const char* list : {"llvm.used", "llvm.compiler.used"})
    if (llvm::GlobalVariable* used = module.getNamedGlobal(list)) used->eraseFromParent();
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration() || value.hasAppendingLinkage()) continue;
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(&value)) object->setComdat(nullptr);
    value.setVisibility(llvm::GlobalValue::DefaultVisibility);
    value.setLinkage(roots.contains(value.getName().str()) ? llvm::GlobalValue::ExternalLinkage
                                                           : llvm::GlobalValue::InternalLinkage);
  }
  runPasses(module, "globaldce");
}

std::unique_ptr<llvm::Module> extract(const llvm::Module& module, const std::set<std::string>& roots) {
  llvm::SetVector<const llvm::User*> reached;
  for (const std::string& root : roots)
    if (const llvm::GlobalValue* value = module.getNamedValue(root)) reached.insert(value);
  const auto reachFrom = [&](const llvm::User& user) {
    for (const llvm::Value* operand : user.operand_values())
      if (const auto* constant = llvm::dyn_cast_or_null<llvm::Constant>(operand)) reached.insert(constant);
  };
  for (std::size_t next = 0; next < reached.size();) {
    const llvm::User& user = *reached[next++];
    reachFrom(user);
    if (const auto* function = llvm::dyn_cast<llvm::Function>(&user))
      for (const llvm::Instruction& instruction : llvm::instructions(function)) reachFrom(instruction);
  }
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> part =
      llvm::CloneModule(module, copies, [&](const llvm::GlobalValue* value) { return reached.contains(value); });
  keepOnly(*part, roots);
  return part;
}

}  // namespace adgen::executor
