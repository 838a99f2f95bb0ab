#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include "check/archive.h"
#include "check/export.h"
#include "support/scope_exit.h"

namespace adgen::checking {
namespace {

constexpr unsigned kSecondsToRun = 300;

std::string readFile(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

struct Finished {
  int status = 0;
  std::string output;
};

Finished runCommand(const std::vector<std::string>& command, const std::string& logPath, unsigned seconds) {
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::string problem;
  const int status =
      llvm::sys::ExecuteAndWait(words.front(), words, std::nullopt, {"", logPath, logPath}, seconds, 0, &problem);
  return {status, llvm::StringRef(readFile(logPath) + problem).trim().str()};
}

void build(const std::string& folder, const CompilerOptions& options) {
  const std::string nvcc = cudaToolkit(options) + "/bin/nvcc";
  if (!llvm::sys::fs::can_execute(nvcc)) throw UsageError("--device gpu needs " + quote(nvcc));
  const Finished finished = runCommand({nvcc, "--options-file", folder + "/nvcc.options",
                                        "-arch=" + (options.architecture.empty() ? "native" : options.architecture),
                                        folder + "/calls.cu", folder + "/driver.cpp", "-o", folder + "/check"},
                                       folder + "/build.log", 0);
  if (finished.status != 0) refuse({}, "nvcc can't build the check:\n" + finished.output, "");
}

}  // namespace

std::vector<adgen_check::Result> runOnGpu(const Folder& folder, const CompilerOptions& options) {
  llvm::SmallString<128> temporary;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("adgen-check", temporary))
    throw UsageError("can't create a temporary folder: " + error.message());
  const std::string path = temporary.str().str();
  const ScopeExit cleanUp([&] { std::ignore = llvm::sys::fs::remove_directories(path); });
  writeFolder(path, folder);
  build(path, options);

  const Finished finished =
      runCommand({path + "/check", path + "/" + kTrialsFile, path + "/results.bin"}, path + "/run.log", kSecondsToRun);
  if (finished.status == 2)
    throw UsageError(finished.output + "; --export DIR writes a folder for a machine that has one");
  if (finished.status != 0 && finished.status != 1)
    refuse({}, "the check did not finish on the GPU:\n" + finished.output, "");
  const std::string bytes = readFile(path + "/results.bin");
  std::string_view rest = bytes;
  std::vector<adgen_check::Result> results;
  adgen_check::unpack(rest, results);
  return results;
}

}  // namespace adgen::checking
