// Which threads agree on a value, among those that compute it.
#pragma once

#include "tree/kernel.h"

namespace adgen {

enum class Agreement : std::uint8_t {
  Block,
  Warp,  // in the usual launch, whose blocks are a whole number of warps wide
  None,
};

class Uniformity {
 public:
  // The body has no jumps.
  explicit Uniformity(const Kernel& kernel);

  Agreement on(const Expr& expr) const;
  // On the way through a branch or a loop.
  Agreement onHeaderOf(const Stmt& stmt) const;

 private:
  void visit(const Block& block);
  void lower(const Var& var, Agreement agreement);

  VarMap<Agreement> agreements_;
  VarMap<std::size_t> depths_;      // of declarations, in `headers_`
  std::vector<Agreement> headers_;  // of the statements around the one being visited
  bool changed_ = true;
};

}  // namespace adgen
