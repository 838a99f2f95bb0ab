#include "tree/variable.h"

#include <atomic>
#include <vector>

#include "support/names.h"

namespace adgen {

Var makeVariable(Variable variable) {
  static std::atomic<unsigned> count = 0;
  variable.id = ++count;
  if (variable.family == 0) variable.family = variable.id;
  return std::make_shared<const Variable>(std::move(variable));
}

Var makeLocal(std::string name, TypePtr type, Standing standing) {
  return makeVariable({.name = std::move(name), .type = std::move(type), .standing = standing});
}

Var makeFlag(std::string name) {
  return makeVariable({.name = std::move(name), .type = boolType(), .isFlag = true, .suffix = "flag"});
}

Var makeExternal(const RootPtr& root, Storage storage) {
  return makeVariable({.name = root->name, .type = root->type, .storage = storage, .root = root});
}

Var makeShared(const std::string& name, const TypePtr& type, bool isAdjoint) {
  return makeVariable({.name = name,
                       .type = pointerTo(type->element),
                       .storage = Storage::Memory,
                       .isAdjoint = isAdjoint,
                       .root = std::make_shared<const Root>(Root{name, type, true})});
}

Var makeSharedLike(const Var& other, const std::string& name, const TypePtr& type, bool isAdjoint) {
  Variable made = *makeShared(name, type, isAdjoint);
  made.root = std::make_shared<const Root>(
      Root{.name = name, .type = type, .isShared = true, .carvedBytes = other->root->carvedBytes});
  return makeVariable(std::move(made));
}

std::string claimName(const std::string& wish, std::set<std::string>& taken) {
  return *taken.insert(freeName(wish, [&](const std::string& name) { return taken.contains(name); })).first;
}

const Var& builtin(Builtin which, unsigned axis) {
  static const std::vector<Var> all = [] {
    std::vector<Var> variables;
    for (const char* name : {"threadIdx", "blockIdx", "blockDim", "gridDim"}) {
      const auto root = std::make_shared<const Root>(Root{name, opaqueType("dim3")});
      for (const char* path : {".x", ".y", ".z"})
        variables.push_back(makeVariable(
            {.name = name, .type = unsignedType(), .storage = Storage::Builtin, .root = root, .path = path}));
    }
    return variables;
  }();
  return all[static_cast<unsigned>(which) * kAxes + axis];
}

const Var& dynamicSharedBytes() {
  static const Var bytes =
      makeExternal(std::make_shared<const Root>(Root{"shared_bytes", offsetType()}), Storage::Builtin);
  return bytes;
}

}  // namespace adgen
