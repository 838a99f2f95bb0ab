// Runs exported trials on a GPU and judges them:  check TRIALS [RESULTS]
// Exit status: 0 all passed, 1 one failed, 2 they could not be run. RESULTS gets what the launchers left behind.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iostream>
#include <iterator>

#include "archive.h"

namespace adgen_check {
namespace {

void must(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

class Gpu final : public Device {
 public:
  void call(Call& call) override {
    adgen_check_call(call);
    const cudaError_t status = cudaDeviceSynchronize();
    if (status != cudaSuccess && !call.error) call.error = cudaGetErrorString(status);
  }

  void* allocate(const std::string&, Size bytes, Size, bool isManaged) override {
    bytes = std::max<Size>(bytes, 1);  // an empty array is not a null one
    void** room = &allocations_.emplace_back();
    must(isManaged ? cudaMallocManaged(room, bytes) : cudaMalloc(room, bytes));
    return allocations_.back();
  }

  void* addressOf(const void* standIn) override {
    void* address = nullptr;
    must(cudaGetSymbolAddress(&address, standIn));
    return address;
  }

  void upload(void* to, const Bytes& from) override {
    must(cudaMemcpy(to, from.data(), from.size(), cudaMemcpyDefault));
  }
  void download(Bytes& to, const void* from) override {
    must(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDefault));
  }

  void freeAll() override {
    for (void* allocation : allocations_) cudaFree(allocation);
    allocations_.clear();
  }

 private:
  std::vector<void*> allocations_;
};

std::vector<Trial> readTrials(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("can't read " + path + "; write the folder again with --export");
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::string_view rest = bytes;
  std::vector<Trial> trials;
  unpack(rest, trials);
  return trials;
}

void writeResults(const std::string& path, const std::vector<Result>& results) {
  std::string bytes;
  pack(bytes, results);
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) throw std::runtime_error("can't write " + path);
}

// A kernel's fault leaves the GPU unusable, which fails the later trials too.
Result attempt(Gpu& gpu, const Trial& trial, Workspace workspace) {
  try {
    return run(gpu, trial, workspace);
  } catch (const std::runtime_error& error) {
    gpu.freeAll();
    return {std::string("the GPU fails: ") + error.what(), {}};
  }
}

bool report(const Trial& trial, const Result& result, bool quietly) {
  bool passed = result.error.empty();
  if (!passed) std::cout << "FAIL  " << trial.title << "  " << result.error << "\n";
  for (Size i = 0; i < result.buffers.size(); ++i) {
    const Verdict verdict = judge(trial.buffers[i], result.buffers[i]);
    if (holdsGradient(trial.buffers[i]) && !quietly) std::cout << summarise(trial, trial.buffers[i], verdict) << "\n";
    if (!verdict.failure.empty()) std::cout << "FAIL  " << trial.title << "  " << verdict.failure << "\n";
    passed = passed && verdict.failure.empty();
  }
  return passed;
}

int drive(const std::vector<std::string>& words) {
  if (words.empty() || words.size() > 2) throw std::runtime_error("usage: check TRIALS [RESULTS]");
  const std::vector<Trial> trials = readTrials(words[0]);
  if (const cudaError_t status = cudaFree(nullptr))
    throw std::runtime_error(std::string("no usable GPU: ") + cudaGetErrorString(status));
  Gpu gpu;
  std::vector<Result> results;
  bool passed = true;
  for (const Trial& trial : trials) {
    for (const Workspace workspace : {Workspace::Given, Workspace::FromPool}) {
      results.push_back(attempt(gpu, trial, workspace));
      passed = report(trial, results.back(), workspace == Workspace::FromPool) && passed;
    }
    const std::string difference = differenceBetween(trial, results.end()[-2], results.back());
    if (!difference.empty()) std::cout << "FAIL  " << trial.title << "  " << difference << "\n";
    passed = passed && difference.empty();
  }
  if (words.size() == 2) writeResults(words[1], results);
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace adgen_check

// The linker's --wrap=main starts the program here, whether or not the user's source has a main() of its own.
extern "C" int __wrap_main(int count, char** words) {
  try {
    return adgen_check::drive({words + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 2;
  }
}
