#include "frontend/shared_memory.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/uses.h"

namespace adgen {
namespace {

// Integers of one size share an array.
std::string keyOf(const TypePtr& type) { return type->isInteger() ? std::to_string(type->bytes) : type->name; }

// The variables that are given nothing but floats' bits.
VarSet holdersOfPackedFloats(const Block& body) {
  VarSet holders, others;
  forEachStmt(body, [&](const Stmt& stmt) {
    const auto* declare = stmt.as<Declare>();
    const auto* assign = stmt.as<Assign>();
    const Expr value = declare ? declare->value : assign ? assign->value : nullptr;
    if (!value || isZero(value)) return;
    const bool isPacked = value->var ? holders.contains(value->var) && !others.contains(value->var)
                                     : value->is(Meaning::Pack) && value->callee->piece->isFloat();
    (isPacked ? holders : others).insert(declare ? declare->var : assign->target->var);
  });
  std::erase_if(holders, [&](const Var& var) { return others.contains(var); });
  return holders;
}

}  // namespace

Place sharedVariable(const std::string& name, const TypePtr& type) {
  const auto root = std::make_shared<const Root>(Root{name, type->isArray() ? type : arrayOf(type, 1), true});
  const Place whole = Builder::external(root, Storage::Memory);
  return type->isArray() ? whole : Builder::firstElement(whole);
}

Place carvedMemory(const std::string& name, std::optional<std::uint64_t> bytes, const TypePtr& type) {
  const TypePtr byte = integerType("char", 1, true);
  const auto root = std::make_shared<const Root>(Root{name, bytes ? arrayOf(byte, *bytes) : pointerTo(byte), true});
  const Place whole = Builder::external(root, Storage::Memory);
  whole.object->isCarved = true;
  return viewAt(whole, {}, type);
}

Place carvedStart(const Place& view, const Findings& findings) {
  Object& object = *view.object;
  TypePtr type = view.type->isEnum ? integerType(arithmeticType(view.type)->name, view.type->bytes, view.type->isSigned)
                                   : view.type;
  for (auto carried = findings.carriers.find(object.name + "/" + keyOf(type)); carried != findings.carriers.end();
       carried = findings.carriers.find(object.name + "/" + keyOf(type)))
    type = carried->second;
  return Place{view.object, arrayOf(object.carvedTypes.try_emplace(keyOf(type), type).first->second, 0)}.entered();
}

Expr carvedScalarAt(const Place& element) {
  Object& object = *element.object;
  Var& array = object.scalars[keyOf(element.type)];
  if (!array) {
    std::string name = object.name;
    if (object.scalars.size() > 1) name += "_" + llvm::StringRef(element.type->name).ltrim('_').str();
    std::ranges::replace(name, ' ', '_');
    const TypePtr &whole = object.root->type, type = arithmeticType(element.type);
    Variable made =
        *makeShared(name, whole->isPointer() ? pointerTo(type) : arrayOf(type, whole->length / element.type->bytes));
    made.root = std::make_shared<const Root>(Root{.name = name,
                                                  .type = made.root->type,
                                                  .isShared = true,
                                                  .carvedFrom = object.name,
                                                  .carvedBytes = element.type->bytes});
    array = makeVariable(std::move(made));
  }
  return refTo(array, element.indices);
}

void findCarriers(const Object& carved, const Block& body, Findings& findings) {
  VarSet read;
  forEachStmt(body, [&](const Stmt& stmt) { addOwnReads(stmt, read); });
  const VarSet written = writesOf(body);
  const VarSet packed = holdersOfPackedFloats(body);
  // Floats before integers, and the finest of them, since a carrier is wider than what it carries.
  const auto rank = [&](const std::string& key) {
    const TypePtr& type = carved.carvedTypes.at(key);
    return std::tuple(!type->isFloat(), type->bytes, key);
  };
  const auto lacks = [&](const Var& array) {
    return static_cast<int>(written.contains(array)) - static_cast<int>(read.contains(array));
  };
  for (const auto& [key, array] : carved.scalars) {
    if (lacks(array) == 0 && !packed.contains(array)) continue;
    // Its partner is for choice one that is only loaded if it is only stored, and the reverse.
    std::vector<std::pair<bool, decltype(rank(key))>> partners;
    for (const auto& [otherKey, other] : carved.scalars)
      if (other != array) partners.emplace_back(lacks(array) * lacks(other) >= 0, rank(otherKey));
    if (partners.empty()) continue;
    const auto [isUnmatched, partner] = std::ranges::min(partners);
    const auto [kept, carrier] = std::minmax({rank(key), partner});
    const bool isOnlyUnused = isUnmatched && lacks(array) > 0 && kept == rank(key);
    if (!isOnlyUnused)
      findings.carriers[carved.name + "/" + std::get<2>(carrier)] = carved.carvedTypes.at(std::get<2>(kept));
  }
}

}  // namespace adgen
