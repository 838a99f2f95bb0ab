// adgen_bench FOLDER [KERNEL]...: writes a folder that runs the benchmark on any machine with a GPU and nvcc.
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>
#include <set>

#include "driver.h"
#include "pipeline/generate.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

fs::path benchFile(const fs::path& name) { return ADGEN_BENCH_DIR / name; }

std::string readFile(const fs::path& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path.string());
  if (!buffer) throw UsageError("can't read " + quote(path) + ": " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void writeFile(const fs::path& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush)) throw UsageError("can't write " + quote(path));
}

void copyInto(const fs::path& folder, const fs::path& name) {
  fs::copy_file(benchFile(name), folder / name.filename(), fs::copy_options::overwrite_existing);
}

std::set<std::string> allKernels() {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(benchFile("kernels")))
    if (entry.path().stem().extension() == ".hand") names.insert(entry.path().stem().stem());
  return names;
}

// The `// bench:` line is written in the clauses of `check`, so adgen parses it as one more check case.
Generated generateWithSize(const fs::path& folder, const std::string& name) {
  const std::string kernel = readFile(benchFile("kernels/" + name + ".cu"));
  const llvm::StringRef clauses = llvm::StringRef(kernel).split("\n// bench:").second.split('\n').first;
  if (clauses.empty()) throw UsageError(name + ".cu has no '// bench:' line");
  Request request;
  request.sourcePath = folder / (name + ".cu");
  request.outputPath = folder / (name + ".grad.cu");
  request.checkFlags = {name + clauses.str()};
  writeFile(request.sourcePath, kernel + "#pragma once\n");  // at the end, where it moves no line
  return generate(request);
}

const CheckCase& caseFromFlag(const Signature& signature) {
  for (const CheckCase& check : signature.checks)
    if (!check.location.file || check.location.file->path != signature.kernelLocation.file->path) return check;
  throw std::logic_error("the size of " + signature.kernelName + " was lost");
}

void writeKernel(const fs::path& folder, const std::string& name) {
  const Generated generated = generateWithSize(folder, name);
  const Signature& signature = generated.signatures.front();
  writeFile(folder / (name + ".grad.cu"), generated.source);
  writeFile(folder / generated.headerName, generated.header);
  copyInto(folder, "kernels/" + name + ".hand.cu");
  writeFile(folder / (name + ".bench.cu"),
            renderDriver(readFile(benchFile("driver.cu.in")), signature, caseFromFlag(signature)));
}

void writeFolder(const fs::path& folder, const std::set<std::string>& chosen) {
  fs::create_directories(folder);
  for (const char* name : {"run", "arrays.cuh", "measure.cuh", "kernels/hand.cuh"}) copyInto(folder, name);
  for (const std::string& name : allKernels()) {
    fs::remove(folder / (name + ".bench.cu"));  // `run` must never time an earlier adgen's output
    if (!chosen.empty() && !chosen.contains(name)) continue;
    try {
      writeKernel(folder, name);
      llvm::outs() << name << ": written\n";
    } catch (const Refusal& refusal) {
      llvm::outs() << name << ": skipped, since adgen refuses it: " << llvm::StringRef(refusal.what()).split('\n').first
                   << "\n";
    }
  }
  llvm::outs() << "On a machine with a GPU, run " << (folder / "run").string() << "\n";
}

int runCommand(int argc, char** argv) {
  CLI::App app("Writes a self-contained folder that benchmarks adgen's adjoints on a GPU.");
  std::string folder;
  std::set<std::string> chosen;
  app.add_option("folder", folder, "Where to write")->required();
  app.add_option("kernels", chosen, "The kernels to include; all by default")->check(CLI::IsMember(allKernels()));
  CLI11_PARSE(app, argc, argv);
  writeFolder(folder, chosen);
  return 0;
}

}  // namespace
}  // namespace adgen

int main(int argc, char** argv) {
  try {
    return adgen::runCommand(argc, argv);
  } catch (const std::exception& error) {
    llvm::errs() << "adgen_bench: error: " << error.what() << "\n";
    return 2;
  }
}
