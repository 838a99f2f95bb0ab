// Turns a check case into trials: calls of the launcher, with the gradients that must come of them.
#pragma once

#include "check/agreement.h"
#include "check/differences.h"

namespace adgen::checking {

// One draw of a case's inputs, differenced.
class Reference {
 public:
  // Draws again while too many outputs sit on kinks. Throws as drawInputs and Differences do.
  static Reference draw(Cpu& cpu, const CasePlan& plan, std::size_t planNumber);

  // Of an adjoint, the second passes null for the optional adjoints, if there are any.
  const std::vector<Trial>& trials() const { return trials_; }
  std::vector<Trial>& trials() { return trials_; }
  const std::optional<Agreement>& agreement() const { return agreement_; }
  // Outputs on a kink get a zero seed, which takes them out of the check.
  std::size_t kinkedOutputs() const { return kinkedOutputs_; }

  // Probes of single elements, to find which of those that a probe of trials()[0] sums is wrong.
  std::vector<adgen_check::Probe> singleOut(const adgen_check::Buffer& adjoint, const adgen_check::Probe& probe) const;

 private:
  Reference(Cpu& cpu, const CasePlan& plan, std::size_t planNumber, std::uint64_t seed);

  void countKinks(const Differences& differences, const std::vector<std::vector<Difference>>& taken);

  Cpu* cpu_;
  const CasePlan* plan_;
  Trial forward_;
  std::vector<double> seeds_;  // for each output
  std::vector<Trial> trials_;
  std::optional<Agreement> agreement_;
  std::size_t kinkedOutputs_ = 0;
  double kinkedShare_ = 0;  // of the outputs that depend on an input
};

}  // namespace adgen::checking
