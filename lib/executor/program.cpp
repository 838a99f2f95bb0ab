#include "executor/program.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/TargetSelect.h>

#include <future>

#include "executor/passes.h"
#include "executor/symbols.h"
#include "support/resources.h"

namespace adgen::executor {
namespace {

void must(llvm::Error error) {
  if (error) throw std::runtime_error("the CPU executor failed: " + llvm::toString(std::move(error)));
}

template <class T>
T must(llvm::Expected<T> value) {
  must(value.takeError());
  return std::move(*value);
}

llvm::orc::JITTargetMachineBuilder hostMachine(llvm::CodeGenOptLevel level) {
  [[maybe_unused]] static const bool failed =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
  llvm::orc::JITTargetMachineBuilder machine = must(llvm::orc::JITTargetMachineBuilder::detectHost());
  machine.setCodeGenOptLevel(level).setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  machine.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;  // so that every processor gives the same figures
  return machine;
}

void addModule(llvm::orc::LLJIT& jit, llvm::Module& module, llvm::CodeGenOptLevel level) {
  llvm::StripDebugInfo(module);
  std::string complaints;
  if (llvm::raw_string_ostream out(complaints); llvm::verifyModule(module, &out))
    throw std::logic_error("the CPU executor made invalid IR: " + complaints);
  const std::unique_ptr<llvm::TargetMachine> machine = must(hostMachine(level).createTargetMachine());
  must(jit.addObjectFile(must(llvm::orc::SimpleCompiler(*machine)(module))));
}

std::unique_ptr<llvm::orc::LLJIT> createJit() {
  auto jit =
      must(llvm::orc::LLJITBuilder().setJITTargetMachineBuilder(hostMachine(llvm::CodeGenOptLevel::None)).create());
  jit->getExecutionSession().setErrorReporter(llvm::consumeError);  // the failed look-up reports it
  llvm::orc::SymbolMap symbols;
  for (const std::vector<Symbol>& group : {hookSymbols(), mathSymbols(), runtimeSymbols()})
    for (const Symbol& symbol : group)
      symbols[jit->mangleAndIntern(symbol.name)] = {llvm::orc::ExecutorAddr::fromPtr(symbol.address),
                                                    llvm::JITSymbolFlags::Exported};
  must(jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(std::move(symbols))));
  return jit;
}

// Reads the stand-ins from the code that would register them with the CUDA runtime, and empties that code.
StandIns takeStandIns(llvm::Module& host) {
  StandIns standIns;
  if (llvm::Function* registration = host.getFunction("__cuda_register_globals"))
    for (llvm::Instruction* instruction : instructionsOf(*registration))
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(instruction))
        if (llvm::StringRef name; llvm::getConstantStringInfo(call->getArgOperand(3), name))
          standIns[call->getArgOperand(1)->getName().str()] = name.str();
  if (llvm::Function* constructor = host.getFunction("__cuda_module_ctor")) {
    constructor->deleteBody();
    llvm::IRBuilder<>(llvm::BasicBlock::Create(host.getContext(), "", constructor)).CreateRetVoid();
  }
  return standIns;
}

constexpr const char* kConstructors = "adgen.constructors";

// Gathers the constructors of global variables into one function, which is dropped unless it is an entry point.
void gatherConstructors(llvm::Module& host) {
  llvm::IRBuilder<> builder(host.getContext());
  auto* all = llvm::cast<llvm::Function>(host.getOrInsertFunction(kConstructors, builder.getVoidTy()).getCallee());
  builder.SetInsertPoint(llvm::BasicBlock::Create(host.getContext(), "", all));
  if (llvm::GlobalVariable* list = host.getNamedGlobal("llvm.global_ctors")) {
    for (const llvm::Use& item : list->getInitializer()->operands())
      builder.CreateCall(all->getFunctionType(), llvm::cast<llvm::Constant>(item)->getOperand(1));
    list->eraseFromParent();
  }
  builder.CreateRetVoid();
}

// By the executor, or by the C and C++ libraries that adgen itself runs with.
bool isDefined(llvm::orc::LLJIT& jit, llvm::StringRef name) {
  const auto libraries = jit.getMainJITDylib().withLinkOrderDo([](const auto& order) { return order; });
  return !llvm::errorToBool(jit.getExecutionSession().lookup(libraries, jit.mangleAndIntern(name)).takeError());
}

void refuseMissing(const llvm::Module& host, llvm::orc::LLJIT& jit, SiteTable& sites, const Build& build) {
  std::vector<Diagnostic> missing;
  for (const llvm::GlobalValue& value : host.global_values()) {
    if (!value.isDeclaration() || value.use_empty() || value.hasExternalWeakLinkage() ||
        value.getName().starts_with("llvm."))
      continue;
    if (isDefined(jit, value.getName())) continue;
    const auto* use = llvm::dyn_cast<llvm::Instruction>(value.user_back());
    const bool isRuntime = value.getName().starts_with("cuda");
    missing.push_back(
        {use ? sites.locate(*use) : Location{},
         quote(llvm::demangle(value.getName())) +
             (isRuntime ? " is not part of the CPU executor's CUDA runtime" : " has no definition that can be run"),
         isRuntime ? "do without it" : "define it, free of errors, in this file or in one that it includes"});
  }
  if (missing.empty()) return;
  for (const CompileError& error : build.errors(/*tolerated=*/true)) missing.push_back(error.diagnostic);
  throw Refusal(missing);
}

template <class Map>
std::optional<std::size_t> lookUp(const Map& map, const void* address) {
  const auto found = map.find(address);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::vector<CompileError> Build::errors(bool tolerated) const {
  std::vector<CompileError> found;
  std::set<std::string> seen;
  for (const Compiled* side : {&host, &device})
    for (const CompileError& error : side->errors)
      if (error.tolerated == tolerated && seen.insert(render(error.diagnostic)).second) found.push_back(error);
  return found;
}

Build buildForExecutor(Unit unit) {
  unit.memoryFiles.push_back({"/adgen_libdevice.cuh", std::string(resource("templates/check/libdevice.cuh"))});
  unit.options.clangFlags.insert(unit.options.clangFlags.begin(), {"-include", unit.memoryFiles.back().path});
  std::future<Compiled> device = std::async(std::launch::async, [&] { return compileToIr(unit, CudaSide::Device); });
  return {compileToIr(unit, CudaSide::Host), device.get(), unit.reachesHostCode};
}

Program::Program(Build build, const std::set<std::string>& entryPoints) : build_(std::move(build)) {
  if (!build_.host.module || !build_.device.module) {
    std::vector<Diagnostic> diagnostics;
    for (const CompileError& error : build_.errors(/*tolerated=*/false)) diagnostics.push_back(error.diagnostic);
    if (!diagnostics.empty()) diagnostics.back().remedy = kCompileItRemedy;
    throw Refusal(diagnostics);
  }
  auto files = build_.device.files;
  files.insert(build_.host.files.begin(), build_.host.files.end());
  sites_ = std::make_unique<SiteTable>(code_.sites, std::move(files));
  jit_ = createJit();
  const StandIns standIns = loadHost(entryPoints);
  loadDevice(standIns);
}

Program::~Program() = default;

StandIns Program::loadHost(std::set<std::string> roots) {
  llvm::Module& host = *build_.host.module;
  StandIns standIns = takeStandIns(host);
  gatherConstructors(host);
  if (roots.contains("main")) roots.insert(kConstructors);
  keepOnly(host, roots);
  std::erase_if(standIns, [&](const auto& pair) { return !host.getNamedValue(pair.first); });
  for (const auto& [symbol, onDevice] : standIns) {
    host.getNamedValue(symbol)->setLinkage(llvm::GlobalValue::ExternalLinkage);
    if (llvm::GlobalVariable* variable = host.getNamedGlobal(symbol)) variable->setConstant(false);
  }
  refuseMissing(host, *jit_, *sites_, build_);
  if (build_.promotesHostCode) promoteHostFloats(host, *sites_);
  addModule(*jit_, host, llvm::CodeGenOptLevel::None);
  return standIns;
}

void Program::loadDevice(const StandIns& standIns) {
  llvm::Module& device = *build_.device.module;
  std::set<std::string> roots;
  std::vector<std::string> kernels;
  for (const auto& [onHost, symbol] : standIns) {
    roots.insert(symbol);
    if (const llvm::Function* kernel = device.getFunction(symbol); kernel && !kernel->isDeclaration()) {
      kernels_[addressOfSymbol(onHost)] = kernels.size();
      kernels.push_back(symbol);
    }
  }
  keepOnly(device, roots);
  prepare(device, *build_.host.module, kernels, code_);
  lowerGpuOperations(device, *sites_);

  std::set<std::string> firstValues;
  for (const auto& [number, variable] : llvm::enumerate(code_.variables)) {
    firstValues.insert(variableSymbol(number));
    for (const auto& [onHost, symbol] : standIns)
      if (symbol == variable.symbol) variables_[addressOfSymbol(onHost)] = number;
  }
  const std::unique_ptr<llvm::Module> data = extract(device, firstValues);
  instrument(*data, *sites_);  // the functions whose addresses are among the values
  addModule(*jit_, *data, llvm::CodeGenOptLevel::None);
}

void* Program::addressOfSymbol(const std::string& name) { return must(jit_->lookup(name)).toPtr<void*>(); }

void Program::runConstructors() { reinterpret_cast<void (*)()>(addressOfSymbol(kConstructors))(); }

std::optional<std::size_t> Program::kernelAt(const void* hostAddress) const { return lookUp(kernels_, hostAddress); }

std::optional<std::size_t> Program::variableAt(const void* hostAddress) const {
  return lookUp(variables_, hostAddress);
}

KernelEntry Program::entry(std::size_t kernel, bool wide) {
  KernelEntry& entry = entries_[{kernel, wide}];
  if (entry) return entry;
  const std::string& symbol = code_.kernels[kernel].symbol;
  const std::string name = (wide ? "adgen.wide." : "adgen.entry.") + symbol;
  const std::unique_ptr<llvm::Module> module = extract(*build_.device.module, {symbol});
  if (wide) promoteFloats(*module, *sites_);
  instrument(*module, *sites_);
  addEntry(*module->getFunction(symbol), name);
  keepOnly(*module, {name});
  // Only the promoted kernel runs often enough to repay an optimising code generator.
  addModule(*jit_, *module, wide ? llvm::CodeGenOptLevel::Less : llvm::CodeGenOptLevel::None);
  return entry = reinterpret_cast<KernelEntry>(addressOfSymbol(name));
}

std::span<const std::byte> Program::firstValue(std::size_t variable) {
  if (!build_.device.module->getNamedGlobal(variableSymbol(variable))) return {};
  return {static_cast<const std::byte*>(addressOfSymbol(variableSymbol(variable))), code_.variables[variable].bytes};
}

}  // namespace adgen::executor
