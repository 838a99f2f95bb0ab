#include "executor/executor.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cstring>

namespace adgen::executor {

Executor::Executor(Build build, const std::set<std::string>& entryPoints)
    : program_(std::move(build), entryPoints), machine_(program_.code()) {
  for (const auto& [number, variable] : llvm::enumerate(program_.code().variables)) {
    const Address address = machine_.memory.allocate(variable.bytes, variable.label, variable.space);
    llvm::copy(program_.firstValue(number), machine_.memory.from(address).begin());
  }
  for (const Kernel& kernel : program_.code().kernels)
    dynamicSharedLimits_.push_back(kDefaultSharedBytes -
                                   std::min<std::uint64_t>(kernel.staticSharedBytes, kDefaultSharedBytes));
}

std::optional<Diagnostic> Executor::run(llvm::function_ref<void()> action) {
  const llvm::SaveAndRestore<Executor*> inForce(running_, this);
  llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext recovery;
  if (!recovery.RunSafely(action) && !exitStatus_ && !fault_) {
    constexpr int kSignalBase = 128;  // as a shell reports a signal
    fault_ = {.message = std::string("host code crashed (") + strsignal(recovery.RetCode - kSignalBase) + ")"};
  }
  return std::exchange(fault_, std::nullopt);
}

void Executor::exitProgram(int status) {
  exitStatus_ = status;
  llvm::CrashRecoveryContext::GetCurrent()->HandleExit(1);
}

cudaError_t Executor::validate(std::size_t number, const LaunchShape& shape) const {
  constexpr Extent kMaxGrid = {0x7fffffff, 65535, 65535}, kMaxBlock = {1024, 1024, 64};
  for (unsigned axis = 0; axis < 3; ++axis)
    if (shape.grid[axis] - 1 >= kMaxGrid[axis] || shape.block[axis] - 1 >= kMaxBlock[axis])
      return cudaErrorInvalidConfiguration;
  const Kernel& kernel = program_.code().kernels[number];
  if (shape.block[0] * shape.block[1] * shape.block[2] > kernel.maxThreads) return cudaErrorInvalidConfiguration;
  if (kernel.staticSharedBytes > kDefaultSharedBytes || shape.sharedBytes > dynamicSharedLimits_[number])
    return cudaErrorInvalidValue;
  return cudaSuccess;
}

cudaError_t Executor::launch(const void* hostAddress, const LaunchShape& shape, void* const* arguments) {
  if (fault_) return cudaErrorLaunchFailure;
  const std::optional<std::size_t> kernel = program_.kernelAt(hostAddress);
  if (!kernel) return cudaErrorInvalidDeviceFunction;
  if (const cudaError_t error = validate(*kernel, shape)) return error;

  const std::vector<std::uint64_t>& structBytes = program_.code().kernels[*kernel].structBytes;
  while (structArguments_.size() < structBytes.size())
    structArguments_.push_back(machine_.memory.allocate(0, {"a parameter"}, Space::Constant));
  std::vector<void*> passed(arguments, arguments + structBytes.size());
  for (const auto [position, bytes] : llvm::enumerate(structBytes)) {
    if (bytes == 0) continue;
    Object& copy = *machine_.memory.find(structArguments_[position]).object;
    copy.resize(bytes);
    std::memcpy(copy.bytes.data(), passed[position], bytes);
    passed[position] = &structArguments_[position];
  }
  try {
    fault_ = machine_.run(program_.entry(*kernel, machine_.settings.wide), passed.data(), shape);
  } catch (const std::exception& error) {  // it can't pass through the host code that called
    fault_ = {.message = error.what()};
  }
  return cudaSuccess;  // as on a GPU, a fault shows in later calls
}

Outcome runProgram(const Unit& unit, const Settings& settings) {
  Executor executor(buildForExecutor(unit), {"main"});
  executor.machine().settings = settings;
  const auto main = reinterpret_cast<int (*)(int, char**)>(executor.program().addressOfSymbol("main"));
  std::string name = unit.path;
  std::array<char*, 2> words = {name.data(), nullptr};
  Outcome outcome;
  outcome.fault = executor.run([&] {
    executor.program().runConstructors();
    outcome.status = main(1, words.data());
  });
  outcome.status = executor.takeExitStatus().value_or(outcome.status);
  return outcome;
}

}  // namespace adgen::executor
