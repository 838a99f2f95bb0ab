// `adgen FILE [-o OUT]`
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <iostream>

#include "commands.h"
#include "emit/depfile.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToWrite(const fs::path& path, const std::string& cause) {
  throw UsageError("can't write " + quote(path.string()) + ": " + cause);
}

struct Output {
  fs::path path;
  std::string text;
};

// Each is renamed into place only once all are written, so a failure changes none.
llvm::Error writeAll(llvm::ArrayRef<Output> outputs) {
  if (outputs.empty()) return llvm::Error::success();
  return llvm::writeToOutput(outputs.front().path.string(), [&](llvm::raw_ostream& out) {
    out << outputs.front().text;
    return writeAll(outputs.drop_front());
  });
}

// The .cu file is the last to be renamed, so a build that sees it new finds the others new too.
void writeOutputs(const Request& request, const Generated& generated, const std::string& depfile) {
  const fs::path source = request.outputPath;
  std::vector<Output> outputs = {{source, generated.source},
                                 {source.parent_path() / generated.headerName, generated.header}};
  if (!depfile.empty()) outputs.push_back({depfile, depfileFor(request.outputPath, generated.inputs)});
  std::error_code problem;
  for (const auto& [path, text] : outputs) {
    if (fs::equivalent(path, request.sourcePath, problem))
      failToWrite(path, "it is the source; choose a name such as NAME.grad.cu");
    if (fs::is_directory(path, problem) || std::ranges::count(outputs, path, &Output::path) > 1)
      failToWrite(path, path == depfile ? "--depfile names a file of its own, such as gen/NAME.grad.d"
                                        : "-o names the .cu file to write, such as gen/NAME.grad.cu");
  }
  for (const auto& [path, text] : outputs)
    if (path.has_parent_path() && !fs::create_directories(path.parent_path(), problem) && problem)
      failToWrite(path, problem.message());
  if (llvm::Error error = writeAll(outputs)) failToWrite(source, llvm::toString(std::move(error)));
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
  const auto depfile = std::make_shared<std::string>();
  CLI::Option* const output =
      app.add_option("-o", request->outputPath, "Write this .cu file and its header; without it, print one text")
          ->type_name("OUT");
  app.add_option("--depfile", *depfile, "Also write a Make rule that lists the files read")
      ->type_name("FILE")
      ->needs(output);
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
  app.final_callback([&app, &clangFlags, &status, request, depfile] {
    if (!app.get_subcommands().empty()) return;
    if (request->sourcePath.empty()) throw UsageError("no source file; see 'adgen --help'");
    completeCompilerOptions(app, clangFlags, *request);
    Generated generated = generateAndWarn(*request);
    if (app.count("-p") > 0)
      generated.inputs.push_back(app.get_option("-p")->as<std::string>() + "/compile_commands.json");
    if (request->outputPath.empty())
      std::cout << generated.source;
    else
      writeOutputs(*request, generated, *depfile);
    status = 0;
  });
}

}  // namespace adgen
