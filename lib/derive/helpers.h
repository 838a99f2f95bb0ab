// The adjoints and tangents of helper functions, each made once for each choice of active parameters.
#pragma once

#include "tree/kernel.h"

namespace adgen {

class HelperAdjoints {
 public:
  explicit HelperAdjoints(std::set<std::string> takenNames) : takenNames_(std::move(takenNames)) {}

  // The name of the adjoint. The helper has been normalised and summarised. Throws Refusal.
  std::string adjointOf(const std::shared_ptr<const Function>& helper,
                        const std::vector<std::size_t>& activeParameters);

  std::string tangentOf(const std::shared_ptr<const Function>& helper,
                        const std::vector<std::size_t>& activeParameters);

  // Each after those that it calls.
  const std::vector<AdjointHelper>& all() const { return adjoints_; }

 private:
  std::string derivativeOf(Mode mode, const std::shared_ptr<const Function>& helper,
                           const std::vector<std::size_t>& activeParameters);

  std::set<std::string> takenNames_;
  std::map<std::tuple<Mode, const Function*, std::vector<std::size_t>>, std::string> names_;
  std::vector<AdjointHelper> adjoints_;
};

}  // namespace adgen
