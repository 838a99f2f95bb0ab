#include "plan/parameters.h"

#include <llvm/ADT/STLExtras.h>

#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {

KernelParameters::KernelParameters(const Kernel& kernel, const Module& module) : names_(module.macroNames) {
  names_.insert(module.globalNames.begin(), module.globalNames.end());
  for (const TemplateArgument& argument : kernel.signature.templateArguments) names_.insert(argument.parameter);
  for (const auto& [parameter, root] : llvm::zip(kernel.signature.parameters, kernel.roots)) {
    names_.insert(root->name);
    primals_.insert(root);
    if (parameter.passing != Passing::Variable)
      all_.push_back({root, verbatim(root->name, root->type), parameter.opened});
    for (const Argument& argument : parameter.arguments) {
      if (argument.adjointName.empty()) continue;
      const auto adjoint = std::make_shared<const Root>(
          Root{.name = argument.adjointName,
               .type = parameter.openedAdjointOf(argument),
               .isReference = kernel.signature.isDeviceFunction &&
                              (parameter.isReference() || (!argument.isArray() && argument.mode == Mode::Reverse))});
      names_.insert(adjoint->name);
      adjoints_[argument.name] = adjoint;
      if (argument.role == Role::In) inputAdjoints_.insert(adjoint);
      all_.push_back({adjoint, verbatim(adjoint->name, adjoint->type)});
    }
  }
}

RootPtr KernelParameters::add(const std::string& wish, TypePtr type, Expr value) {
  return all_
      .emplace_back(KernelParameter{std::make_shared<const Root>(Root{claim(wish), std::move(type)}), std::move(value)})
      .root;
}

RootPtr KernelParameters::addWorkspace(const std::string& wish, TypePtr type, const std::string& request,
                                       std::vector<Expr> arguments) {
  return add(wish, std::move(type), call("adgen::" + request, std::move(arguments), opaqueType("adgen::Memory")));
}

void KernelParameters::moveLastAfter(const RootPtr& root) {
  std::rotate(std::ranges::find(all_, root, &KernelParameter::root) + 1, all_.end() - 1, all_.end());
}

Expr KernelParameters::addHostValue(AdjointKernel& adjoint, const std::string& wish, const Expr& value) {
  const RootPtr root = add(wish, value->type, nullptr);
  adjoint.setup.push_back({root, value});
  return all_.back().value = refTo(makeExternal(root, Storage::Parameter));
}

std::vector<KernelParameter> KernelParameters::usedBy(const AdjointKernel& adjoint, bool adjointsAreDistinct) const {
  std::set<RootPtr> used = {adjoint.grid};
  for (const Block* block : {&adjoint.prologue, &adjoint.body, &adjoint.epilogue})
    forEachNode(*block, [&](const Expr& node) {
      if (node->var) used.insert(node->var->root);
    });
  std::set<RootPtr> written;
  for (const Var& var : writesOf(adjoint.body)) written.insert(var->root);

  std::vector<KernelParameter> kept;
  for (KernelParameter parameter : all_) {
    if (!used.contains(parameter.root)) continue;
    const bool isPointer = parameter.type()->isPointer();
    parameter.readOnly = isPointer && primals_.contains(parameter.root) && !written.contains(parameter.root);
    if (isPointer && written.contains(parameter.root) && parameter.type()->constElement)
      parameter.opened = pointerTo(parameter.type()->element);
    // A journal reaches a working copy through addresses that it has kept.
    const bool isWorkspace = parameter.value->is(ExprKind::Call);
    parameter.unaliased =
        isPointer && !isWorkspace && (adjointsAreDistinct || !inputAdjoints_.contains(parameter.root));
    kept.push_back(std::move(parameter));
  }
  return kept;
}

Expr requireSize(const Argument& argument, const Location& at, const std::string& purpose) {
  if (!argument.size)
    refuse(at, "adgen needs the size of " + quote(argument.name) + ", " + purpose,
           "add size(" + argument.name + ": COUNT) to the '" + directiveOf(argument.mode) + "' line");
  return verbatim(argument.sizeInLauncher, offsetType());
}

Expr scaledSize(const Expr& size, std::int64_t factor) {
  return factor == 1 ? size : verbatim(std::to_string(factor) + "LL * (" + size->var->name + ")", offsetType());
}

}  // namespace adgen
