// `adgen FILE [-o OUT]`
#include <llvm/Support/raw_ostream.h>

#include <filesystem>
#include <iostream>

#include "commands.h"
#include "emit/depfile.h"
#include "outputs.h"

namespace adgen {
namespace {

struct GenerateArguments {
  Request request;
  std::string depfile, cHeader, description;
  bool verifies = false;
};

std::vector<Output> outputsOf(const GenerateArguments& arguments, const Generated& generated) {
  const std::filesystem::path source = arguments.request.outputPath;
  const char* advice = "-o names the source file to write, such as gen/NAME.grad.cu";
  std::vector<Output> outputs = {{source, generated.source, advice},
                                 {source.parent_path() / generated.headerName, generated.header, advice}};
  if (!arguments.cHeader.empty())
    outputs.push_back(
        {arguments.cHeader, generated.cHeader, "--c-header names a file of its own, such as gen/NAME_c.h"});
  if (!arguments.description.empty()) outputs.push_back({arguments.description, generated.description});
  if (!arguments.depfile.empty() && !arguments.verifies)
    outputs.push_back({arguments.depfile, depfileFor(arguments.request.outputPath, generated.inputs),
                       "--depfile names a file of its own, such as gen/NAME.grad.d"});
  return outputs;
}

int run(const CLI::App& app, GenerateArguments arguments) {
  Request& request = arguments.request;
  request.hasCInterface = !arguments.cHeader.empty();
  request.isForBinding = !arguments.description.empty();
  if (request.standalone && request.platform != Platform::Cuda)
    throw UsageError("--standalone is for CUDA: the output for another target always needs no other file; drop it");
  Generated generated = generateAndWarn(request);
  if (app.count("-p") > 0)
    generated.inputs.push_back(app.get_option("-p")->as<std::string>() + "/compile_commands.json");
  if (request.outputPath.empty())
    std::cout << generated.source;
  else if (arguments.verifies)
    return verifyOutputs(outputsOf(arguments, generated)) ? 0 : 1;
  else
    writeOutputs(outputsOf(arguments, generated), request.sourcePath);
  return 0;
}

}  // namespace

Generated generateAndWarn(const Request& request) {
  Generated generated = generate(request);
  if (!generated.warning.empty()) llvm::errs() << request.sourcePath << ": warning: " << generated.warning << "\n";
  return generated;
}

void addGenerateCommand(CLI::App& app, const std::vector<std::string>& clangFlags, int& status) {
  const auto arguments = std::make_shared<GenerateArguments>();
  Request* const request = &arguments->request;
  addInputOptions(app, *request);
  CLI::Option* const output =
      app.add_option("-o", request->outputPath, "Write this source file and its header; without it, print one text")
          ->type_name("OUT");
  app.add_option("--depfile", arguments->depfile, "Also write a Make rule that lists the files read")
      ->type_name("FILE")
      ->needs(output);
  app.add_option("--header-include", request->headerIncludes,
                 "A file for the header to include, for the kernel's types")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_flag("--verify", arguments->verifies, "Write nothing; fail with a diff if the outputs are stale")
      ->needs(output);
  CLI::Option* const standalone =
      app.add_flag("--standalone", request->standalone,
                   "Copy what the adjoints need from the source, so that the output links beside it");
  app.add_option("--c-header", arguments->cHeader, "Also generate a C interface, and declare it in this file")
      ->type_name("FILE")
      ->needs(output)
      ->excludes(standalone);
  app.add_option("--binding", arguments->description)->group("")->needs(output);  // the Python package's own
  app.add_option("--binding-of", request->bound)->group("");
  app.require_subcommand(0, 1);
  // A subcommand would silently ignore options that stand before its name.
  app.parse_complete_callback([&app] {
    if (!app.get_subcommands().empty() && !app.parse_order().empty())
      throw UsageError("put the options after " + quote(app.get_subcommands().front()->get_name()));
  });
  app.final_callback([&app, &clangFlags, &status, arguments] {
    if (!app.get_subcommands().empty()) return;
    if (app.count("--binding") > 0 && (app.count("-p") > 0 || arguments->request.standalone))
      throw UsageError("-p and --standalone are not for the Python package; give -I and -D in their place");
    completeRequest(app, clangFlags, arguments->request);
    status = run(app, *arguments);
  });
}

}  // namespace adgen
