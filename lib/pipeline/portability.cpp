#include "pipeline/portability.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

#include "emit/dialect.h"
#include "emit/print_body.h"
#include "frontend/plain_cpp.h"
#include "support/source_disk.h"

namespace adgen {
namespace {

// A copy doesn't know where its lines came from, so they are found by their text.
std::optional<Location> firstLine(const std::vector<std::string>& inputs,
                                  llvm::function_ref<bool(llvm::StringRef)> isIt) {
  for (const std::string& path : inputs) {
    const auto buffer = sourceDisk()->getBufferForFile(path);
    if (!buffer) continue;
    const auto file = std::make_shared<const SourceFile>(SourceFile{path, (*buffer)->getBuffer().str()});
    unsigned number = 0;
    for (const llvm::StringRef line : llvm::split(file->text, '\n'))
      if (++number; isIt(line.trim()))
        return Location{file, number, static_cast<unsigned>(line.size() - line.ltrim().size() + 1)};
  }
  return std::nullopt;
}

}  // namespace

void refuseUnportable(const Request& request, const AdjointModule& module, OutputNames names, OutputStyle style,
                      const std::vector<std::string>& inputs) {
  const std::string target = "--target " + std::string(nameOf(request.platform));
  const Location& function = module.adjoints.front().signature.kernelLocation;
  const std::string copy = style.copy.value_or("");
  if (holdsAssembly(copy)) {
    const auto isCopied = [&](llvm::StringRef line) {
      return holdsAssembly(line.str()) && llvm::StringRef(copy).contains(line);
    };
    refuse(firstLine(inputs, isCopied).value_or(function), "PTX can't be compiled for " + target,
           "write this in CUDA C++, perhaps under an #ifdef of your own");
  }
  static const llvm::Regex kDirected("__[fd](add|sub|mul|div|rcp|sqrt|maf?)(_ieee)?_r[zud]");
  if (llvm::SmallVector<llvm::StringRef> found; request.platform == Platform::Hip && kDirected.match(copy, &found))
    refuse(firstLine(inputs, [&](llvm::StringRef line) { return line.contains(found[0]); }).value_or(function),
           "HIP's arithmetic rounds only to nearest, so it lacks " + quote(found[0].str()),
           "use the form that ends in _rn");
  names.header.clear();
  style.platform = Platform::Cpu;
  CompilerOptions options = request.compiler;
  for (const std::string& path : {request.outputPath, request.sourcePath})
    options.includeFolders.push_back(
        llvm::sys::path::parent_path(path).empty() ? "." : llvm::sys::path::parent_path(path).str());
  const std::optional<CppError> error = firstErrorIn(emitFiles(module, names, style).source, options);
  if (!error) return;
  std::optional<Location> at =
      firstLine(inputs, [&](llvm::StringRef line) { return !line.empty() && line == error->line; });
  if (!at && !error->word.empty())
    at = firstLine(inputs, [&](llvm::StringRef line) { return mentionsWord(line.split("//").first, error->word); });
  refuse(at.value_or(function), "this needs more of CUDA than " + target + " has: " + error->message,
         "do without it there, perhaps under an #ifdef of your own; docs/targets.md lists what each target has");
}

}  // namespace adgen
