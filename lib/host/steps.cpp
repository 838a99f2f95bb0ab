#include "host/steps.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "host/footprint.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// Two calls can share a step if the same of their arguments are arrays, and may be one array.
std::string patternOf(const Operation& operation) {
  std::string pattern;
  for (const Operation::Array& array : operation.arrays) {
    pattern += array.name + ":";
    for (const Operation::Array& other : operation.arrays)
      pattern +=
          llvm::any_of(array.regions, [&](const RegionPtr& own) { return llvm::is_contained(other.regions, own); })
              ? '1'
              : '0';
  }
  return pattern;
}

// The kernel with these roles, and a further parameter for the size of each array.
Kernel withRoles(Kernel kernel, const std::map<std::string, Role>& roles, const Step& step) {
  kernel.infersRoles = false;
  std::vector<Parameter> sizes;
  for (Parameter& parameter : kernel.signature.parameters) {
    for (Argument& argument : parameter.arguments) {
      if (const auto role = roles.find(argument.name); role != roles.end()) argument.role = role->second;
      if (!argument.isArray() || argument.size) continue;
      const bool isUsed = std::ranges::count(step.uses, argument.name, &Step::Use::name) > 0;
      argument.size = {argument.sizeInLauncher = isUsed ? sizeParameterOf(argument) : "0", kernel.signature.location};
      if (isUsed) sizes.push_back({argument.sizeInLauncher, offsetType()});
    }
    std::erase_if(parameter.arguments,
                  [](const Argument& own) { return !own.isArray() && own.role == Role::Constant; });
  }
  for (const Parameter& size : sizes) {
    kernel.signature.parameters.push_back(size);
    kernel.roots.push_back(std::make_shared<const Root>(Root{size.name, size.type}));
  }
  return kernel;
}

void deriveSupplied(Step& step, const CallActivity& activity) {
  nameAdjoints(step.signature);
  step.callsSupplied = !activity.outputs.empty();
  for (Step::Use& use : step.uses) {
    const Argument* argument = step.signature.findArgument(use.name);
    if (!argument) {  // a device variable
      use.isNeeded = step.callsSupplied && step.signature.mode == Mode::Reverse;
      continue;
    }
    if (argument->size)
      std::tie(use.first, use.end) = std::pair(integerLiteral(0), verbatim(argument->sizeInLauncher, offsetType()));
    use.isReplaced = argument->role == Role::Out;
    if (!step.callsSupplied) continue;
    use.isActive = argument->role != Role::Constant;
    use.isNeeded = use.isRead && step.signature.mode == Mode::Reverse && !(use.isWritten && !use.isActive);
    use.keepsSeed = use.isReplaced && !activity.replaced.contains(use.name);
  }
}

}  // namespace

const Kernel& Steps::kernelOf(const Operation& launch) {
  const auto [known, isNew] = kernels_.try_emplace(launch.callee.get(), *launch.callee);
  if (isNew) passes_.normalize(known->second);
  return known->second;
}

const Step& Steps::stepFor(const std::shared_ptr<const Operation>& operation, const CallActivity& activity) {
  const Step*& known = known_[{operation->function, patternOf(*operation), activity}];
  if (known) return *known;
  const bool isLaunch = operation->kind == Operation::Kind::Launch;
  Step step{claimName((isLaunch ? "launch_" : "call_") + operation->callee->signature.kernelName, takenNames_),
            operation, operation->callee->signature};
  for (const Operation::Array& array : operation->arrays)
    step.uses.push_back({array.name, array.element, array.isRead, array.isWritten});
  if (!isLaunch)
    deriveSupplied(step, activity);
  else if (operation->unknown)
    step.runsOnce = true;
  else
    deriveLaunch(step, activity);
  return *(known = steps_.emplace_back(std::make_shared<const Step>(std::move(step))).get());
}

// An array that is only stored to is an `out`, for which the fast paths are made. If its old contents had a derivative,
// a second kernel then clears the seeds of the elements that were stored.
void Steps::deriveLaunch(Step& step, const CallActivity& activity) {
  const Kernel& kernel = kernelOf(*step.operation);
  findFootprint(kernel, step);
  step.runsOnce = anyStmt(kernel.body, [](const Stmt& stmt) {
    return stmt.as<Invoke>() && stmt.as<Invoke>()->call->callee->isUnrepeatable;
  });
  std::map<std::string, Role> roles, cleared;
  for (const std::string& input : activity.inputs) roles[input] = Role::In;
  for (Step::Use& use : step.uses) {
    if (activity.outputs.contains(use.name)) {
      const bool isOut = !use.isRead && mode_ == Mode::Reverse;
      roles[use.name] = isOut ? Role::Out : Role::InOut;
      if (isOut && activity.replaced.contains(use.name)) cleared[use.name] = Role::InOut;
      use.keepsSeed = isOut && !cleared.contains(use.name);
    }
    use.isActive = roles.contains(use.name);
  }
  if (llvm::any_of(roles, [](const auto& entry) { return entry.second != Role::Out; })) addLauncher(step, roles, false);
  if (!step.launchers.empty()) step.signature = step.launchers.front().signature;
  if (!cleared.empty()) addLauncher(step, cleared, true);
}

void Steps::addLauncher(Step& step, const std::map<std::string, Role>& roles, bool onlyClears) {
  Kernel kernel = withRoles(kernelOf(*step.operation), roles, step);
  kernel.signature.onlyClearsSeeds = onlyClears;
  if (onlyClears) kernel.signature.launcherName = kernel.signature.kernelName + "_clear_seeds";
  findNeeds(kernel, step.launchers.emplace_back(passes_.differentiate(kernel, onlyClears)), step);
}

}  // namespace adgen
