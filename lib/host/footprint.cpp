#include "host/footprint.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/prover.h"
#include "plan/launch.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

AccessList accessesOf(const std::string& name, const Kernel& kernel, const Accesses& accesses) {
  AccessList found;
  for (const auto& [array, own] : accesses.byArray())
    if (const Argument* argument = argumentOf(kernel, array); argument && argument->isArray() && argument->name == name)
      llvm::append_range(found, own);
  return found;
}

bool readsFirst(const AccessList& loads, const AccessList& others) {
  return llvm::all_of(only(others, std::mem_fn(&Access::writes)), [&](const Access* store) {
    return llvm::all_of(loads, [&](const Access* load) {
      return load->order < store->order && (load->loops().empty() || !store->isInside(*load->loops().front()));
    });
  });
}

// Whether the kernel would read nothing back if the two were one array.
bool worksInPlace(const Kernel& kernel, const Step::Use& read, const Step::Use& written, Assumptions& assumptions) {
  if (!sameType(read.element, written.element)) return false;
  const auto memberIn = [&](const Var& var, const Step::Use& use) {
    const Argument* argument = var->isMemory() ? argumentOf(kernel, var) : nullptr;
    return argument && argument->name == use.name ? std::optional((var->root->name + var->path).substr(use.name.size()))
                                                  : std::nullopt;
  };
  Substitution merged;
  const VarSet mentioned = mentionsOf(kernel.body);
  for (const Var& source : mentioned)
    for (const Var& target : mentioned)
      if (memberIn(source, read) && memberIn(source, read) == memberIn(target, written)) merged[source] = refTo(target);
  Kernel inPlace = kernel;
  substitute(inPlace.body, merged);
  const Accesses accesses(inPlace, &assumptions);
  const Prover prover(accesses, &assumptions);
  return llvm::none_of(merged, [&](const auto& entry) { return prover.isReadBack(entry.second->var); });
}

bool mayMeet(const Operation& operation, const std::string& a, const std::string& b) {
  const auto regionsOf = [&](const std::string& name) {
    return std::ranges::find(operation.arrays, name, &Operation::Array::name)->regions;
  };
  return llvm::any_of(regionsOf(a), [&](const RegionPtr& region) { return llvm::is_contained(regionsOf(b), region); });
}

bool mentionsText(const Expr& expr, const std::string& text) {
  return anyNode(expr, [&](const Expr& node) {
    return node->var && node->var->root && node->var->root->name.find(text) != std::string::npos;
  });
}

}  // namespace

void findFootprint(const Kernel& kernel, Step& step) {
  Assumptions assumptions;
  const Accesses accesses(kernel, &assumptions);
  Atoms& atoms = accesses.atoms();
  AdjointKernel bounds;
  for (Step::Use& use : step.uses) {
    const AccessList own = accessesOf(use.name, kernel, accesses);
    const bool isFlat = llvm::all_of(own, [](const Access* access) { return access->subscripts.size() == 1; });
    if (const Range extent = isFlat ? Prover(accesses, &assumptions).extentOf(own) : Range{};
        extent.low && extent.high) {
      use.first = atoms.hostExpr(*extent.low);
      use.end = atoms.hostExpr(*extent.high + 1);
      bounds.setup.insert(bounds.setup.end(), {{nullptr, use.first}, {nullptr, use.end}});
    }
    std::optional<Step::Overlap> overlap;
    for (const Step::Use& other : step.uses) {
      if (use.isWritten || !other.isWritten || !mayMeet(*step.operation, use.name, other.name)) continue;
      const Step::Overlap allowed = readsFirst(own, accessesOf(other.name, kernel, accesses))
                                        ? Step::Overlap::ReadsFirst
                                    : worksInPlace(kernel, use, other, assumptions) ? Step::Overlap::InPlace
                                                                                    : Step::Overlap::Never;
      overlap = std::min(overlap.value_or(allowed), allowed);
    }
    use.overlap = overlap.value_or(Step::Overlap::Never);
  }
  requireSmallUnsigned(bounds, assumptions);
  step.tests = std::move(assumptions.tests);
}

void findNeeds(const Kernel& kernel, const Adjoint& launcher, Step& step) {
  for (const auto& [parameter, root] : llvm::zip(launcher.signature.parameters, kernel.roots))
    for (const Argument& argument : parameter.arguments) {
      const auto use = std::ranges::find(step.uses, argument.name, &Step::Use::name);
      if (use == step.uses.end() || !argument.isArray()) continue;
      const auto isIt = [&, own = root](const Expr& node) {
        return node->var && node->var->root &&
               (node->var->root == own
                    ? node->var->isMemory() &&
                          (!parameter.type->isStruct() || (own->name + node->var->path).starts_with(argument.name))
                    : node->var->root->name == argument.addressInLauncher());
      };
      bool isNeeded = false;
      const auto note = [&](const Expr& node) { isNeeded = isNeeded || isIt(node); };
      for (const Path& path : launcher.paths) {
        for (const Block* block : {&path.kernel.prologue, &path.kernel.body, &path.kernel.epilogue})
          forEachNode(*block, note);
        for (const HostValue& constant : path.kernel.setup) forEachNode(constant.value, note);
        if (path.kernel.routine) forEachNode(path.kernel.routine, note);
        for (const KernelParameter& passed : path.kernel.parameters) {
          isNeeded = isNeeded || (passed.root == root && parameter.type->isPointer());
          if (!passed.value->is(ExprKind::Call)) continue;
          forEachNode(passed.value, note);
          const bool testsItsIndices = passed.type()->name.starts_with("adgen::Table<");
          use->isSized = use->isSized || (!testsItsIndices && mentionsText(passed.value, sizeParameterOf(argument)));
        }
      }
      use->isNeeded = use->isNeeded || (isNeeded && use->isRead && launcher.signature.mode == Mode::Reverse);
    }
}

}  // namespace adgen
