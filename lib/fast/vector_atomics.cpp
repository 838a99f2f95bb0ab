#include "fast/vector_atomics.h"

#include <llvm/ADT/STLExtras.h>

#include "fast/atomics.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// The type of the vector in global memory that the element is a member of. Else null.
TypePtr vectorOf(const Expr& element) {
  const Var& var = element->var;
  const TypePtr& vector = var->root->type->element;
  const bool isVector = vector && (vector->name == "float2" || vector->name == "float4") && !vector->isMirror;
  return isVector && !var->isShared() && var->root->type->isPointer() && element->operands.size() == 1 ? vector
                                                                                                       : nullptr;
}

// The positions of the adds to each member of the vector that block[first] adds to, if they can all wait for the last.
std::vector<std::size_t> findAdds(const Block& block, std::size_t first, const Expr& element) {
  const std::vector<Field>& fields = vectorOf(element)->fields;
  std::vector<std::size_t> adds(fields.size(), block.size());
  VarSet read;
  for (std::size_t i = first, left = fields.size(); i < block.size(); ++i) {
    const std::optional<AtomicAdd> add = atomicAddOf(block[i]);
    const auto isOfArray = [&](const Var& var) { return var->root == element->var->root; };
    const auto member = llvm::find_if(fields, [&](const Field& field) {
      return add && isOfArray(add->element->var) && add->element->var->path.ends_with("." + field.name) &&
             equal(add->element->operands, element->operands) && !hasEffects(add->value);
    });
    if (member != fields.end() && adds[member - fields.begin()] == block.size()) {
      adds[member - fields.begin()] = i;
      addReads(add->value, read);
      addReads(element->operands[0], read);
      if (--left == 0) return adds;
    } else if (holdsBarrier(block[i]) || llvm::any_of(mentionsOf(block[i]), isOfArray) ||
               llvm::any_of(writesOf(block[i]), [&](const Var& var) { return read.contains(var); })) {
      break;
    }
  }
  return {};
}

}  // namespace

void joinAtomics(Block& body) {
  std::set<std::size_t> joined;
  for (std::size_t i = 0; i < body.size(); ++i) {
    for (Block* inner : blocksOf(body[i])) joinAtomics(*inner);
    const std::optional<AtomicAdd> first = atomicAddOf(body[i]);
    if (!first || joined.contains(i) || !vectorOf(first->element)) continue;
    const std::vector<std::size_t> adds = findAdds(body, i, first->element);
    if (adds.empty()) continue;
    std::vector<Expr> arguments = {unary(Op::Address, atomicAddOf(body[adds.front()]).value().element)};
    std::vector<Var> members;
    for (const std::size_t position : adds) {
      const AtomicAdd add = atomicAddOf(body[position]).value();
      arguments.push_back(add.value);
      members.push_back(add.element->var);
    }
    joined.insert(adds.begin(), adds.end());
    const std::size_t last = std::ranges::max(adds);
    body[last].node = Invoke{call("adgen::atomic_add_vector", std::move(arguments), intType(), true), members};
    joined.erase(last);
  }
  for (const std::size_t position : llvm::reverse(joined))
    body.erase(body.begin() + static_cast<std::ptrdiff_t>(position));
}

}  // namespace adgen
