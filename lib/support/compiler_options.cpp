#include "support/compiler_options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <climits>

#include "support/resources.h"

namespace adgen {
namespace {

// As CUDART_VERSION gives it. 0 if the folder doesn't say.
int versionOf(const std::string& toolkit) {
  const auto header = llvm::MemoryBuffer::getFile(toolkit + "/include/cuda_runtime_api.h");
  int version = 0;
  if (header) (*header)->getBuffer().split("#define CUDART_VERSION").second.ltrim().consumeInteger(10, version);
  return version;
}

// nvcc defines these, and Clang doesn't. The toolkit's headers read them only under NVIDIA's compilers.
std::vector<std::string> versionFlags(const std::string& toolkit) {
  const int version = versionOf(toolkit);
  if (version == 0) return {};
  return {"-D__CUDACC_VER_MAJOR__=" + std::to_string(version / 1000),
          "-D__CUDACC_VER_MINOR__=" + std::to_string(version % 1000 / 10)};
}

std::string nameOf(int version) { return llvm::formatv("CUDA {0}.{1}", version / 1000, version % 1000 / 10); }

bool holdsToolkit(const std::string& folder) { return llvm::sys::fs::exists(folder + "/include/cuda_runtime.h"); }

std::optional<std::string> toolkitOnPath() {
  const llvm::ErrorOr<std::string> nvcc = llvm::sys::findProgramByName("nvcc");
  llvm::SmallString<128> real;
  if (!nvcc || llvm::sys::fs::real_path(*nvcc, real)) return std::nullopt;
  return llvm::sys::path::parent_path(llvm::sys::path::parent_path(real)).str();
}

// A packaged adgen runs on machines that lack the toolkit it was built with.
std::string usualToolkit() {
  using llvm::sys::Process;
  if (const std::optional<std::string> named = Process::GetEnv("CUDA_PATH")) return *named;
  if (holdsToolkit(ADGEN_CUDA_PATH)) return ADGEN_CUDA_PATH;
  for (const std::optional<std::string>& folder : {Process::GetEnv("CUDA_HOME"), toolkitOnPath()})
    if (folder && holdsToolkit(*folder)) return *folder;
  return "/usr/local/cuda";
}

// Why this LLVM can't be used with that version of CUDA, and what to do; empty if it can, or the version is unknown.
std::string pairProblem(int version) {
  // Before LLVM 22, Clang's own headers include some that CUDA 13 has dropped.
  constexpr bool kReadsCuda13 = LLVM_VERSION_MAJOR >= 22;
  const int major = version / 1000;
  if (version == 0 || major == 12 || (major == 13 && kReadsCuda13)) return "";
  return llvm::formatv("LLVM {0} with {1} is not supported; name a CUDA {2} toolkit with --cuda-path{3}",
                       LLVM_VERSION_MAJOR, nameOf(version), kReadsCuda13 ? "12 or 13" : "12",
                       major == 13 ? ", or build adgen with LLVM 22" : "");
}

struct Architecture {
  int number = 0;
  int firstLlvm = 0;
  int firstCuda = 0;
  int lastCuda = INT_MAX;

  std::string name() const { return "sm_" + std::to_string(number); }
  bool isInLlvm() const { return LLVM_VERSION_MAJOR >= firstLlvm; }
  bool isInCuda(int version) const { return version == 0 || (firstCuda <= version && version <= lastCuda); }
};

constexpr int kLastCuda12 = 12999;
constexpr Architecture kArchitectures[] = {
    {50, 0, 0, kLastCuda12},
    {52, 0, 0, kLastCuda12},
    {53, 0, 0, kLastCuda12},
    {60, 0, 0, kLastCuda12},
    {61, 0, 0, kLastCuda12},
    {62, 0, 0, kLastCuda12},
    {70, 0, 0, kLastCuda12},
    {72, 0, 0, kLastCuda12},
    {75},
    {80},
    {86},
    {87},
    {88, 22, 13000},
    {89},
    {90},
    {100, 22, 12080},
    {101, 22, 12080, kLastCuda12},
    {103, 22, 12090},
    {110, 22, 13000},
    {120, 22, 12080},
    {121, 22, 12090},
};

// What Clang is to call the architecture that nvcc calls `stated`.
std::string clangArchitecture(const std::string& stated, int version) {
  if (stated.empty()) return "sm_75";
  std::string usable;
  for (const Architecture& known : kArchitectures)
    if (known.isInLlvm() && known.isInCuda(version)) usable += " " + known.name();

  const auto* found = llvm::find_if(kArchitectures, [&](const Architecture& known) {
    return stated == known.name() || (stated == known.name() + "a" && known.number >= 90) ||
           (stated == known.name() + "f" && known.number >= 100);
  });
  if (found == std::end(kArchitectures))
    throw UsageError("unknown architecture " + quote(stated) + "; give -arch one of" + usable);
  if (!found->isInCuda(version))
    throw UsageError(nameOf(version) + " does not support " + stated +
                     "; name a toolkit that does with --cuda-path, or give -arch one of" + usable);
  if (!found->isInLlvm())
    throw UsageError(llvm::formatv("LLVM {0} does not support {1}; build adgen with LLVM {2}, or give -arch one of{3}. "
                                   "nvcc can still compile that output for {1}",
                                   LLVM_VERSION_MAJOR, stated, found->firstLlvm, usable)
                         .str());
  return stated.ends_with('f') ? found->name() : stated;  // Clang has no families
}

}  // namespace

std::string describeToolchain() {
  const std::string toolkit = usualToolkit();
  const int version = versionOf(toolkit);
  const std::string problem = pairProblem(version);
  return "LLVM " LLVM_VERSION_STRING "\n" + (version == 0 ? "no CUDA toolkit" : nameOf(version)) + " in " + toolkit +
         (problem.empty() ? "" : "\n" + problem);
}

std::string cudaToolkit(const CompilerOptions& options) {
  std::string path = options.cudaPath.empty() ? usualToolkit() : options.cudaPath;
  if (!holdsToolkit(path)) throw UsageError("no CUDA toolkit in " + quote(path) + "; name its folder with --cuda-path");
  if (const std::string problem = pairProblem(versionOf(path)); !problem.empty()) throw UsageError(problem);
  return path;
}

std::string languageStandard(const CompilerOptions& options) {
  return options.standard.empty() ? "c++17" : options.standard;
}

SourceFile missingIntrinsics() {
  return {"/adgen_missing_intrinsics.cuh", std::string(resource("templates/frontend/missing_intrinsics.cuh"))};
}

std::vector<std::string> clangCommand(const CompilerOptions& options, CudaSide side) {
  const std::string toolkit = cudaToolkit(options);
  std::vector<std::string> command = {
      "clang++",
      "-xcuda",
      side == CudaSide::Device ? "--cuda-device-only" : "--cuda-host-only",
      "--cuda-path=" + toolkit,
      "--cuda-gpu-arch=" + clangArchitecture(options.architecture, versionOf(toolkit)),
      "-resource-dir=" ADGEN_CLANG_RESOURCE_DIR,
      "-isystem" + toolkit + "/include/cccl",
      "-include" + missingIntrinsics().path,
      // Clang's texture intrinsics take a third of the parse, and come down to asm that adgen can't see into.
      "-D__CLANG_CUDA_TEXTURE_INTRINSICS_H__",
      R"(-D__nv_tex_surf_handler(name, data, ...)=asm volatile("tex [%0]" :: "l"(data)))",
      "-std=" + languageStandard(options),
      "-w",
      "-Wno-c++11-narrowing",  // nvcc only warns
      "-fno-spell-checking",   // nothing may be generated from a guess
      "-ferror-limit=0",       // errors in unreached code must not stop the parse
  };
  for (const std::string& folder : options.includeFolders) command.push_back("-I" + folder);
  llvm::append_range(command, versionFlags(toolkit));
  llvm::append_range(command, options.macroFlags);
  llvm::append_range(command, options.clangFlags);
  return command;
}

}  // namespace adgen
