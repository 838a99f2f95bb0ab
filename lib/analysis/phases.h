// Cuts a body at its barriers, to tell which statements different threads of a block may run at the same time.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "tree/stmt.h"

namespace adgen {

// A run of statements with no barrier in it.
using Phase = unsigned;

class Phases {
 public:
  explicit Phases(const Block& body);

  // For a statement that holds a barrier, the phase of its header.
  Phase of(const Stmt& stmt) const { return phases_.lookup(&stmt); }
  bool hasBarriers() const { return predecessors_.size() > 1; }
  // Whether a thread can go from one to the other without passing a barrier.
  bool flowsInto(Phase from, Phase to) const;
  bool areConcurrent(Phase a, Phase b) const { return a == b || flowsInto(a, b) || flowsInto(b, a); }

 private:
  Phase start(std::vector<Phase> predecessors);
  Phase cut(const Block& block, Phase current);

  llvm::DenseMap<const Stmt*, Phase> phases_;
  std::vector<std::vector<Phase>> predecessors_;
};

}  // namespace adgen
