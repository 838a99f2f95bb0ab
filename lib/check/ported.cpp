#include "check/ported.h"

#include <llvm/Support/DynamicLibrary.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include "check/agreement.h"
#include "check/cpu.h"
#include "check/device_functions.h"
#include "check/export.h"
#include "check/harness.h"
#include "emit/dialect.h"
#include "support/commands.h"
#include "support/resources.h"

namespace adgen::checking {
namespace {

constexpr const char* kMainFile = "adgen_calls.cpp";

class NativeCpu final : public adgen_check::Device {
 public:
  NativeCpu(const Folder& sources, const CompilerOptions& options) {
    const std::string name = llvm::sys::Process::GetEnv("CXX").value_or("c++");
    const auto compiler = llvm::sys::findProgramByName(name);
    if (!compiler)
      throw UsageError("checking --target cpu needs the compiler " + quote(name) + "; name another in CXX");
    const TemporaryFolder folder;
    writeFolder(folder.path(), sources);
    const std::string library = folder.path() + "/calls.so";
    std::vector<std::string> command = {*compiler,  "-std=" + languageStandard(options),
                                        "-O2",      "-fno-strict-aliasing",
                                        "-shared",  "-fPIC",
                                        "-pthread", folder.path() + "/" + kMainFile,
                                        "-o",       library};
    llvm::append_range(command, options.macroFlags);
    const Finished built = runCommand(command, folder.path() + "/build.log", 0);
    if (built.status != 0)
      refuse({}, quote(name) + " can't build the check:\n" + built.output,
             "correct what it reports, or name another compiler in CXX");
    std::string problem;
    auto loaded = llvm::sys::DynamicLibrary::getPermanentLibrary(library.c_str(), &problem);
    if (!loaded.isValid()) refuse({}, "the check can't be loaded: " + problem, "define all that the source calls");
    call_ = reinterpret_cast<decltype(call_)>(loaded.getAddressOfSymbol(kCallFunction));
  }

  void call(adgen_check::Call& call) override { call_(call); }
  void* allocate(const std::string&, std::size_t bytes, std::size_t, bool) override {
    return allocations_.emplace_back(bytes / sizeof(Line) + 1).data();
  }
  void* addressOf(const void* standIn) override { return const_cast<void*>(standIn); }
  void upload(void* to, const adgen_check::Bytes& from) override {
    std::ranges::copy(from, static_cast<unsigned char*>(to));
  }
  void download(adgen_check::Bytes& to, const void* from) override {
    std::copy_n(static_cast<const unsigned char*>(from), to.size(), to.begin());
  }
  void freeAll() override { allocations_.clear(); }

 private:
  struct alignas(256) Line {  // as cudaMalloc aligns
    std::array<char, 256> bytes;
  };

  void (*call_)(adgen_check::Call&) = nullptr;
  std::vector<std::vector<Line>> allocations_;
};

executor::Build buildHip(const Folder& sources, const CompilerOptions& options) {
  Unit unit{.path = kMainFile, .options = options};
  std::string all;
  for (const auto& [name, text] : sources) {
    unit.memoryFiles.push_back({name, text});
    all += text;
  }
  unit.memoryFiles.push_back(
      {"hip_runtime.h", "#pragma once\n" + cudaNamesFor(all) + std::string(resource("templates/check/hip_runtime.h"))});
  return executor::buildForExecutor(unit);
}

struct OwnExecutor {
  executor::Executor own;
};

class HipOnExecutor final : private OwnExecutor, public Cpu {
 public:
  HipOnExecutor(const Folder& sources, const CompilerOptions& options)
      : OwnExecutor{{buildHip(sources, options), {kCallFunction}}}, Cpu(own) {}
};

}  // namespace

std::unique_ptr<adgen_check::Device> loadPorted(const Request& request, Generated ported,
                                                const std::vector<Signature>& signatures) {
  // What calls the output is CUDA, which the executor takes as it is.
  const Platform dialect = request.platform == Platform::Cpu ? Platform::Cpu : Platform::Cuda;
  const std::string output = std::exchange(ported.source, "");
  shareCases(ported.signatures);
  const std::string callers = withCallingKernels(ported).source;
  const Folder sources = {{kMainFile, inDialect(callsText("adgen_output.h", signatures), dialect)},
                          {"adgen_output.h", output + inDialect(callers, dialect)},
                          {ported.headerName, ported.header},
                          {"adgen_call.h", std::string(resource("templates/check/adgen_call.h"))}};
  if (request.platform == Platform::Cpu) return std::make_unique<NativeCpu>(sources, request.compiler);
  return std::make_unique<HipOnExecutor>(sources, request.compiler);
}

}  // namespace adgen::checking
