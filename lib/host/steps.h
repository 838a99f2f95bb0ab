// Makes a Step for each way in which a host function launches a kernel or calls a function with a supplied derivative.
#pragma once

#include "host/flows.h"

namespace adgen {

// What the passes for kernels do for a host function's launches.
struct KernelPasses {
  std::function<void(Kernel&)> normalize;
  std::function<Adjoint(Kernel, bool mayBeSlow)> differentiate;
};

// Which of a call's arguments carry derivatives, by their names.
struct CallActivity {
  std::set<std::string> inputs;
  std::set<std::string> outputs;
  std::set<std::string> replaced;  // the outputs whose old contents had a derivative
  friend auto operator<=>(const CallActivity&, const CallActivity&) = default;
};

class Steps {
 public:
  // The steps get names that `takenNames` lacks, which this adds to.
  Steps(Mode mode, KernelPasses passes, std::set<std::string>& takenNames)
      : mode_(mode), passes_(std::move(passes)), takenNames_(takenNames) {}

  const Kernel& kernelOf(const Operation& launch);
  // Throws Refusal.
  const Step& stepFor(const std::shared_ptr<const Operation>& operation, const CallActivity& activity);
  const std::vector<std::shared_ptr<const Step>>& all() const { return steps_; }

 private:
  void deriveLaunch(Step& step, const CallActivity& activity);
  void addLauncher(Step& step, const std::map<std::string, Role>& roles, bool onlyClears);

  Mode mode_;
  KernelPasses passes_;
  std::set<std::string>& takenNames_;
  std::map<const Kernel*, Kernel> kernels_;
  std::vector<std::shared_ptr<const Step>> steps_;
  std::map<std::tuple<std::string, std::string, CallActivity>, const Step*> known_;
};

}  // namespace adgen
