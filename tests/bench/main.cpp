// adgen_bench FOLDER [KERNEL]...: writes a folder that runs the benchmark on any machine with a GPU and nvcc.
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "driver.h"
#include "pipeline/generate.h"

namespace adgen {
namespace {

namespace fs = std::filesystem;

constexpr const char* kTimeLoop = "propagate";  // a host function, whose driver needs no filling in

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

bool hasBaseline(const std::string& name) { return fs::exists(benchFile("kernels/" + name + ".hand.cu")); }

std::string readKernel(const std::string& name) {
  return readFile(benchFile((hasBaseline(name) ? "kernels/" : "variants/") + name + ".cu"));
}

std::set<std::string> allKernels() {
  std::set<std::string> names{kTimeLoop};
  for (const fs::directory_entry& entry : fs::directory_iterator(benchFile("kernels")))
    if (entry.path().stem().extension() == ".hand") names.insert(entry.path().stem().stem());
  for (const fs::directory_entry& entry : fs::directory_iterator(benchFile("variants")))
    if (entry.path().extension() == ".cu") names.insert(entry.path().stem());
  return names;
}

struct SizeLine {
  std::string name, clauses;
};

// The kernel's `// bench:` line, and then its lines in sizes.txt.
std::vector<SizeLine> sizeLines(const std::string& name, llvm::StringRef kernel) {
  const llvm::StringRef full = kernel.split("\n// bench:").second.split('\n').first;
  if (full.empty()) throw UsageError(name + ".cu has no '// bench:' line");
  std::vector<SizeLine> lines{{"full", full.str()}};
  const std::string table = readFile(benchFile("sizes.txt"));
  for (const llvm::StringRef line : llvm::split(table, '\n')) {
    const auto [owner, rest] = llvm::getToken(line);
    const auto [size, clauses] = llvm::getToken(rest);
    if (owner == name) lines.push_back({size.str(), clauses.str()});
  }
  return lines;
}

CheckCase withChanges(CheckCase size, const CheckCase& changes) {
  if (!changes.grid.empty()) size.grid = changes.grid;
  for (const Binding& change : changes.lets) {
    const auto let = std::ranges::find(size.lets, change.name, &Binding::name);
    if (let == size.lets.end()) throw UsageError("sizes.txt sets " + quote(change.name) + ", which its kernel doesn't");
    *let = change;
  }
  return size;
}

// Sizes are written in the clauses of `check`, so adgen has parsed them as more check cases.
std::vector<NamedSize> parsedSizes(const Signature& signature, const std::vector<SizeLine>& lines) {
  std::vector<NamedSize> sizes;
  for (const CheckCase& check : signature.checks) {
    if (check.location.file && check.location.file->path == signature.kernelLocation.file->path) continue;
    sizes.push_back({lines.at(sizes.size()).name, sizes.empty() ? check : withChanges(sizes.front().clauses, check)});
  }
  if (sizes.size() != lines.size()) throw std::logic_error("a size of " + signature.kernelName + " was lost");
  return sizes;
}

// Writes STEM.cu, STEM.grad.cu and STEM.grad.h.
Signature writeAdjoint(const fs::path& folder, const std::string& stem, const std::string& source, Request request) {
  request.sourcePath = folder / (stem + ".cu");
  request.outputPath = folder / (stem + ".grad.cu");
  writeFile(request.sourcePath, source);
  const Generated generated = generate(request);
  writeFile(request.outputPath, generated.source);
  writeFile(folder / generated.headerName, generated.header);
  return generated.signatures.front();
}

// A further derivative comes from a copy of the kernel in a namespace, so that all link into one program.
void writeInNamespace(const fs::path& folder, const std::string& name, const std::string& space,
                      const std::string& kernel, const Request& request) {
  writeAdjoint(folder, name + "." + space, "namespace " + space + " { " + kernel + "}\n", request);
}

std::string withDirective(std::string kernel, const std::string& directive) {
  const std::string reverse = "#pragma adgen reverse";
  return kernel.replace(kernel.find(reverse), reverse.size(), "#pragma adgen " + directive);
}

// Every gradient becomes `overwrite` and every output `saved`, which is how PyTorch's backward works.
std::string withOverwriteAndSaved(const std::string& kernel, const Signature& signature) {
  std::string clauses;
  for (const Argument* argument : signature.arguments()) {
    if (argument->role == Role::In) clauses += " overwrite(" + argument->name + ")";
    if (argument->role == Role::Out && !argument->read) clauses += " saved(" + argument->name + ")";
  }
  return withDirective(kernel, "reverse" + clauses);
}

// The `#pragma once` goes at the end, where it moves no line.
std::string includedOnce(const std::string& kernel) { return kernel + "#pragma once\n"; }

void writeKernel(const fs::path& folder, const std::string& name) {
  const std::string kernel = readKernel(name);
  const std::vector<SizeLine> lines = sizeLines(name, kernel);
  Request request;
  for (const SizeLine& line : lines) request.checkFlags.push_back(name + line.clauses);
  const Signature signature = writeAdjoint(folder, name, includedOnce(kernel), request);
  writeInNamespace(folder, name, "tangent", withDirective(kernel, "forward"), {});
  writeInNamespace(folder, name, "reproducible", kernel, {.reproducible = true});
  if (hasBaseline(name)) {
    copyInto(folder, "kernels/" + name + ".hand.cu");
    writeInNamespace(folder, name, "overwriting", withOverwriteAndSaved(kernel, signature), {});
  } else {
    writeInNamespace(folder, name, "general", kernel, {.fastPaths = false});
  }
  writeFile(folder / (name + ".bench.cu"), renderDriver(readFile(benchFile("driver.cu.in")), signature,
                                                        parsedSizes(signature, lines), hasBaseline(name)));
}

void writeTimeLoop(const fs::path& folder, const std::string& name) {
  writeFile(folder / "wave3d.cu", includedOnce(readKernel("wave3d")));
  writeAdjoint(folder, name, readFile(benchFile("kernels/" + name + ".cu")), {});
  copyInto(folder, name + ".bench.cu");
}

void writeFolder(const fs::path& folder, const std::set<std::string>& chosen) {
  fs::create_directories(folder);
  for (const char* name :
       {"run", "report.py", "torch_backward.py", "arrays.cuh", "measure.cuh", "parts.cuh", "kernels/hand.cuh"})
    copyInto(folder, name);
  // `run` must never time an earlier adgen's output, even if this one fails halfway.
  for (const std::string& name : allKernels()) fs::remove(folder / (name + ".bench.cu"));
  for (const std::string& name : chosen.empty() ? allKernels() : chosen) {
    try {
      (name == kTimeLoop ? writeTimeLoop : writeKernel)(folder, name);
      llvm::outs() << name << ": written\n";
    } catch (const Refusal& refusal) {
      llvm::outs() << name << ": skipped, since adgen refuses it: " << llvm::StringRef(refusal.what()).split('\n').first
                   << "\n";
    }
  }
  llvm::outs() << "On a machine with a GPU, run " << (folder / "run").string() << "\n";
}

int runCommand(int argc, char** argv) {
  CLI::App app("Writes a self-contained folder that benchmarks adgen's derivatives on a GPU.");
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
