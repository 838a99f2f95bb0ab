#include "outputs.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include "support/commands.h"
#include "support/diagnostic.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void failToWrite(const fs::path& path, const std::string& cause) {
  throw UsageError("can't write " + quote(path.string()) + ": " + cause + "; choose a folder that you can write to");
}

// Each is renamed into place only once all are written, so a failure changes none.
llvm::Error writeAll(llvm::ArrayRef<Output> outputs) {
  if (outputs.empty()) return llvm::Error::success();
  return llvm::writeToOutput(outputs.front().path.string(), [&](llvm::raw_ostream& out) {
    out << outputs.front().text;
    return writeAll(outputs.drop_front());
  });
}

std::string difference(const std::string& path, const std::string& kept, const std::string& fresh) {
  const TemporaryFolder folder;
  const std::string in = folder.path() + "/";
  if (llvm::Error error = writeAll({{in + "kept", kept}, {in + "fresh", fresh}}))
    failToWrite(in, llvm::toString(std::move(error)));
  runCommand({"/usr/bin/env", "diff", "-u", "--label", path, "--label", path, in + "kept", in + "fresh"}, in + "diff",
             0);
  return readFile(in + "diff");
}

}  // namespace

void writeOutputs(const std::vector<Output>& outputs, const std::string& sourcePath) {
  std::error_code problem;
  const auto placeOf = [](const Output& output) { return fs::absolute(output.path).lexically_normal(); };
  for (const Output& output : llvm::reverse(outputs)) {
    if (fs::equivalent(output.path, sourcePath, problem))
      failToWrite(output.path, "it is the source; choose a name such as NAME.grad.cu");
    if (fs::is_directory(output.path, problem) || std::ranges::count(outputs, placeOf(output), placeOf) > 1)
      failToWrite(output.path, output.advice);
  }
  for (const Output& output : outputs)
    if (output.path.has_parent_path() && !fs::create_directories(output.path.parent_path(), problem) && problem)
      failToWrite(output.path, problem.message());
  if (llvm::Error error = writeAll(outputs)) failToWrite(outputs.front().path, llvm::toString(std::move(error)));
}

bool verifyOutputs(const std::vector<Output>& outputs) {
  bool areFresh = true;
  for (const Output& output : outputs) {
    const std::string path = output.path.string();
    const auto file = llvm::MemoryBuffer::getFile(path);
    std::string kept = file ? (*file)->getBuffer().str() : "";
    std::erase(kept, '\r');  // a checkout may have changed the line ends
    if (file && kept == output.text) continue;
    areFresh = false;
    if (file) llvm::outs() << difference(path, kept, output.text);
    llvm::outs().flush();
    llvm::errs() << render({{},
                            quote(path) + (file ? " is stale" : " can't be read: " + file.getError().message()),
                            "run the same command without --verify"});
  }
  return areFresh;
}

}  // namespace adgen
