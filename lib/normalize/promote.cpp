// An element is held in a local within the smallest block that contains all its accesses, or those of one phase if
// other threads use the array too. A flag records whether it has been stored, so nothing is loaded or stored that the
// source wouldn't; tidying usually removes it.
#include <llvm/ADT/STLExtras.h>

#include "normalize/normalize.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

struct Element {
  AccessList accesses;
  Expr address;  // valid after the last of them
  Var value, stored;
};

class Promoter {
 public:
  explicit Promoter(const Prover& prover) : prover_(prover) {
    for (const auto& [array, accesses] : prover.accesses().byArray()) {
      if (!array->isMemory() || !isWorthPromoting(accesses)) continue;
      std::map<Phase, AccessList> groups;
      for (const Access* access : accesses) groups[prover.isPrivate(array) ? 0 : access->phase].push_back(access);
      for (const auto& [phase, group] : groups)
        if (prover.isPrivate(array) || isRepeatedInLoop(group)) plan(array, group);
    }
  }

  Block rebuild(const Block& block) const {
    Block out;
    const auto held = elements_.find(&block);
    if (held != elements_.end())
      for (const Element& element : held->second) {
        const OriginPtr& origin = element.accesses.front()->stmt->origin;
        out.push_back({Declare{element.value, literal(0, element.value->type)}, origin});
        out.push_back({Declare{element.stored, boolLiteral(false)}, origin});
      }
    for (const Stmt& stmt : block) {
      rebuild(stmt, out);
      if (held == elements_.end()) continue;
      for (const Element& element : held->second) {
        if (element.accesses.back()->stmt != &stmt && !element.accesses.back()->isInside(stmt)) continue;
        const OriginPtr& origin =
            only(element.accesses, [](const Access& a) { return a.writes(); }).back()->stmt->origin;
        out.push_back(
            {If{refTo(element.stored), {{Assign{element.address, refTo(element.value)}, origin}}, {}}, origin});
      }
    }
    return out;
  }

 private:
  bool isWorthPromoting(const AccessList& accesses) const {
    const auto isOpaque = [](const Access* access) {
      return access->isAtomic() || access->kind == Access::Kind::Unknown;
    };
    const auto isUpdate = [](const Access* access) { return access->kind == Access::Kind::Update; };
    if (llvm::any_of(accesses, isOpaque) || llvm::all_of(accesses, isUpdate)) return false;
    return llvm::any_of(accesses, [&](const Access* store) {
      return store->writes() && llvm::any_of(accesses, [&](const Access* later) {
               return prover_.withoutTests().mayFollow(*store, *later);
             });
    });
  }

  // Whether a loop within the phase stores one element on every trip.
  bool isRepeatedInLoop(const AccessList& phase) const {
    return llvm::none_of(phase, [](const Access* access) { return holdsBarrier(*access->stmt); }) &&
           isWorthPromoting(phase) && llvm::any_of(phase, [&](const Access* store) {
             const std::vector<const Stmt*> loops = store->loops();
             return store->writes() && !loops.empty() && !holdsBarrier(*loops.back()) &&
                    prover_.accesses().atoms().depthOf(store->index) < loops.size();
           });
  }

  const Block* blockFor(const AccessList& accesses) const {
    std::vector<Nesting> shared = accesses.front()->around;
    for (const Access* access : accesses) {
      shared.erase(std::ranges::mismatch(shared, access->around).in1, shared.end());
      if (access->stmt == shared.back().owner) shared.pop_back();  // in a loop's condition
    }
    const auto carrier = llvm::find_if(shared, [&](const Nesting& nesting) {
      const bool spansPhases =
          nesting.owner && holdsBarrier(*nesting.owner) && !prover_.isPrivate(accesses.front()->ref->var);
      return nesting.owner && nesting.owner->as<Loop>() && !spansPhases &&
             !prover_.areTripsApart(*nesting.owner, accesses);
    });
    return std::prev(carrier)->block;
  }

  void plan(const Var& array, const AccessList& accesses) {
    const Block* block = blockFor(accesses);
    VarSet unstable;
    forEachStmt(*block, [&](const Stmt& stmt) {
      llvm::copy(ownWrites(stmt), std::inserter(unstable, unstable.end()));
      const bool isNested = stmt.as<Loop>() || &stmt < block->data() || &stmt >= block->data() + block->size();
      if (declaredBy(stmt) && isNested) unstable.insert(declaredBy(stmt));
    });
    std::vector<Element> elements;
    for (const Access* access : accesses) {
      auto element =
          llvm::find_if(elements, [&](const Element& known) { return known.accesses[0]->index == access->index; });
      if (element == elements.end()) element = elements.emplace(element);
      element->accesses.push_back(access);
      if (llvm::none_of(access->ref->operands, [&](const Expr& index) { return mentionsAny(index, unstable); }))
        element->address = access->ref;
    }
    for (const Element& element : elements) {
      const auto isApart = [&](const Element& other) {
        return &other == &element || llvm::all_of(other.accesses, [&](const Access* a) {
          return llvm::all_of(element.accesses, [&](const Access* b) { return prover_.neverMeet(*a, *b); });
        });
      };
      if (!element.address || !llvm::all_of(elements, isApart)) return;
    }
    for (Element& element : elements) {
      if (llvm::none_of(element.accesses, [](const Access* access) { return access->writes(); })) continue;
      element.value = makeLocal(array->name + "_now", array->scalarType());
      element.stored = makeFlag(array->name + "_stored");
      for (const Access* access : element.accesses) byStmt_[access->stmt].emplace_back(access, element);
      elements_[block].push_back(element);
    }
  }

  Expr valueAt(const Access& access, const Element& element) const {
    const Expr held = refTo(element.value);
    const bool isStored = prover_.isPrivate(access.ref->var) && prover_.coverageOf(access) == Coverage::Proved;
    return isStored ? held : select(refTo(element.stored), held, access.ref);
  }

  void rebuild(const Stmt& original, Block& out) const {
    Stmt stmt = original;
    for (const auto& [copy, block] : llvm::zip(blocksOf(stmt), blocksOf(original))) *copy = rebuild(*block);
    const auto found = byStmt_.find(&original);
    if (found == byStmt_.end()) return out.push_back(std::move(stmt));
    const auto replace = [&](const Expr& node) {
      for (const auto& [access, element] : found->second)
        if (access->kind != Access::Kind::Store && equal(node, access->ref)) return valueAt(*access, element);
      return node;
    };
    for (Expr* expr : expressionsOf(stmt)) *expr = rewrite(*expr, replace);
    const auto store = llvm::find_if(found->second, [](const auto& entry) { return entry.first->writes(); });
    if (store != found->second.end()) stmt.as<Assign>()->target = refTo(store->second.value);
    out.push_back(std::move(stmt));
    if (store != found->second.end())
      out.push_back({Assign{refTo(store->second.stored), boolLiteral(true)}, original.origin});
  }

  const Prover& prover_;
  std::map<const Block*, std::vector<Element>> elements_;
  std::map<const Stmt*, std::vector<std::pair<const Access*, Element>>> byStmt_;
};

}  // namespace

Block promoteElements(const Block& body, const Prover& prover) { return Promoter(prover).rebuild(body); }

}  // namespace adgen
