#include "check/export.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "check/harness.h"
#include "support/macro_guard.h"
#include "support/resources.h"

namespace adgen::checking {
namespace {

// As lines of code, since nvcc would split a value at its commas and hand the rest to a shell.
std::string macroLines(const std::vector<std::string>& flags) {
  std::string lines;
  for (const llvm::StringRef flag : flags) {
    if (flag.size() <= 2 || (!flag.starts_with("-D") && !flag.starts_with("-U"))) continue;
    // Compilers end a definition at a line break, and the comment keeps a last backslash from continuing the line.
    const auto [head, value] = flag.take_front(flag.find_first_of("\n\r")).drop_front(2).split('=');
    lines += "#undef " + head.split('(').first.str() + "\n";
    if (flag.starts_with("-D"))
      lines += "#define " + head.str() + " " + (flag.contains('=') ? value.str() : "1") +
               (value.rtrim().ends_with('\\') ? "/**/\n" : "\n");
  }
  return lines;
}

}  // namespace

Folder exportSources(const Request& request, const Generated& generated) {
  Folder folder;
  for (const std::string name : {"adgen_call.h", "trial.h", "archive.h", "driver.cpp"})
    folder[name] = resource("templates/check/" + name);
  const std::string outputPath = "source/" + llvm::sys::path::filename(request.outputPath).str();
  folder[outputPath] = generated.source;
  folder["source/" + generated.headerName] = generated.header;
  folder["source/" + llvm::sys::path::filename(request.sourcePath).str()] = generated.excerpt;
  // If another GPU takes another branch of the source, the check itself shows whether that matters.
  folder["calls.cu"] = "#define " + std::string(kAnyArchitecture) + "\n#define " + kAnyInstallation + "\n#define " +
                       kAnyCompiler + "\n" + macroLines(request.compiler.macroFlags) +
                       macroLines(request.compiler.clangFlags) + callsText(outputPath, generated.signatures);
  folder["nvcc.options"] =
      std::string(resource("templates/check/nvcc.options")) + "-std=" + languageStandard(request.compiler) + "\n";
  return folder;
}

void writeFolder(const std::string& path, const Folder& folder) {
  for (const auto& [name, text] : folder) {
    const std::string file = path + "/" + name;
    llvm::Error error = llvm::errorCodeToError(llvm::sys::fs::create_directories(llvm::sys::path::parent_path(file)));
    if (!error)
      error = llvm::writeToOutput(file, [contents = llvm::StringRef(text)](llvm::raw_ostream& out) {
        out << contents;
        return llvm::Error::success();
      });
    if (error)
      throw UsageError("can't write " + quote(file) + ": " + llvm::toString(std::move(error)) +
                       "; choose a folder that you can write to");
  }
}

}  // namespace adgen::checking
