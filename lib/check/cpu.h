// The CPU executor as a device for trials.
#pragma once

#include "check/trial.h"
#include "executor/executor.h"

namespace adgen::checking {

class Cpu : public adgen_check::Device {
 public:
  explicit Cpu(executor::Executor& executor);

  executor::Executor& executor() { return executor_; }
  executor::Machine& machine() { return executor_.machine(); }
  std::span<unsigned char> bytesAt(const void* address);

  // Throws executor::Fault.
  void call(adgen_check::Call& call) override;
  void* allocate(const std::string& name, std::size_t bytes, std::size_t elementBytes, bool isManaged) override;
  // Null for a variable that the device's code does without.
  void* addressOf(const void* standIn) override;
  void upload(void* to, const adgen_check::Bytes& from) override;
  void download(adgen_check::Bytes& to, const void* from) override;
  void freeAll() override;

 private:
  executor::Executor& executor_;
  void (*call_)(adgen_check::Call&);
  std::vector<executor::Address> allocations_;
};

}  // namespace adgen::checking
