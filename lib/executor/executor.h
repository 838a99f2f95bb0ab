// Runs CUDA programs without a GPU, and reports races, bad accesses and deadlocks at their line.
#pragma once

#include <cuda_runtime_api.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <mutex>

#include "executor/machine.h"
#include "executor/program.h"

namespace adgen::executor {

// The pretend GPU has one multiprocessor, with room for so few blocks that small grids already exceed it.
constexpr int kResidentBlocks = 2;
constexpr int kThreadsPerMultiprocessor = 2048;
constexpr int kDefaultSharedBytes = 48 * 1024, kMaxSharedBytes = 227 * 1024;

class Executor {
 public:
  // Throws as Program does.
  Executor(Build build, const std::set<std::string>& entryPoints);

  Program& program() { return program_; }
  Machine& machine() { return machine_; }

  // Runs `action`, which calls into the program's host code, with this as its CUDA runtime. Returns the first fault of
  // its kernels, or a crash of the host code itself, which has no location. One executor runs at a time.
  std::optional<Diagnostic> run(llvm::function_ref<void()> action);

  // The rest serves runtime_api.cpp.
  static Executor& running() { return *running_; }
  std::recursive_mutex& mutex() { return mutex_; }
  cudaError_t launch(const void* hostAddress, const LaunchShape& shape, void* const* arguments);
  bool hasFaulted() const { return fault_.has_value(); }
  // What cudaFuncSetAttribute may raise.
  std::uint64_t& dynamicSharedLimit(std::size_t kernel) { return dynamicSharedLimits_[kernel]; }
  [[noreturn]] void exitProgram(int status);
  std::optional<int> takeExitStatus() { return std::exchange(exitStatus_, std::nullopt); }

 private:
  cudaError_t validate(std::size_t number, const LaunchShape& shape) const;

  static inline Executor* running_ = nullptr;

  Program program_;
  Machine machine_;
  std::recursive_mutex mutex_;
  std::vector<std::uint64_t> dynamicSharedLimits_;
  std::vector<Address> structArguments_;  // by the parameter's position
  std::optional<Diagnostic> fault_;
  std::optional<int> exitStatus_;
};

struct Outcome {
  int status = 0;  // what main returned or passed to exit
  std::optional<Diagnostic> fault;
};

// Compiles a whole program and runs its main(). Its host code prints as it likes; printf in kernels prints nothing.
// Throws Refusal if it does not compile.
Outcome runProgram(const Unit& unit, const Settings& settings = {});

}  // namespace adgen::executor
