// adgen check: tests each generated launcher against finite differences.
#include "check/check.h"

#include <llvm/Support/raw_ostream.h>

#include <memory>

#include "commands.h"

namespace adgen {
namespace {

struct CheckArguments {
  Request request;
  std::string device = "cpu";
  std::string exportFolder;
};

int runCheck(CheckArguments arguments) {
  Request& request = arguments.request;
  request.outputPath = outputPathForCheck(request.sourcePath);
  const CheckDevice device = arguments.device == "gpu" ? CheckDevice::Gpu : CheckDevice::Cpu;
  request.wantsExcerpt = device == CheckDevice::Gpu || !arguments.exportFolder.empty();
  std::optional<Generated> ported;
  Request forCuda = request;  // the reference is always the source as CUDA has it
  if (std::exchange(forCuda.platform, Platform::Cuda) != Platform::Cuda) {
    if (request.wantsExcerpt)
      throw UsageError("--device gpu and --export are for --target cuda; drop them, or drop --target");
    ported = generate(request);
  }
  const CheckReport report =
      check(request, generateAndWarn(forCuda), {device, arguments.exportFolder, ported ? &*ported : nullptr});
  for (const std::string& line : report.lines) llvm::outs() << line << "\n";
  llvm::outs().flush();
  for (const Diagnostic& failure : report.failures) llvm::errs() << render(failure);
  return report.failures.empty() ? 0 : 1;
}

}  // namespace

void addCheckCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status) {
  const auto arguments = std::make_shared<CheckArguments>();
  CLI::App* command = app.add_subcommand("check", "Test the gradients against finite differences");
  addInputOptions(*command, arguments->request);
  command->add_option("--device", arguments->device, "Where the adjoints run")
      ->check(CLI::IsMember({"cpu", "gpu"}))
      ->capture_default_str();
  command
      ->add_option("--export", arguments->exportFolder, "Also write a folder that scripts/gpu-check runs without adgen")
      ->type_name("DIR");
  command->callback([command, arguments, &clangFlags, &status] {
    completeRequest(*command, clangFlags, arguments->request);
    status = runCheck(*arguments);
  });
}

}  // namespace adgen
