#include <llvm/Support/FileSystem.h>

#include "check/archive.h"
#include "check/export.h"
#include "support/commands.h"

namespace adgen::checking {
namespace {

constexpr unsigned kSecondsToRun = 300;

void build(const std::string& folder, const CompilerOptions& options) {
  const std::string nvcc = cudaToolkit(options) + "/bin/nvcc";
  if (!llvm::sys::fs::can_execute(nvcc))
    throw UsageError("--device gpu needs " + quote(nvcc) + "; name a toolkit that has it with --cuda-path");
  const Finished finished = runCommand({nvcc, "--options-file", folder + "/nvcc.options",
                                        "-arch=" + (options.architecture.empty() ? "native" : options.architecture),
                                        folder + "/calls.cu", folder + "/driver.cpp", "-o", folder + "/check"},
                                       folder + "/build.log", 0);
  if (finished.status != 0)
    refuse({}, "nvcc can't build the check:\n" + finished.output,
           "correct what it reports, or use --export DIR and build that folder with your own options");
}

}  // namespace

std::vector<adgen_check::Result> runOnGpu(const Folder& folder, const CompilerOptions& options) {
  const TemporaryFolder temporary;
  const std::string& path = temporary.path();
  writeFolder(path, folder);
  build(path, options);

  const Finished finished =
      runCommand({path + "/check", path + "/" + kTrialsFile, path + "/results.bin"}, path + "/run.log", kSecondsToRun);
  if (finished.status == 2)
    throw UsageError(finished.output + "; --export DIR writes a folder for a machine that has one");
  if (finished.status != 0 && finished.status != 1)
    refuse({}, "the check did not finish on the GPU:\n" + finished.output,
           "check on the CPU, which finds overruns and deadlocks, or use a smaller case");
  const std::string bytes = readFile(path + "/results.bin");
  std::string_view rest = bytes;
  std::vector<adgen_check::Result> results;
  adgen_check::unpack(rest, results);
  return results;
}

}  // namespace adgen::checking
