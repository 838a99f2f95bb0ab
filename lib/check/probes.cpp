#include "check/probes.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

namespace adgen::checking {
namespace {

constexpr std::uint64_t kStepBudget = 20'000'000;  // for a case: about half a second
constexpr std::uint64_t kMinGroups = 8, kMaxGroups = 512;

constexpr double kDoubleTolerance = 1e-7, kFloatTolerance = 1e-4;
// A kernel whose own results suffer from float rounding is allowed this many times as much in its gradient, up to a
// limit that still rejects an error of 1%.
constexpr double kErrorGrowth = 50, kMaxTolerance = 3e-3;
constexpr double kDoubleRounding = 1e-14, kFloatRounding = 5e-7;
// An adjoint may round an intermediate value to its 16-bit neighbour, and round an updated seed more than once. This
// many roundings are too few to excuse a long sum in 16 bits.
constexpr double kShortRoundings = 3;

// What storing the gradient's 16-bit members costs, if they are too small to be normal numbers.
double underflowError(const std::vector<Term>& steps) {
  double error = 0;
  for (const Term& step : steps)
    if (step.real.isShort()) error = std::hypot(error, step.weight * step.real.shortFormat().decode(1));
  return error;
}

// Sums over the outputs that a step moves. Errors are as likely to cancel as to add, so all but the first add squares.
struct Sums {
  double expected = 0, size = 0, doubt = 0, magnitude = 0;
};

Sums sum(const Differences& differences, const Difference& difference, const std::vector<double>& seeds) {
  Sums sums;
  for (const Response& response : difference.responses) {
    const double seed = seeds[response.output];
    if (seed == 0) continue;
    sums.expected += seed * response.change;
    sums.size = std::hypot(sums.size, seed * response.change);
    sums.doubt = std::hypot(sums.doubt, seed * response.doubt);
    sums.magnitude = std::hypot(sums.magnitude, seed * differences.magnitude(response.output));
  }
  return sums;
}

}  // namespace

std::vector<Difference> takeDifferences(Differences& differences, std::size_t active, Random& random) {
  const std::size_t members = differences.actives()[active].stepped.size();
  const std::uint64_t affordable = kStepBudget / (3 * differences.stepsPerRun() *
                                                  llvm::count_if(differences.actives(), std::mem_fn(&Active::isInput)));
  std::vector<std::vector<std::size_t>> groups(std::min(members, std::clamp(affordable, kMinGroups, kMaxGroups)));
  std::vector<std::size_t> order(members);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = members; left > 0; --left) {
    std::swap(order[random.below(left)], order[left - 1]);
    groups[left % groups.size()].push_back(order[left - 1]);
  }
  std::vector<Difference> taken;
  taken.reserve(groups.size());
  for (const std::vector<std::size_t>& group : groups) taken.push_back(differences.take(active, group));
  return taken;
}

std::vector<Probe> makeProbes(const Differences& differences, const std::vector<Difference>& taken,
                              const std::vector<double>& seeds) {
  std::vector<Sums> allSums;
  std::vector<double> sizes, magnitudes;
  for (const Difference& difference : taken) {
    const Sums& sums = allSums.emplace_back(sum(differences, difference, seeds));
    sizes.push_back(sums.size);
    magnitudes.push_back(sums.magnitude);
  }
  // A derivative that is small through cancellation carries the rounding of a typical one.
  const double typicalSize = typicalOf(sizes);
  // A gradient can be too small to move any output, and is then lost in the rounding of all.
  if (typicalOf(magnitudes) == 0)
    for (std::size_t output = 0; output < differences.outputs(); ++output)
      magnitudes.push_back(differences.magnitude(output));
  const double typicalMagnitude = typicalOf(magnitudes);
  const double floatTolerance = std::min(kFloatTolerance + kErrorGrowth * differences.floatError(), kMaxTolerance);

  std::vector<Probe> probes;
  for (const auto [difference, sums] : llvm::zip_equal(taken, allSums)) {
    const bool inFloat = differences.floatError() > 0 || llvm::any_of(difference.steps, [](const Term& step) {
                           return step.real.size < sizeof(double);
                         });
    const double size = std::max(sums.size, typicalSize), magnitude = std::max(sums.magnitude, typicalMagnitude);
    const double tolerance = (inFloat ? floatTolerance : kDoubleTolerance) * size + 2 * sums.doubt +
                             (kDoubleRounding + (inFloat ? kFloatRounding * kRelativeStep : 0)) * magnitude +
                             differences.shortError() * (kShortRoundings * size + std::fabs(sums.expected)) +
                             underflowError(difference.steps);
    // With no gradient to be relative to, an error is quoted as it is.
    const double scale = size > 0 ? size : std::fabs(difference.steps.front().weight);
    probes.push_back({difference.steps, sums.expected, tolerance, scale});
  }
  return probes;
}

}  // namespace adgen::checking
