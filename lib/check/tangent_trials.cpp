#include "check/tangent_trials.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>
#include <cstring>

#include "check/derivatives.h"
#include "check/probes.h"

namespace adgen::checking {
namespace {

using adgen_check::Buffer;
using adgen_check::Duty;

// The tangent computes the results with other roundings, since the compiler fuses other products.
void expectResults(Buffer& buffer, const Array& array, const Bytes& results, const Differences& differences) {
  constexpr double kFloatTolerance = 1e-4, kDoubleTolerance = 1e-10, kErrorGrowth = 50;
  Type element = *array.element();
  if (element.isHandle() && !element.fields.empty()) element.kind = TypeKind::Struct;  // a generator keeps a float
  const std::vector<Real> reals = realsOf(std::make_shared<const Type>(element), results.size() / buffer.elementBytes);
  std::vector<double> values;
  for (const Real real : reals) values.push_back(real.read(results.data()));
  const double typical = typicalOf(values);
  for (const auto [real, value] : llvm::zip_equal(reals, values)) {
    const double scale = std::max(std::fabs(value), typical == 0 ? 1 : typical);
    const double share = (real.size == sizeof(double) ? kDoubleTolerance : kFloatTolerance) +
                         kErrorGrowth * differences.floatError() + 4 * differences.shortError();
    buffer.probes.push_back({{{real, 1}}, value, std::isfinite(value) ? share * scale : HUGE_VAL, scale});
  }
  buffer.duty = Duty::HoldResults;
  buffer.results = results;
}

Trial expectingResults(Trial trial, const CasePlan& plan, Differences& differences) {
  const std::vector<Bytes> reordered = differences.resultsInOtherOrder();
  for (const auto [position, array] : llvm::enumerate(plan.arrays)) {
    Buffer& buffer = trial.buffers[position];
    if (array.isNull || llvm::none_of(array.arguments, std::mem_fn(&Argument::written))) continue;
    expectResults(buffer, array, differences.results()[position], differences);
    for (const Active& active : differences.actives())
      if (active.argument == &array.first())
        for (const auto [number, probe] : llvm::enumerate(buffer.probes))
          if (differences.isKinked(active.firstOutput + number)) probe.tolerance = HUGE_VAL;
    const bool dependsOnOrder = !adgen_check::judge(buffer, reordered[position]).failure.empty();
    if (dependsOnOrder || array.first().role == Role::Scratch) buffer.duty = Duty::None;
  }
  return trial;
}

// A probe for each output, which is the transpose of what a gradient gets.
void expectTangent(Buffer& tangent, const Active& output, const Difference& along, const Differences& differences) {
  std::vector<Difference> ofEach;
  for (const Real real : output.reals) ofEach.push_back({{{real, kRelativeStep}}});
  for (const Response& response : along.responses)
    if (const std::size_t own = response.output - output.firstOutput;
        own < ofEach.size() && !differences.isKinked(response.output))
      ofEach[own].responses = {response};
  tangent.probes = makeProbes(differences, ofEach, std::vector<double>(differences.outputs(), 1));
  tangent.duty = Duty::HoldTangent;
  const unsigned char* results = differences.results()[output.position].data();
  for (const auto [number, real] : llvm::enumerate(output.reals))
    if (differences.isKinked(output.firstOutput + number) || !std::isfinite(real.read(results)))
      tangent.probes[number].tolerance = HUGE_VAL;
}

// Where the function is seen to store an element, it must store its tangent too, even if that is zero.
void poisonStored(Buffer& tangent, const Active& output, const Bytes& before, const Bytes& after) {
  for (const Real real : output.reals)
    if (std::memcmp(&before[real.offset], &after[real.offset], real.size) != 0)
      std::fill_n(&tangent.bytes[real.offset], real.size, adgen_check::kPoison);
}

Trial trialAlong(const Active* input, const Difference& along, const Trial& start, const CasePlan& plan,
                 const Differences& differences, bool withOptional) {
  std::vector<std::pair<const Argument*, Buffer>> tangents;
  for (const Active& active : differences.actives()) {
    if (!withOptional && &active != input && isOptional(active, plan)) continue;
    Buffer& tangent = tangents.emplace_back(active.argument, derivativeBuffer(active, start)).second;
    if (&active == input)
      for (const Term& step : along.steps) step.real.write(tangent.bytes.data(), step.weight / kRelativeStep);
    if (active.isOutput()) expectTangent(tangent, active, along, differences);
    if (!active.isInput())
      poisonStored(tangent, active, start.buffers[active.position].bytes, differences.results()[active.position]);
  }
  Trial trial = withDerivatives(start, plan, Mode::Forward, std::move(tangents));
  if (input) trial.title += " along " + input->argument->adjointName;
  if (!withOptional) trial.title += " without optional tangents";
  return trial;
}

}  // namespace

std::vector<Trial> tangentTrials(const CasePlan& plan, const Trial& forward, Differences& differences,
                                 const std::vector<std::vector<Difference>>& taken) {
  const Trial start = expectingResults(forward, plan, differences);
  const std::vector<Active>& actives = differences.actives();
  std::vector<Trial> trials;
  for (const auto [active, along] : llvm::zip_equal(actives, taken)) {
    if (along.empty()) continue;
    trials.push_back(trialAlong(&active, along.front(), start, plan, differences, /*withOptional=*/true));
    if (llvm::any_of(actives,
                     [&, own = &active](const Active& other) { return &other != own && isOptional(other, plan); }))
      trials.push_back(trialAlong(&active, along.front(), start, plan, differences, /*withOptional=*/false));
  }
  if (trials.empty()) trials.push_back(trialAlong(nullptr, {}, start, plan, differences, /*withOptional=*/true));
  return trials;
}

}  // namespace adgen::checking
