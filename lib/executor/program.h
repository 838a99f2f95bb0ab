// Both sides of a CUDA file, compiled for this processor.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "compile/compile.h"
#include "executor/device_code.h"

namespace llvm::orc {
class LLJIT;
}

namespace adgen::executor {

class SiteTable;

struct Build {
  Compiled host, device;
  bool promotesHostCode = false;  // so that it can work with the floats of promoted kernels

  // Each error once. The build can be loaded only if there are none that aren't tolerated.
  std::vector<CompileError> errors(bool tolerated) const;
};

// Compiles both sides at once, with the executor's own libdevice.
Build buildForExecutor(Unit unit);

// Host code's stand-ins for kernels and device variables: their symbols on the host, then on the device.
using StandIns = std::map<std::string, std::string>;

class Program {
 public:
  // Keeps what `entryPoints`, host functions, reach. Throws Refusal for errors in the build and for missing functions.
  Program(Build build, const std::set<std::string>& entryPoints);
  ~Program();

  const DeviceCode& code() const { return code_; }
  bool promotesHostCode() const { return build_.promotesHostCode; }
  void* addressOfSymbol(const std::string& name);
  void runConstructors();  // of global variables; only if "main" is an entry point

  // Positions in code(), for the addresses by which host code knows kernels and device variables.
  std::optional<std::size_t> kernelAt(const void* hostAddress) const;
  std::optional<std::size_t> variableAt(const void* hostAddress) const;

  // Compiles the kernel on first use.
  KernelEntry entry(std::size_t kernel, bool wide);
  // Empty for shared memory.
  std::span<const std::byte> firstValue(std::size_t variable);

 private:
  StandIns loadHost(std::set<std::string> roots);
  void loadDevice(const StandIns& standIns);

  Build build_;
  DeviceCode code_;
  std::unique_ptr<SiteTable> sites_;
  std::unique_ptr<llvm::orc::LLJIT> jit_;
  std::map<const void*, std::size_t> kernels_, variables_;
  std::map<std::pair<std::size_t, bool>, KernelEntry> entries_;
};

}  // namespace adgen::executor
