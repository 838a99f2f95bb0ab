// Bounds, which the launcher can evaluate, on what one thread stores to an array in a stretch of code.
#pragma once

#include "analysis/accesses.h"

namespace adgen {

// The stores to one array from the first of the `marked` statements to the end of the block that holds them all.
class StoreCounts {
 public:
  StoreCounts(const AccessList& stores, const std::vector<const Stmt*>& marked, const Accesses& accesses);

  const AccessList& stores() const { return stores_; }
  std::optional<Polynomial> mostStores() const;
  std::optional<Polynomial> mostElements() const;

 private:
  const Accesses& accesses_;
  std::vector<Nesting> outside_;
  AccessList stores_;
};

}  // namespace adgen
