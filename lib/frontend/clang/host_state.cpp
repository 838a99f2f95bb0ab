// What outlasts a call of a host function, and what code that adgen doesn't import may do to it.
#include "frontend/clang/host_effects.h"
#include "frontend/clang/host_importer.h"
#include "tree/walk.h"

namespace adgen {

// The derivative changes no global. One that the function assigns to becomes a local, whose first value isn't known.
Place Importer::Host::globalPlace(const clang::VarDecl& variable) {
  const TypePtr type = importer_.typeOf(variable.getType().getNonReferenceType());
  const std::string name = context_.spell(variable);
  if (isDeviceVariable(variable)) {
    // A tag such as thrust::device, which is declared otherwise for the host.
    if (!context_.sources.isUserCode(variable.getLocation())) return builder_.declare("tag", type, Standing::Named);
    builder_.refuse("host code uses the device variable " + quote(name) + " directly",
                    "use cudaMemcpyToSymbol or cudaGetSymbolAddress");
  }
  if (!variable.isStaticLocal() && !builder_.findings.assignedParameters.contains(name)) {
    Place place = Builder::external(std::make_shared<const Root>(Root{name, type}), Storage::Parameter);
    place.object->isGlobal = true;
    if (context_.sources.isUserCode(variable.getLocation()) && !variable.getType().isConstant(context_.ast))
      importer_.doubt_ = "it reads the global " + quote(name) + ", which Python can't set";
    return place;
  }
  assignedGlobals_.push_back(&variable);
  Place place;
  append(prologue_, builder_.capture([&] {
    place = builder_.declare(variable.getNameAsString(), type, Standing::Named);
    place.object->age = 0;
    forget(place, variable.getNameAsString(),
           {builder_.location,
            "the gradient depends on what earlier calls have left in " + quote(variable.getNameAsString()),
            "pass it as a parameter, or set it on every call"});
  }));
  return place;
}

// A global that unseen code may change holds something new at each use.
std::optional<Place> Importer::Host::unknownGlobal(const clang::VarDecl& variable) {
  const std::set<const void*>& changed = builder_.findings.changedUnseen;
  if (!isHostState(variable) ||
      !(changed.contains(variable.getCanonicalDecl()) || (changed.contains(nullptr) && variable.isExternallyVisible())))
    return std::nullopt;
  const std::string name = variable.getNameAsString();
  Place place = builder_.declare(name, importer_.typeOf(variable.getType().getNonReferenceType()), Standing::Named);
  forget(place, name,
         {builder_.location,
          "the gradient depends on " + quote(name) + ", which a call that adgen doesn't look into may change",
          "pass it as a parameter, or have that call return it"});
  return place;
}

void Importer::Host::noteSkipped(const clang::FunctionDecl& function) {
  for (const clang::VarDecl* variable : effectsOf(function).globals)
    builder_.findings.changedUnseen.insert(variable->getCanonicalDecl());
}

void Importer::Host::noteCalledAsItIs(const clang::FunctionDecl& function) {
  noteSkipped(function);
  if (builder_.inactive || context_.annotations.isInactive(function))
    importer_.doubt_ = "it calls " + quote(function.getNameAsString()) + ", which is inactive";
  calledAsTheyAre_.emplace_back(&function, builder_.location);
}

void Importer::Host::skipDestructors(clang::QualType type) {
  for (const clang::FunctionDecl* destructor : destructorsOf(type)) {
    if (effectsOf(*destructor).touchesData)
      builder_.refuse(quote(destructor->getNameAsString()) +
                          " does more than to free, log and keep time, and adgen doesn't run destructors",
                      "move that work into a function, and call it");
    noteSkipped(*destructor);
  }
}

// Such a call would miss what the function has assigned, since that went to a local.
void Importer::Host::refuseStaleGlobals() const {
  for (const auto& [function, location] : calledAsTheyAre_)
    for (const clang::VarDecl* variable : assignedGlobals_)
      if (mayRead(*function, *variable))
        refuse(location,
               quote(function->getNameAsString()) + " is called as it is, and may read " +
                   quote(variable->getNameAsString()) + ", which the derivative doesn't assign",
               "pass the value as a parameter");
}

void Importer::Host::addVariablesReachedBy(const clang::FunctionDecl& function, Operation& operation) {
  for (const clang::VarDecl* variable : deviceVariablesReachedBy(function)) {
    const std::string name = context_.spell(*variable);
    if (variable->getType().isConstant(context_.ast) ||
        std::ranges::count(operation.arrays, name, &Operation::Array::name) > 0)
      continue;
    const Value start = symbol(name, importer_.typeOf(variable->getType()));
    const bool isWritten = !variable->hasAttr<clang::CUDAConstantAttr>() || mayCopyToSymbols(function);
    operation.arrays.push_back({name, start.target.value().type, Builder::regionsOf(start), true, isWritten, true});
  }
}

}  // namespace adgen
