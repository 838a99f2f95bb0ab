// The dot-product identity: for any direction v and seed w, w . (J v) from the tangent is (J^T w) . v from the adjoint.
#pragma once

#include <array>

#include "check/differences.h"

namespace adgen::checking {

// A `reverse` and a `forward` line that give one function the same roles and sizes share their cases.
void shareCases(std::vector<Signature>& signatures);
// The position of the `reverse` line that matches a `forward` one like that; -1 for any other line.
int reverseOf(const Signature& signature, const std::vector<Signature>& signatures);

class Agreement {
 public:
  // The plan is of a `forward` line, and has a partner. `seeds` has one for each output.
  Agreement(const CasePlan& plan, const Trial& forward, const Differences& differences,
            const std::vector<std::vector<Difference>>& taken, const std::vector<double>& seeds);

  // The tangent's and the adjoint's, which expect nothing by themselves.
  const std::array<Trial, 2>& trials() const { return trials_; }
  // The difference of the two products, relative to the size of their terms.
  double errorIn(const std::array<adgen_check::Result, 2>& results) const;

 private:
  struct Product {
    std::size_t buffer = 0;
    std::vector<Term> weights;
  };

  std::array<Trial, 2> trials_;
  std::array<std::vector<Product>, 2> products_;
};

}  // namespace adgen::checking
