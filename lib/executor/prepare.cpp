#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>

#include "executor/passes.h"
#include "executor/versions.h"

namespace adgen::executor {
namespace {

constexpr unsigned kSharedSpace = 3, kConstantSpace = 4;  // NVPTX's address spaces

// "tile" for a mangled "ns::kernel(float*)::tile".
std::string plainName(llvm::StringRef symbol) {
  const std::string whole = llvm::demangle(symbol);
  const std::size_t scope = whole.rfind("::");
  return scope == std::string::npos ? whole : whole.substr(scope + 2);
}

Kernel describeKernel(const llvm::Function& function) {
  Kernel kernel{.symbol = function.getName().str(), .name = llvm::demangle(function.getName())};
  for (const llvm::Argument& parameter : function.args())
    kernel.structBytes.push_back(
        parameter.hasByValAttr() ? function.getDataLayout().getTypeAllocSize(parameter.getParamByValType()) : 0);
  // __launch_bounds__
  llvm::to_integer(function.getFnAttribute("nvvm.maxntid").getValueAsString(), kernel.maxThreads);
  return kernel;
}

// The copy that `byval` implies would be made from a device address, so it has to be an instruction.
void copyStructParameters(llvm::Function& function) {
  for (llvm::Instruction* instruction : instructionsOf(function))
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(instruction))
      for (unsigned i = 0; i < call->arg_size(); ++i) call->removeParamAttr(i, llvm::Attribute::ByVal);
  for (llvm::Argument& parameter : function.args()) {
    if (!parameter.hasByValAttr() || function.isDeclaration()) continue;
    llvm::IRBuilder<> builder(&function.getEntryBlock().front());
    llvm::AllocaInst* copy = builder.CreateAlloca(parameter.getParamByValType());
    copy->takeName(&parameter);
    parameter.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, {}, &parameter, {}, *copy->getAllocationSize(function.getDataLayout()));
    parameter.removeAttr(llvm::Attribute::ByVal);
  }
}

// Once inlined, a function without lines takes those of its call, which is where a report should point.
bool isSupportHelper(const llvm::Function& function) {
  return function.getCallingConv() != llvm::CallingConv::PTX_Kernel &&
         (function.getName().starts_with("_ZN5adgen") || function.getName().starts_with("_ZNK5adgen"));
}

// The executor prints nothing, so adgen::stop(why, name) tells it the reason for the trap that follows.
void passOnReasonToStop(llvm::Function& function) {
  if (!isSupportHelper(function) || !function.getName().contains("4stopEPKc") || function.isDeclaration()) return;
  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  callHook(builder, "reason", builder.getVoidTy(),
           {builder.CreatePtrToInt(function.getArg(0), builder.getInt64Ty()),
            builder.CreatePtrToInt(function.getArg(1), builder.getInt64Ty())});
}

// adgen::glimpse is right whichever side of a store it falls on.
void excuseGlimpse(llvm::Function& function) {
  if (!isSupportHelper(function) || !function.getName().contains("7glimpse")) return;
  for (llvm::Instruction* instruction : instructionsOf(function))
    if (instruction->isVolatile()) instruction->setMetadata(kMayRace, llvm::MDNode::get(function.getContext(), {}));
}

// Clang gives the scoped atomicMin and atomicMax one intrinsic for either sign. Only its wrapper's name tells.
void keepAtomicsUnsigned(llvm::Function& function) {
  if (!function.getName().contains("__uAtomicM") && !function.getName().contains("__ullAtomicM")) return;
  const auto op = function.getName().contains("AtomicMax") ? llvm::AtomicRMWInst::UMax : llvm::AtomicRMWInst::UMin;
  for (llvm::Instruction* instruction : instructionsOf(function)) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(instruction);
    if (!call || !call->getCalledOperand()->getName().starts_with("llvm.nvvm.atomic.")) continue;
    call->replaceAllUsesWith(llvm::IRBuilder<>(call).CreateAtomicRMW(op, call->getOperand(0), call->getOperand(1), {},
                                                                     llvm::AtomicOrdering::Monotonic));
    call->eraseFromParent();
  }
}

void retarget(llvm::Function& function) {
  if (function.isIntrinsic()) return;
  keepAtomicsUnsigned(function);
  replaceBitwiseHalfFunction(function);
  if (isSupportHelper(function)) llvm::stripDebugInfo(function);
  passOnReasonToStop(function);
  excuseGlimpse(function);
  copyStructParameters(function);
  function.setCallingConv(llvm::CallingConv::C);
  function.setAttributes(function.getAttributes().removeFnAttributes(function.getContext()));
  if (function.hasLocalLinkage()) function.addFnAttr(llvm::Attribute::AlwaysInline);
  for (llvm::Instruction* instruction : instructionsOf(function)) {
    if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction->copyFastMathFlags(llvm::FastMathFlags());
    if (auto* call = llvm::dyn_cast<llvm::CallBase>(instruction); call && !call->isInlineAsm())
      call->setAttributes(call->getAttributes().removeFnAttributes(function.getContext()));
  }
}

bool isUsedIn(const llvm::Value& value, const llvm::Function& function) {
  return llvm::any_of(value.users(), [&](const llvm::User* user) {
    if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user))
      return instruction->getFunction() == &function;
    return llvm::isa<llvm::ConstantExpr>(user) && isUsedIn(*user, function);
  });
}

void measureKernel(llvm::Module& module, Kernel& kernel) {
  llvm::Function& function = *module.getFunction(kernel.symbol);
  const llvm::DataLayout& layout = module.getDataLayout();
  for (const llvm::GlobalVariable& variable : module.globals())
    if (variable.getAddressSpace() == kSharedSpace && isUsedIn(variable, function))
      kernel.staticSharedBytes += layout.getTypeAllocSize(variable.getValueType());
  for (llvm::Instruction* instruction : instructionsOf(function))
    if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(instruction); local && local->isStaticAlloca())
      kernel.localBytes += *local->getAllocationSize(layout);
}

Variable describeVariable(const llvm::GlobalVariable& global) {
  const unsigned space = global.getAddressSpace();
  return {.symbol = global.getName().str(),
          .label = labelFor(plainName(global.getName()), global.getValueType(), global.getDataLayout()),
          .space = space == kSharedSpace                            ? Space::Shared
                   : space == kConstantSpace || global.isConstant() ? Space::Constant
                                                                    : Space::Global,
          .bytes = global.getDataLayout().getTypeAllocSize(global.getValueType())};
}

void placeVariables(llvm::Module& module, DeviceCode& code) {
  code.variables.push_back({.label = {"dynamic shared memory"}, .space = Space::Shared});
  llvm::Type* addressType = llvm::Type::getInt64Ty(module.getContext());
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    // What is only declared, such as threadIdx itself, has no bytes that could be read.
    const bool isDynamic = global.isDeclaration() && global.getAddressSpace() == kSharedSpace;
    const std::size_t number = isDynamic ? kDynamicShared : code.variables.size();
    if (!isDynamic) code.variables.push_back(describeVariable(global));
    global.replaceAllUsesWith(
        llvm::ConstantExpr::getIntToPtr(llvm::ConstantInt::get(addressType, addressOf(number)), global.getType()));
    if (global.isDeclaration() || global.getAddressSpace() == kSharedSpace) {
      if (!isDynamic && global.isDeclaration()) code.variables.back().bytes = 0;
      global.eraseFromParent();
      continue;
    }
    global.setName(variableSymbol(number));
    global.setLinkage(llvm::GlobalValue::ExternalLinkage);
    global.setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::None);
    global.setConstant(false);
  }
}

}  // namespace

Label labelFor(std::string name, llvm::Type* type, const llvm::DataLayout& layout) {
  if (!type->isArrayTy()) return {std::move(name)};
  while (type->isArrayTy()) type = type->getArrayElementType();
  return {std::move(name), layout.getTypeAllocSize(type)};
}

std::string variableSymbol(std::size_t number) { return "adgen.variable." + std::to_string(number); }

void prepare(llvm::Module& module, const llvm::Module& host, const std::vector<std::string>& kernels,
             DeviceCode& code) {
  upgradeNvvm(module);
  module.setTargetTriple(host.getTargetTriple());
  module.setDataLayout(host.getDataLayout());
  module.setModuleInlineAsm("");
  for (const std::string& symbol : kernels) code.kernels.push_back(describeKernel(*module.getFunction(symbol)));
  for (llvm::Function& function : module) retarget(function);
  // Nothing that would move, merge or drop a program's accesses and barriers.
  runPasses(module, "function(sroa),always-inline,globaldce,function(sroa,instsimplify)");
  for (Kernel& kernel : code.kernels) measureKernel(module, kernel);
  placeVariables(module, code);
}

}  // namespace adgen::executor
