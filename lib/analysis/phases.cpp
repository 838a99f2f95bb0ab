#include "analysis/phases.h"

#include <llvm/ADT/SetVector.h>

#include "tree/collectives.h"
#include "tree/walk.h"

namespace adgen {

Phases::Phases(const Block& body) { cut(body, start({})); }

Phase Phases::start(std::vector<Phase> predecessors) {
  predecessors_.push_back(std::move(predecessors));
  return static_cast<Phase>(predecessors_.size() - 1);
}

// Returns the phase in which the block ends.
Phase Phases::cut(const Block& block, Phase current) {
  for (const Stmt& stmt : block) {
    if (!holdsBarrier(stmt)) {
      forEachStmt(stmt, [&](const Stmt& inner) { phases_[&inner] = current; });
    } else if (const auto* loop = stmt.as<Loop>()) {
      const Phase head = phases_[&stmt] = start({current});
      const Phase last = cut(loop->body, start({head}));
      predecessors_[head].push_back(last);
      current = start({head});
    } else {
      phases_[&stmt] = current;
      std::vector<Phase> ends;  // none after a barrier itself
      for (const Block* arm : blocksOf(stmt)) ends.push_back(cut(*arm, start({current})));
      current = start(std::move(ends));
    }
  }
  return current;
}

bool Phases::flowsInto(Phase from, Phase to) const {
  llvm::SmallSetVector<Phase, 8> reached(predecessors_[to].begin(), predecessors_[to].end());
  for (std::size_t next = 0; next < reached.size(); ++next)
    for (const auto before : predecessors_[reached[next]]) reached.insert(before);
  return reached.contains(from);
}

}  // namespace adgen
