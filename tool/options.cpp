#include "commands.h"
#include "compile/compilation_database.h"

namespace adgen {

void addInputOptions(CLI::App& command, Request& request) {
  const auto repeatable = [&](const char* name, std::vector<std::string>& values, const char* what, const char* help) {
    return command
        .add_option_function<std::string>(
            name, [&values](const std::string& value) { values.push_back(value); }, help)
        ->type_name(what)
        ->trigger_on_parse();
  };
  // -D and -U share one list, because their order matters.
  const auto macro = [&](const std::string& flag, const char* what, const char* help) {
    command
        .add_option_function<std::string>(
            flag, [&request, flag](const std::string& value) { request.compiler.macroFlags.push_back(flag + value); },
            help)
        ->type_name(what)
        ->trigger_on_parse();
  };
  command.add_option("file", request.sourcePath, "The annotated CUDA source")->type_name("FILE");
  repeatable("--reverse", request.reverseFlags, "'KERNEL CLAUSES'", "As '#pragma adgen reverse' before that kernel");
  repeatable("--forward", request.forwardFlags, "'KERNEL CLAUSES'", "As '#pragma adgen forward' before that kernel");
  repeatable("--check", request.checkFlags, "'KERNEL CLAUSES'", "As '#pragma adgen check' before that kernel");
  repeatable("--rules", request.ruleFiles, "FILE", "Derivative rules, which displace the built-in ones");
  repeatable("-I", request.compiler.includeFolders, "DIR", "Look for included files here too");
  macro("-D", "NAME[=VALUE]", "Define a macro");
  macro("-U", "NAME", "Undefine a macro");
  command
      .add_option_function<std::string>(
          "--target",
          [&request](const std::string& name) {
            for (const Platform platform : {Platform::Cuda, Platform::Cpu, Platform::Hip})
              if (name == nameOf(platform)) request.platform = platform;
          },
          "What the output is compiled for; cuda by default")
      ->check(CLI::IsMember({"cuda", "cpu", "hip"}))
      ->option_text("cuda|cpu|hip");
  command.add_flag_callback(
      "--no-fast-paths", [&request] { request.fastPaths = false; },
      "Keep the source's threads and loops: slower, and plainer");
  command.add_flag("--reproducible", request.reproducible, "Give the same bits on every run, or refuse");
  command.add_option("--std", request.compiler.standard, "The C++ standard, also spelled -std=")->type_name("c++17");
  command.add_option("--arch", request.compiler.architecture, "The GPU that sets __CUDA_ARCH__, also spelled -arch=")
      ->type_name("sm_NN");
  command.add_option("--cuda-path", request.compiler.cudaPath, "The CUDA toolkit's folder")->type_name("DIR");
  command.add_option("-p", "Take the compiler options from this build's compile_commands.json")->type_name("BUILD_DIR");
}

void completeRequest(const CLI::App& command, const std::vector<std::string>& clangFlags, Request& request) {
  if (request.sourcePath.empty()) throw UsageError("no source file; see 'adgen --help'");
  request.compiler.clangFlags = clangFlags;
  if (command.count("-p") == 0) return;
  // A build compiles the output in place of its source.
  std::vector<std::string> files = {request.sourcePath};
  if (!request.outputPath.empty()) files.push_back(request.outputPath);
  request.compiler = withBuildOptions(request.compiler, command.get_option("-p")->as<std::string>(), files);
}

}  // namespace adgen
