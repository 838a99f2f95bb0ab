#include "check/reference.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

#include <llvm/ADT/Sequence.h>
#include "check/derivatives.h"
#include "check/inputs.h"
#include "check/probes.h"
#include "check/tangent_trials.h"

namespace adgen::checking {
namespace {

using adgen_check::Buffer;
using adgen_check::Duty;

constexpr int kMaxDraws = 4;
constexpr double kFewKinks = 0.01, kTooManyKinks = 0.5;  // as shares of the outputs

void poison(Bytes& bytes, const std::vector<Real>& reals) {
  for (const Real real : reals) std::fill_n(&bytes[real.offset], real.size, adgen_check::kPoison);
}

// Adds the adjoints to a forward launch.
class TrialBuilder {
 public:
  TrialBuilder(const CasePlan& plan, const Trial& forward, const Differences& differences, std::vector<double> seeds,
               Random& random)
      : plan_(plan),
        forward_(forward),
        differences_(differences),
        seeds_(std::move(seeds)),
        random_(random),
        trial_(forward) {}

  Trial build(const std::vector<std::vector<Difference>>& taken, bool withOptional) {
    const auto isLeftOut = [&](const Active& active) { return !withOptional && isOptional(active, plan_); };
    if (!withOptional) trial_.title += " without optional adjoints";
    for (const Active& active : differences_.actives())
      if (isLeftOut(active) && active.isOutput())
        std::fill_n(seeds_.begin() + active.firstOutput, active.reals.size(), 0);
    for (const auto [position, array] : llvm::enumerate(plan_.arrays)) preparePrimal(array, position);
    for (const auto [active, differences] : llvm::zip_equal(differences_.actives(), taken))
      if (!isLeftOut(active)) addAdjoint(active, differences);
    return withDerivatives(std::move(trial_), plan_, Mode::Reverse, std::move(adjoints_));
  }

 private:
  void preparePrimal(const Array& array, std::size_t position) {
    Buffer& buffer = trial_.buffers[position];
    const Argument& argument = array.first();
    if (argument.role == Role::Scratch) buffer.duty = Duty::None;
    if (argument.saved)
      buffer.bytes = differences_.results()[position];
    else if (argument.role == Role::Out)
      poison(buffer.bytes, realsOf(array.element(), buffer.bytes.size() / buffer.elementBytes));
  }

  void addAdjoint(const Active& active, const std::vector<Difference>& taken) {
    const Argument& argument = *active.argument;
    Buffer adjoint = derivativeBuffer(active, forward_);
    if (active.isInput()) {
      if (argument.isArray()) adjoint.hiddenIntegers = forward_.buffers[active.position].hiddenIntegers;
      adjoint.probes = makeProbes(differences_, taken, seeds_);
      adjoint.duty = active.isOutput() || argument.overwrite ? Duty::HoldGradient : Duty::AddGradient;
    }
    if (active.isOutput())
      for (const auto [number, real] : llvm::enumerate(active.reals))
        real.write(adjoint.bytes.data(), seeds_[active.firstOutput + number]);
    else if (argument.overwrite)
      poison(adjoint.bytes, active.reals);
    else
      drawStartingValues(adjoint);
    adjoints_.emplace_back(&argument, std::move(adjoint));
  }

  // As large as the gradient: `=` in place of `+=` then shows, and the sum rounds no worse than the gradient does.
  void drawStartingValues(Buffer& adjoint) {
    for (Probe& probe : adjoint.probes) {
      const double share = probe.scale / std::sqrt(static_cast<double>(probe.terms.size()));
      for (const Term& term : probe.terms)
        term.real.write(adjoint.bytes.data(), random_.weight() * share / term.weight);
      const Real real = probe.terms.front().real;
      probe.tolerance += probe.scale * (real.isShort() ? differences_.shortError() : real.isFloat() ? 1e-6 : 1e-14);
    }
  }

  const CasePlan& plan_;
  const Trial& forward_;
  const Differences& differences_;
  std::vector<double> seeds_;
  Random& random_;
  Trial trial_;
  std::vector<std::pair<const Argument*, Buffer>> adjoints_;
};

}  // namespace

Reference Reference::draw(Cpu& cpu, const CasePlan& plan, std::size_t planNumber) {
  Reference best(cpu, plan, planNumber, 0);
  for (int draw = 1; draw < kMaxDraws && best.kinkedShare_ > kFewKinks; ++draw)
    if (Reference next(cpu, plan, planNumber, draw); next.kinkedShare_ < best.kinkedShare_) best = std::move(next);
  if (best.kinkedShare_ > kTooManyKinks)
    refuse(plan.location, "most outputs of this case sit on a kink or a jump, where finite differences prove nothing",
           "use fill and let to move the inputs away from ties and thresholds");
  return best;
}

Reference::Reference(Cpu& cpu, const CasePlan& plan, std::size_t planNumber, std::uint64_t seed)
    : cpu_(&cpu), plan_(&plan) {
  Random random(seed);
  forward_ = drawInputs(cpu, plan, planNumber, random);
  Differences differences(cpu, plan, forward_, random);
  if (seed >= kMaxDraws / 2) differences.nudgeAllInputs();  // slower, so only once plain draws have met kinks
  std::vector<std::vector<Difference>> taken;
  const bool isTangent = plan.signature->mode == Mode::Forward;
  for (const auto [number, active] : llvm::enumerate(differences.actives())) {
    const auto all = llvm::to_vector(llvm::seq(active.stepped.size()));
    taken.push_back(all.empty() ? std::vector<Difference>()
                    : isTangent ? std::vector{differences.take(number, {all.begin(), all.end()})}
                                : takeDifferences(differences, number, random));
  }
  countKinks(differences, taken);
  for (const Active& active : differences.actives())
    if (active.isOutput())
      for (const Real real : active.reals)
        seeds_.push_back(differences.isKinked(seeds_.size()) ? 0 : drawSeed(real, random));

  if (isTangent) {
    trials_ = tangentTrials(plan, forward_, differences, taken);
    if (plan.partner) agreement_.emplace(plan, forward_, differences, taken, seeds_);
    return;
  }
  trials_.push_back(TrialBuilder(plan, forward_, differences, seeds_, random).build(taken, /*withOptional=*/true));
  if (llvm::any_of(plan.signature->arguments(), std::mem_fn(&Argument::optional)))
    trials_.push_back(TrialBuilder(plan, forward_, differences, seeds_, random).build(taken, /*withOptional=*/false));
}

void Reference::countKinks(const Differences& differences, const std::vector<std::vector<Difference>>& taken) {
  std::vector<bool> moves(differences.outputs());
  for (const std::vector<Difference>& ofOneInput : taken)
    for (const Difference& difference : ofOneInput)
      for (const Response& response : difference.responses) moves[response.output] = true;
  double counted = 0;
  for (std::size_t output = 0; output < moves.size(); ++output) {
    kinkedOutputs_ += differences.isKinked(output);
    counted += moves[output] || differences.isKinked(output);
  }
  kinkedShare_ = kinkedOutputs_ == 0 ? 0 : static_cast<double>(kinkedOutputs_) / counted;
}

std::vector<Probe> Reference::singleOut(const Buffer& adjoint, const Probe& probe) const {
  constexpr std::size_t kMaxElements = 256;
  Random random(0);
  Differences differences(*cpu_, *plan_, forward_, random);
  const std::vector<Active>& actives = differences.actives();
  const auto active = llvm::find_if(actives, [&](const Active& a) { return a.argument->adjointName == adjoint.name; });
  std::vector<Difference> taken;
  for (const Term& term : llvm::ArrayRef(probe.terms).take_front(kMaxElements)) {
    const auto real = std::ranges::lower_bound(active->stepped, term.real.offset, {}, &Real::offset);
    taken.push_back(
        differences.take(active - actives.begin(), {static_cast<std::size_t>(real - active->stepped.begin())}));
  }
  return makeProbes(differences, taken, seeds_);
}

}  // namespace adgen::checking
