#include "fast/vector_atomics.h"

#include <llvm/ADT/STLExtras.h>

#include "fast/atomics.h"
#include "tree/collectives.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::size_t kWidest = 4;

// An index as something plus a constant.
std::pair<Expr, std::int64_t> splitOffset(const Expr& index) {
  if (!index->is(Op::Add) || !constantOf(index->operands[1])) return {index, 0};
  return {index->operands[0], *constantOf(index->operands[1])};
}

// How many floats `element` lies beyond `other`, if that is a constant.
std::optional<std::int64_t> distanceOf(const Expr& element, const Expr& other) {
  const Var& var = element->var;
  if (var->root != other->var->root || var->isShared() || var->storedAs || !sameType(element->type, floatType()) ||
      element->operands.size() != 1 || !var->root->type->isPointer())
    return std::nullopt;
  const TypePtr& whole = var->root->type->element;
  const auto [base, offset] = splitOffset(element->operands[0]);
  const auto [otherBase, otherOffset] = splitOffset(other->operands[0]);
  if (!equal(base, otherBase)) return std::nullopt;
  if (sameType(whole, floatType())) return offset - otherOffset;
  if ((whole->name != "float2" && whole->name != "float4") || offset != otherOffset) return std::nullopt;
  const auto memberOf = [](const Expr& of) {
    return std::int64_t(std::string_view("xyzw").find(of->var->path.back()));
  };
  return memberOf(element) - memberOf(other);
}

// The positions of the adds that can wait for one another, from block[first] on, by their distance from that one.
std::map<std::int64_t, std::size_t> findAdds(const Block& block, std::size_t first, const Expr& element) {
  std::map<std::int64_t, std::size_t> adds;
  VarSet read;
  for (std::size_t i = first; i < block.size() && adds.size() < kWidest; ++i) {
    const std::optional<AtomicAdd> add = atomicAddOf(block[i]);
    const auto isOfArray = [&](const Var& var) { return var->root == element->var->root; };
    const bool canWait = add && !hasEffects(add->value) && llvm::none_of(readsOf(add->value), isOfArray);
    const auto distance = canWait ? distanceOf(add->element, element) : std::nullopt;
    if (add && distance && adds.try_emplace(*distance, i).second) {
      addReads(add->value, read);
      addReads(add->element->operands[0], read);
    } else if (holdsBarrier(block[i]) || llvm::any_of(mentionsOf(block[i]), isOfArray) ||
               llvm::any_of(writesOf(block[i]), [&](const Var& var) { return read.contains(var); })) {
      break;
    }
  }
  const bool isVector = (adds.size() == 2 || adds.size() == kWidest) &&
                        std::cmp_equal(adds.rbegin()->first - adds.begin()->first + 1, adds.size());
  return isVector ? adds : decltype(adds){};
}

}  // namespace

void joinAtomics(Block& body) {
  std::set<std::size_t> joined;
  for (std::size_t i = 0; i < body.size(); ++i) {
    for (Block* inner : blocksOf(body[i])) joinAtomics(*inner);
    const std::optional<AtomicAdd> first = atomicAddOf(body[i]);
    if (!first || joined.contains(i)) continue;
    const auto adds = llvm::to_vector(llvm::make_second_range(findAdds(body, i, first->element)));
    if (adds.empty()) continue;
    std::vector<Expr> arguments = {unary(Op::Address, atomicAddOf(body[adds.front()]).value().element)};
    std::vector<Var> members;
    for (const std::size_t position : adds) {
      const AtomicAdd add = atomicAddOf(body[position]).value();
      arguments.push_back(add.value);
      if (!llvm::is_contained(members, add.element->var)) members.push_back(add.element->var);
    }
    joined.insert(adds.begin(), adds.end());
    const std::size_t last = std::ranges::max(adds);
    body[last].node = Invoke{call(runtime::kAddVector, std::move(arguments), intType(), true), members};
    joined.erase(last);
  }
  for (const std::size_t position : llvm::reverse(joined))
    body.erase(body.begin() + static_cast<std::ptrdiff_t>(position));
}

}  // namespace adgen
