#include "check/export.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/raw_ostream.h>

#include "check/harness.h"
#include "support/resources.h"

namespace adgen::checking {
namespace {

// Copies files side by side into source/, and rewrites the #include lines between them to match.
class SourceCopier {
 public:
  SourceCopier(const executor::Build& build, Folder& folder) : files_(build.host.files), folder_(folder) {
    files_.insert(build.device.files.begin(), build.device.files.end());
    for (const Compiled* side : {&build.host, &build.device})
      for (const Inclusion& inclusion : side->inclusions) inclusions_[inclusion.includer][inclusion.begin] = inclusion;
  }

  // The path by which the build knows a file that it read from memory.
  const std::string& find(llvm::StringRef name) const {
    return llvm::find_if(files_, [&](const auto& file) { return llvm::sys::path::filename(file.first) == name; })
        ->first;
  }

  // Returns the copy's name.
  std::string copy(const std::string& path) {
    if (const auto known = names_.find(path); known != names_.end()) return known->second;
    std::string name = llvm::sys::path::filename(path).str();
    while (folder_.contains("source/" + name)) name.insert(0, "_");
    names_[path] = name;
    std::string& text = folder_["source/" + name] = files_.at(path)->text;
    for (const auto& [begin, inclusion] : llvm::reverse(inclusions_[path]))
      if (files_.contains(inclusion.included))
        text.replace(begin, inclusion.end - begin, '"' + copy(inclusion.included) + '"');
    return name;
  }

 private:
  std::map<std::string, std::shared_ptr<const SourceFile>> files_;
  std::map<std::string, std::map<std::size_t, Inclusion>> inclusions_;  // by includer, then by position
  std::map<std::string, std::string> names_;
  Folder& folder_;
};

// As lines of code, since nvcc would split a value at its commas and hand the rest to a shell.
std::string macroLines(const std::vector<std::string>& flags) {
  std::string lines;
  for (const llvm::StringRef flag : flags) {
    const auto [head, value] = flag.drop_front(2).split('=');
    lines += "#undef " + head.split('(').first.str() + "\n";
    if (flag.starts_with("-D"))
      lines += "#define " + head.str() + " " + (flag.contains('=') ? value.str() : "1") + "\n";
  }
  return lines;
}

}  // namespace

Folder exportSources(const Request& request, const Generated& generated, const executor::Build& build) {
  Folder folder;
  for (const std::string name : {"adgen_call.h", "trial.h", "archive.h", "driver.cpp"})
    folder[name] = resource("templates/check/" + name);
  SourceCopier copier(build, folder);
  const std::string generatedName = copier.copy(copier.find(llvm::sys::path::filename(request.outputPath)));
  folder["calls.cu"] =
      macroLines(request.compiler.macroFlags) + callsText("source/" + generatedName, generated.signatures);
  folder["nvcc.options"] =
      std::string(resource("templates/check/nvcc.options")) + "-std=" + request.compiler.standard + "\n";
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
    if (error) throw UsageError("can't write " + quote(file) + ": " + llvm::toString(std::move(error)));
  }
}

}  // namespace adgen::checking
