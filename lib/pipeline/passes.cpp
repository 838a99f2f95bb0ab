#include "pipeline/passes.h"

#include "analysis/roles.h"
#include "analysis/selection.h"
#include "fast/box.h"
#include "fast/contraction.h"
#include "fast/indices.h"
#include "fast/rows.h"
#include "host/error_paths.h"
#include "host/host_derivation.h"
#include "host/roles.h"
#include "normalize/normalize.h"
#include "pipeline/derivation.h"
#include "pipeline/tangent_derivation.h"
#include "tidy/tidy.h"
#include "tree/collectives.h"
#include "tree/verify.h"

namespace adgen {
namespace {

void normalize(Block& body, const Results& results) {
  verify(body, "importing");
  splitTallExpressions(body);
  recognizeHalving(body);
  recognizeCounters(body);
  removeJumps(body);
  unpackCarriers(body, results);
  tidy(body, results);
  if (splitSmallArrays(body)) tidy(body, results);
  markSmoothConversions(body);
  verify(body, "normalising");
}

class PathFinder {
 public:
  PathFinder(const Kernel& kernel, const Module& module, HelperAdjoints& helpers)
      : kernel_(kernel), module_(module), helpers_(helpers) {}

  std::vector<Path> run(bool fastPaths) {
    if (kernel_.signature.isDeviceFunction) return {general()};
    // This comes first, since its refusals are the ones to report.
    Path usual{"", "launches that pass its tests"};
    const Kernel kernel = fastPaths ? withPlainIndices(kernel_, usual.assumptions) : kernel_;
    const Assumptions common = usual.assumptions;
    usual.kernel =
        deriveKernel(kernel, fastPaths ? Strategy::Usual : Strategy::Plain, module_, helpers_, &usual.assumptions)
            .value();
    if (fastPaths) addFastPath(kernel, common);
    if (usual.assumptions.empty()) usual.when = kAnyLaunch;
    paths_.push_back(std::move(usual));
    if (!paths_.back().assumptions.empty()) paths_.push_back(general());
    return std::move(paths_);
  }

 private:
  static constexpr const char* kAnyLaunch = "any launch and any overlap of inputs";

  Path general() const {
    return {kernel_.signature.isDeviceFunction ? "" : "general",
            kAnyLaunch,
            {},
            deriveKernel(kernel_, Strategy::Plain, module_, helpers_, nullptr).value()};
  }

  bool attempt(const Kernel& kernel, Strategy strategy, Path path) {
    try {
      std::optional<AdjointKernel> derived = deriveKernel(kernel, strategy, module_, helpers_, &path.assumptions);
      if (!derived) return false;
      path.kernel = std::move(*derived);
    } catch (const Refusal&) {
      return false;  // the usual path does without whatever this one lacks
    }
    paths_.push_back(std::move(path));
    return true;
  }

  void addFastPath(const Kernel& kernel, const Assumptions& common) {
    Assumptions covering = common;
    const std::optional<Kernel> boxed = asBox(kernel, covering);
    if (mayHoldContraction(kernel.body)) {
      const char* when = "matrices that lie within their arrays and are not thin";
      if ((boxed && attempt(*boxed, Strategy::Product, {"product", when, covering})) ||
          attempt(kernel, Strategy::Product, {"product", when, common}))
        return;
    }
    if (boxed && attempt(*boxed, Strategy::Box,
                         {"box", "launches that cover all the points, and arrays that suit it", covering}))
      return;
    if (mayHoldRows(kernel))
      attempt(kernel, Strategy::Rows, {"rows", "rows that are short enough for the block", common});
  }

  const Kernel& kernel_;
  const Module& module_;
  HelperAdjoints& helpers_;
  std::vector<Path> paths_;
};

Adjoint deriveDeviceCode(Kernel kernel, const Module& module, HelperAdjoints& helpers, bool fastPaths) {
  settleRoles(kernel);
  if (kernel.signature.isDeviceFunction) localizeArrays(kernel);
  breakTiesAlike(kernel.body);
  if (kernel.signature.mode == Mode::Forward)
    return {kernel.signature, holdsBlockBarrier(kernel.body), deriveTangent(kernel, module, helpers)};
  convergeThreads(kernel);
  recognizeShuffles(kernel);
  if (kernel.signature.isDeviceFunction) dropExitedLanes(kernel.body);
  tidy(kernel.body, {.stores = true});
  verify(kernel.body, "converging");
  return {kernel.signature, holdsBlockBarrier(kernel.body), PathFinder(kernel, module, helpers).run(fastPaths)};
}

Adjoint deriveHostCode(Kernel function, Module& module, HelperAdjoints& helpers, bool fastPaths) {
  refuseStoresOutside(function);
  foldZeros(function.body);
  dropUnknowableExits(function.body);
  Results results;
  for (const RegionPtr& region : function.regions)
    if (argumentOf(function, *region) || region->kind == Region::Kind::State)
      llvm::copy(llvm::make_second_range(region->variables), std::inserter(results.variables, results.variables.end()));
  normalize(function.body, results);
  const bool isReproducible = function.signature.isReproducible;
  const KernelPasses passes{[](Kernel& kernel) { normalize(kernel.body, {.stores = true}); },
                            [&](Kernel kernel, bool mayBeSlow) {
                              kernel.signature.isReproducible = isReproducible;
                              return deriveDeviceCode(std::move(kernel), module, helpers, fastPaths && !mayBeSlow);
                            }};
  Steps steps(function.signature.mode, passes, module.globalNames);
  return deriveHostFunction(std::move(function), helpers, steps);
}

}  // namespace

AdjointModule differentiate(Module module, bool fastPaths) {
  for (const std::shared_ptr<Function>& helper : module.helpers) {
    normalize(helper->body, {.variables = {helper->result}});
    summarize(*helper);
  }
  for (const Kernel& kernel : module.kernels) module.globalNames.insert(kernel.signature.launcherName);
  HelperAdjoints helpers(module.globalNames);
  AdjointModule result;
  for (Kernel& kernel : module.kernels) {
    if (kernel.signature.isHostFunction) {
      result.adjoints.push_back(deriveHostCode(std::move(kernel), module, helpers, fastPaths));
      continue;
    }
    normalize(kernel.body, {.stores = true});
    result.adjoints.push_back(deriveDeviceCode(std::move(kernel), module, helpers, fastPaths));
  }
  result.helpers = helpers.all();
  result.macroNames = std::move(module.macroNames);
  result.globalNames = std::move(module.globalNames);
  return result;
}

}  // namespace adgen
