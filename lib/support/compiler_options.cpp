#include "support/compiler_options.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>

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

std::string usualToolkit() { return llvm::sys::Process::GetEnv("CUDA_PATH").value_or(ADGEN_CUDA_PATH); }

}  // namespace

std::string describeToolchain() {
  const int version = versionOf(usualToolkit());
  const std::string cuda =
      version == 0 ? "no CUDA toolkit" : llvm::formatv("CUDA {0}.{1}", version / 1000, version % 1000 / 10).str();
  return "LLVM " LLVM_VERSION_STRING "\n" + cuda + " in " + usualToolkit();
}

std::string cudaToolkit(const CompilerOptions& options) {
  std::string path = options.cudaPath.empty() ? usualToolkit() : options.cudaPath;
  if (!llvm::sys::fs::exists(path + "/include/cuda_runtime.h"))
    throw UsageError("no CUDA toolkit in " + quote(path) + "; name its folder with --cuda-path");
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
      "--cuda-gpu-arch=" + (options.architecture.empty() ? "sm_75" : options.architecture),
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
