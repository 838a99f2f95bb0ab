#include "tidy/tidy.h"

#include <utility>

#include "tree/walk.h"

namespace adgen {
namespace {

std::size_t weightOf(const Block& body) {
  std::size_t weight = 0;
  forEachStmt(body, [&](const Stmt& stmt) { weight += 1 + expressionsOf(stmt).size(); });
  return weight;
}

}  // namespace

void tidy(Block& body, const Results& results) {
  for (std::size_t before = 0, after = weightOf(body); after != before;) {
    foldKnownValues(body);
    removeDeadCode(body, results);
    narrowScopes(body, results);
    inlineTemporaries(body, results);
    before = std::exchange(after, weightOf(body));
  }
}

}  // namespace adgen
