#include "normalize/normalize.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::uint64_t kMostSmallElements = 64;

// Its position among the array's scalars, if that is a constant within the array.
std::optional<std::uint64_t> positionOf(const Expr& element) {
  if (!element->type->isLeaf()) return std::nullopt;
  std::int64_t position = 0;
  const Type* level = element->var->type.get();
  for (const Expr& index : element->operands) {
    const std::optional<std::int64_t> known = constantOf(index);
    if (!known) return std::nullopt;
    position = position * static_cast<std::int64_t>(level->length) + *known;
    level = level->element.get();
  }
  const bool isInside = position >= 0 && position * element->type->bytes < element->var->type->bytes;
  return isInside ? std::optional(position) : std::nullopt;
}

void addElements(const Var& array, const TypePtr& type, const std::string& name, std::vector<Var>& elements) {
  if (!type->isArray()) elements.push_back(makeLocal(name, type, array->standing));
  for (std::uint64_t i = 0; i < type->length; ++i)
    addElements(array, type->element, name + "_" + std::to_string(i), elements);
}

}  // namespace

bool splitSmallArrays(Block& body) {
  VarMap<std::vector<Var>> split;
  forEachStmt(body, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    if (declare && declare->var->isArray() && (!declare->value || isZero(declare->value)) &&
        declare->var->type->bytes <= kMostSmallElements * declare->var->scalarType()->bytes)
      split[declare->var];
    if (stmt.as<Invoke>())
      for (const Var& var : ownWrites(stmt)) split.erase(var);
  });
  forEachNode(body, [&](const Expr& node) {
    if (node->var && split.contains(node->var) && !positionOf(node)) split.erase(node->var);
  });
  for (auto& [array, elements] : split) addElements(array, array->type, array->name, elements);

  rewrite(body, [&](const Expr& node) {
    return node->var && split.contains(node->var) ? refTo(split.at(node->var)[positionOf(node).value()]) : node;
  });
  expandEach(body, [&](Stmt stmt, Block& out) {
    if (!stmt.as<Declare>() || !split.contains(declaredBy(stmt))) return out.push_back(std::move(stmt));
    for (const Var& element : split.at(declaredBy(stmt)))
      out.push_back({Declare{element, literal(0, element->type)}, stmt.origin});
  });
  return !split.empty();
}

}  // namespace adgen
