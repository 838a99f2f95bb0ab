#include "plan/barriers.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <array>
#include <deque>

#include "tree/uses.h"

namespace adgen {
namespace {

// A statement in the flow graph.
struct Node {
  const Stmt* stmt;
  std::size_t position;
  unsigned loopDepth;
  bool waits;
  VarSet read, written;
  std::array<std::vector<Node*>, 2> neighbours;  // before and after
};
using Nodes = std::vector<Node*>;

class BarrierRemover {
 public:
  explicit BarrierRemover(const VarSet& exchanged) : exchanged_(exchanged) {}

  // Those in loops go first, so that a loop with nothing else in it can go too. Those of adgen's own go next.
  std::set<const Stmt*> findIdle(const Block& body) {
    link(body, {}, 0);
    Nodes barriers;
    for (Node& node : nodes_)
      if (node.waits) barriers.push_back(&node);
    std::ranges::sort(barriers, std::greater{}, [](const Node* node) {
      return std::tuple(node->loopDepth, !node->stmt->note.empty(), node->position);
    });
    std::set<const Stmt*> idle;
    for (Node* barrier : barriers) {
      barrier->waits = separatesConflict(*barrier);
      if (!barrier->waits) idle.insert(barrier->stmt);
    }
    return idle;
  }

 private:
  static void connect(const Nodes& from, Node& to) {
    for (Node* earlier : from) {
      earlier->neighbours[1].push_back(&to);
      to.neighbours[0].push_back(earlier);
    }
  }

  // Returns the nodes with which the block may end.
  Nodes link(const Block& block, Nodes last, unsigned loopDepth) {
    for (const Stmt& stmt : block) {
      Node& node = nodes_.emplace_back(Node{&stmt, nodes_.size(), loopDepth, stmt.as<Barrier>() != nullptr});
      addOwnReads(stmt, node.read);
      std::erase_if(node.read, [&](const Var& var) { return !exchanged_.contains(var); });
      for (const Var& var : ownWrites(stmt))
        if (exchanged_.contains(var)) node.written.insert(var);
      connect(last, node);
      last = {&node};
      if (const auto* loop = stmt.as<Loop>()) connect(link(loop->body, last, loopDepth + 1), node);
      if (const auto* branch = stmt.as<If>()) {
        last = link(branch->then, {&node}, loopDepth);
        llvm::append_range(last, link(branch->otherwise, {&node}, loopDepth));
      }
    }
    return last;
  }

  static bool separatesConflict(const Node& barrier) {
    std::array<VarSet, 2> touched, written;
    for (const std::size_t side : {0, 1}) {
      llvm::SmallSetVector<const Node*, 16> reached(barrier.neighbours[side].begin(), barrier.neighbours[side].end());
      for (std::size_t next = 0; next < reached.size(); ++next) {
        const Node& node = *reached[next];
        if (node.waits) continue;
        touched[side].insert(node.read.begin(), node.read.end());
        touched[side].insert(node.written.begin(), node.written.end());
        written[side].insert(node.written.begin(), node.written.end());
        for (const Node* neighbour : node.neighbours[side]) reached.insert(neighbour);
      }
    }
    return llvm::any_of(written[0], [&](const Var& var) { return touched[1].contains(var); }) ||
           llvm::any_of(written[1], [&](const Var& var) { return touched[0].contains(var); });
  }

  const VarSet& exchanged_;
  std::deque<Node> nodes_;
};

void erase(Block& block, const std::set<const Stmt*>& unwanted) {
  Block kept;
  for (Stmt& stmt : block) {
    for (Block* inner : blocksOf(stmt)) erase(*inner, unwanted);
    if (!unwanted.contains(&stmt)) kept.push_back(std::move(stmt));
  }
  block = std::move(kept);
}

}  // namespace

void removeIdleBarriers(Block& body, const VarSet& exchanged) { erase(body, BarrierRemover(exchanged).findIdle(body)); }

}  // namespace adgen
