// `adgen FILE [-o OUT]`
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <iostream>

#include "commands.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToWrite(const fs::path& path, const std::string& cause) {
  throw UsageError("can't write " + quote(path.string()) + ": " + cause);
}

// The header is renamed into place only once the source is written too, so a failure changes neither.
void writeOutputs(const Request& request, const Generated& generated) {
  const fs::path source = request.outputPath, header = source.parent_path() / generated.headerName;
  std::error_code problem;
  for (const fs::path& path : {source, header}) {
    if (fs::equivalent(path, request.sourcePath, problem))
      failToWrite(path, "it is the source; choose a name such as NAME.grad.cu");
    if (fs::is_directory(path, problem) || source == header)
      failToWrite(path, "-o names the .cu file to write, such as gen/NAME.grad.cu");
  }
  if (source.has_parent_path() && !fs::create_directories(source.parent_path(), problem) && problem)
    failToWrite(source, problem.message());
  llvm::Error error = llvm::writeToOutput(header.string(), [&](llvm::raw_ostream& headerOut) {
    headerOut << generated.header;
    return llvm::writeToOutput(source.string(), [&](llvm::raw_ostream& sourceOut) {
      sourceOut << generated.source;
      return llvm::Error::success();
    });
  });
  if (error) failToWrite(source, llvm::toString(std::move(error)));
}

}  // namespace

Generated generateAndWarn(const Request& request) {
  Generated generated = generate(request);
  if (!generated.warning.empty()) llvm::errs() << request.sourcePath << ": warning: " << generated.warning << "\n";
  return generated;
}

void addGenerateCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status) {
  const auto request = std::make_shared<Request>();
  addInputOptions(app, *request);
  app.add_option("-o", request->outputPath, "Write this .cu file and its header; without it, print one text")
      ->type_name("OUT");
  app.add_option("--header-include", request->headerIncludes,
                 "A file for the header to include, for the kernel's types")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_flag("--standalone", request->standalone,
               "Copy what the adjoints need from the source, so that the output links beside it");
  app.require_subcommand(0, 1);
  // A subcommand would silently ignore options that stand before its name.
  app.parse_complete_callback([&app] {
    if (!app.get_subcommands().empty() && !app.parse_order().empty())
      throw UsageError("put the options after " + quote(app.get_subcommands().front()->get_name()));
  });
  app.final_callback([&app, &clangFlags, &status, request] {
    if (!app.get_subcommands().empty()) return;
    if (request->sourcePath.empty()) throw UsageError("no source file; see 'adgen --help'");
    completeCompilerOptions(app, clangFlags, *request);
    const Generated generated = generateAndWarn(*request);
    if (request->outputPath.empty())
      std::cout << generated.source;
    else
      writeOutputs(*request, generated);
    status = 0;
  });
}

}  // namespace adgen
