#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/PrettyStackTrace.h>
#include <llvm/Support/thread.h>

#include <iostream>

#include "commands.h"
#include "support/limits.h"

namespace {

constexpr int kRefused = 1, kWrongUsage = 2;
constexpr const char* kReportIt =
    "This is a bug in adgen. Please report it, with the source file and the command line.\n";

// Takes out the words after "--", and doubles the dash of nvcc's -std and -arch, which CLI11 would read as short flags.
std::vector<std::string> splitCommandLine(std::vector<std::string> words, std::vector<std::string>& clangFlags) {
  const auto separator = std::ranges::find(words, "--");
  if (separator != words.end()) clangFlags.assign(separator + 1, words.end());
  words.erase(separator, words.end());
  for (std::string& word : words)
    if (word == "-std" || word == "-arch" || word.starts_with("-std=") || word.starts_with("-arch="))
      word.insert(0, "-");
  std::ranges::reverse(words);  // as CLI11 wants them
  return words;
}

int run(const std::vector<std::string>& words) {
  CLI::App app("Writes the adjoints and tangents of annotated CUDA code, as CUDA.", "adgen");
  app.set_version_flag("--version", [] { return "adgen " ADGEN_VERSION "\n" + adgen::describeToolchain(); });
  app.footer("Words after -- go to Clang as they are.");
  int status = 0;
  std::vector<std::string> clangFlags;
  adgen::addGenerateCommand(app, clangFlags, status);
  adgen::addCheckCommand(app, clangFlags, status);
  adgen::addExplainCommand(app, clangFlags, status);
  adgen::addRulesCommand(app, status);
  try {
    app.parse(splitCommandLine(words, clangFlags));
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  return status;
}

int runAndReport(const std::vector<std::string>& words) {
  try {
    return run(words);
  } catch (const adgen::Refusal& refusal) {
    std::cerr << refusal.what();
    return kRefused;
  } catch (const adgen::UsageError& error) {
    std::cerr << "adgen: error: " << error.what() << "\n";
    return kWrongUsage;
  } catch (const std::exception& error) {
    std::cerr << "adgen: internal error: " << error.what() << "\n" << kReportIt;
    return kRefused;
  }
}

}  // namespace

int main(int argc, char** argv) {
  const llvm::InitLLVM crashReports(argc, argv);
  llvm::setBugReportMsg(kReportIt);
  int status = 0;
  llvm::thread(std::optional(adgen::limits::kStackBytes), [&] {
    status = runAndReport({argv + 1, argv + argc});
  }).join();
  return status;
}
