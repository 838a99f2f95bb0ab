#include "check/check.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

#include "check/archive.h"
#include "check/device_functions.h"
#include "check/export.h"
#include "check/harness.h"
#include "check/ported.h"
#include "check/probes.h"
#include "check/reference.h"
#include "check/rounding.h"

namespace adgen {
namespace checking {
namespace {

using adgen_check::Result;
using adgen_check::Verdict;
using adgen_check::Workspace;

class Checker {
 public:
  Checker(const std::vector<CasePlan>& plans, executor::Build build)
      : plans_(plans), executor_(std::move(build), entryPoints(plans)), cpu_(executor_) {}

  // Keeps the cases whose forward kernel runs soundly.
  void drawCases() {
    for (const auto [number, plan] : llvm::enumerate(plans_)) {
      try {
        cases_.push_back({&plan, Reference::draw(cpu_, plan, number)});
      } catch (executor::Fault& fault) {
        fault.diagnostic.message =
            (plan.signature->isHostFunction ? "in the function itself, " : "in the forward kernel, ") +
            fault.diagnostic.message;
        addFault(plan, plan.title(), std::move(fault.diagnostic));
      }
    }
  }

  std::vector<Trial> trials() const {
    std::vector<Trial> trials;
    for (const Case& one : cases_) {
      llvm::append_range(trials, one.reference.trials());
      if (const std::optional<Agreement>& agreement = one.reference.agreement())
        llvm::append_range(trials, agreement->trials());
    }
    return trials;
  }

  // Runs each trial twice through `run`, with a workspace and without.
  void runCases(llvm::function_ref<Result(const Trial&, Workspace)> run) {
    for (Case& one : cases_) {
      for (Trial& trial : one.reference.trials()) {
        try {
          const std::array results = {run(trial, Workspace::Given), run(trial, Workspace::FromPool)};
          for (const Result& result : results)
            if (!passes(trial, result)) allowForRounding(cpu_, *one.plan, trial, result);
          addResult(one, trial, passes(trial, results[0]) && !passes(trial, results[1]) ? results[1] : results[0]);
          if (std::string difference = adgen_check::differenceBetween(trial, results[0], results[1]);
              !difference.empty())
            addFault(*one.plan, trial.title,
                     {{}, std::move(difference), "look for a race in the source; failing that, adgen is at fault"});
        } catch (executor::Fault& fault) {
          addFault(*one.plan, trial.title, std::move(fault.diagnostic));
        }
      }
      try {
        if (const std::optional<Agreement>& agreement = one.reference.agreement()) testAgreement(one, *agreement, run);
      } catch (executor::Fault& fault) {
        addFault(*one.plan, one.plan->title(), std::move(fault.diagnostic));
      }
    }
  }

  // The second run also takes the threads in the opposite order.
  Result runOnCpu(const Trial& trial, Workspace workspace) {
    cpu_.machine().settings = {.backwards = workspace == Workspace::FromPool};
    const std::uint64_t printsBefore = cpu_.machine().prints;
    Result result = adgen_check::run(cpu_, trial, workspace);
    if (cpu_.machine().prints != printsBefore && mustBeSilent(trial))
      result.error = "the adjoint calls printf, which only the forward kernel may";
    return result;
  }

  CheckReport report;

 private:
  struct Case {
    const CasePlan* plan;
    Reference reference;
  };

  static std::set<std::string> entryPoints(const std::vector<CasePlan>& plans) {
    std::set<std::string> names = {kCallFunction};
    for (std::size_t plan = 0; plan < plans.size(); ++plan) names.insert(caseFunction(plan));
    return names;
  }

  // A host function's derivative launches the user's own kernels, and a tangent calls the user's own helpers.
  bool mustBeSilent(const Trial& trial) const {
    const Signature& signature = *std::ranges::find(plans_, trial.signature, &CasePlan::signatureNumber)->signature;
    return signature.mode == Mode::Reverse && !signature.isHostFunction;
  }

  static bool passes(const Trial& trial, const Result& result) {
    return result.error.empty() &&
           llvm::all_of_zip(trial.buffers, result.buffers, [](const auto& buffer, const Bytes& after) {
             return adgen_check::judge(buffer, after).failure.empty();
           });
  }

  // The two may be as far apart as each is allowed to be from the differences.
  void testAgreement(const Case& one, const Agreement& agreement,
                     llvm::function_ref<Result(const Trial&, Workspace)> run) {
    std::array<Result, 2> results;
    for (const auto [result, trial] : llvm::zip_equal(results, agreement.trials())) {
      result = run(trial, Workspace::Given);
      run(trial, Workspace::FromPool);  // the GPU's results come in pairs
    }
    for (const Result& result : results)
      if (!result.error.empty()) return addFault(*one.plan, one.plan->title(), {.message = result.error});
    double tolerance = 0;
    for (const Trial& trial : one.reference.trials())
      for (const adgen_check::Buffer& buffer : llvm::make_filter_range(trial.buffers, adgen_check::holdsGradient)) {
        std::vector<double> shares;
        for (const Probe& probe : buffer.probes)
          shares.push_back(probe.expected == 0 ? 0 : probe.tolerance / probe.scale);
        tolerance = std::max(tolerance, 4 * typicalOf(shares));
      }
    const double error = agreement.errorIn(results);
    const bool agree = error <= tolerance || tolerance == 0;
    const std::string& adjoint = one.plan->partner->launcherName;
    report.lines.push_back((agree ? "ok    " : "FAIL  ") + one.plan->title() + "  agrees with " + adjoint + "  error " +
                           adgen_check::figure(error, 2) + "  tolerance " + adgen_check::figure(tolerance, 2));
    if (!agree)
      report.failures.push_back({one.plan->location, "the tangent and " + quote(adjoint) + " fail the dot-product test",
                                 "look at any supplied adjoint or tangent first; failing that, adgen is at fault"});
  }

  static const char* remedyFor(const Verdict& verdict) {
    if (verdict.error <= verdict.tolerance)
      return "look at any supplied adjoint, and at the roles and sizes; failing that, adgen is at fault";
    return std::isinf(verdict.error)
               ? "use fill and let to move the inputs away from where an output or its derivative is infinite; failing "
                 "that, adgen is at fault"
               : "look at any --rules file and any `inactive` or `adjoint` line first; failing that, adgen is at fault";
  }

  static bool expectsOnlyZeros(const adgen_check::Buffer& buffer) {
    return llvm::all_of(buffer.probes, [](const Probe& probe) { return probe.expected == 0; });
  }

  void addFault(const CasePlan& plan, const std::string& title, Diagnostic fault) {
    report.lines.push_back("FAIL  " + title);
    if (!fault.location.file) fault.location = plan.location;
    report.failures.push_back(std::move(fault));
  }

  void addResult(const Case& one, const Trial& trial, const Result& result) {
    if (!result.error.empty()) return addFault(*one.plan, trial.title, {.message = result.error});
    for (const auto [buffer, after] : llvm::zip_equal(trial.buffers, result.buffers)) {
      Verdict verdict = adgen_check::judge(buffer, after);
      if (adgen_check::holdsGradient(buffer))
        report.lines.push_back(adgen_check::summarise(trial, buffer, verdict));
      else if (!verdict.failure.empty())
        report.lines.push_back("FAIL  " + trial.title + "  " + buffer.name +
                               (buffer.results.empty() ? "  changed" : "  differs"));
      if (verdict.failure.empty()) continue;
      const bool isWrong = verdict.error > verdict.tolerance;
      if (isWrong && verdict.worst->terms.size() > 1 && &trial == &one.reference.trials().front()) {
        const Verdict single = adgen_check::judgeProbes(buffer, one.reference.singleOut(buffer, *verdict.worst), after);
        if (!single.failure.empty()) verdict.failure = single.failure;
      }
      report.failures.push_back({one.plan->location, verdict.failure, remedyFor(verdict)});
    }
    if (llvm::none_of(trial.buffers, adgen_check::holdsGradient) && passes(trial, result))
      report.lines.push_back("ok    " + trial.title + "  no gradient to compare");
    if (&trial == &one.reference.trials().front() && one.plan->signature->mode == Mode::Reverse &&
        llvm::all_of(trial.buffers, expectsOnlyZeros))
      report.lines.push_back("note  " + trial.title + "  every gradient is zero in this case, so it proves little");
    if (const std::size_t kinked = one.reference.kinkedOutputs())
      report.lines.push_back("note  " + trial.title +
                             "  outputs left out because they sit on a kink: " + std::to_string(kinked));
  }

  const std::vector<CasePlan>& plans_;
  executor::Executor executor_;
  Cpu cpu_;
  std::vector<Case> cases_;
};

}  // namespace
}  // namespace checking

std::string outputPathForCheck(const std::string& sourcePath) {
  llvm::SmallString<128> path(sourcePath);
  llvm::sys::path::replace_extension(path, ".grad.cu");
  return path.str().str();
}

CheckReport check(const Request& request, const Generated& adjoints, const CheckOptions& options) {
  using namespace checking;
  Generated generated = adjoints;
  shareCases(generated.signatures);
  generated = withCallingKernels(std::move(generated));
  const std::vector<CasePlan> plans = planCases(generated.signatures);
  executor::Build build = executor::buildForExecutor(harnessUnit(request, generated, plans));
  if (const std::vector<CompileError> errors = build.errors(/*tolerated=*/false); !errors.empty())
    throw Refusal(explainErrors(errors, plans));
  Folder folder = exportSources(request, generated);

  Checker checker(plans, std::move(build));
  checker.drawCases();
  const auto packTrials = [&] {
    folder.erase(kTrialsFile);
    adgen_check::pack(folder[kTrialsFile], checker.trials());
    if (!options.exportFolder.empty()) writeFolder(options.exportFolder, folder);
  };
  packTrials();
  if (options.ported) {
    const std::unique_ptr<adgen_check::Device> device = loadPorted(request, *options.ported, generated.signatures);
    checker.runCases(
        [&](const Trial& trial, Workspace workspace) { return adgen_check::run(*device, trial, workspace); });
  } else if (options.device == CheckDevice::Cpu) {
    checker.runCases([&](const Trial& trial, Workspace workspace) { return checker.runOnCpu(trial, workspace); });
  } else {
    const std::vector<Result> results = runOnGpu(folder, request.compiler);
    std::size_t next = 0;
    checker.runCases([&](const Trial&, Workspace) { return results.at(next++); });
  }
  packTrials();  // again, with any tolerances that rounding has widened
  for (const Signature& signature : generated.signatures)
    if (signature.checks.empty())
      checker.report.lines.push_back("note  " + citation(signature.location) + " " +
                                     signature.qualify(signature.launcherName) + "  has no check case");
  return std::move(checker.report);
}

}  // namespace adgen
