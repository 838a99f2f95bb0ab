#include "check/rounding.h"

#include <llvm/ADT/STLExtras.h>

#include "check/layout.h"

namespace adgen::checking {
namespace {

using adgen_check::Buffer;
using adgen_check::Bytes;
using adgen_check::Probe;
using adgen_check::Result;
using adgen_check::Trial;

constexpr double kNudge = 1 + 0x1p-32;  // off the floats, so that nothing computed from the value is rounded
constexpr double kMargin = 4;           // another device rounds differently
constexpr double kMostRounding = 1e-2;

bool passesInDouble(Cpu& cpu, const CasePlan& plan, Trial trial) {
  executor::Machine& machine = cpu.machine();
  machine.settings = {.wide = true, .watch = false};
  machine.wideFloats.clear();
  for (const auto [array, buffer] : llvm::zip(plan.arrays, trial.buffers)) {
    if (array.first().role != Role::In && array.first().role != Role::InOut) continue;
    for (const Real real : realsOf(array.element(), buffer.bytes.size() / buffer.elementBytes)) {
      if (!real.isFloat() || std::ranges::binary_search(buffer.hiddenIntegers, real.offset)) continue;
      if (const auto box = machine.wideFloats.box(kNudge * real.read(buffer.bytes.data())))
        real.store(buffer.bytes.data(), *box);
    }
  }
  machine.wideFloats.keep();
  Result result = adgen_check::run(cpu, trial, adgen_check::Workspace::Given);
  return result.error.empty() &&
         llvm::all_of_zip(trial.buffers, result.buffers, [&](const Buffer& buffer, Bytes& after) {
           for (const Probe& probe : buffer.probes)
             for (const adgen_check::Term& term : probe.terms)
               if (term.real.isFloat())
                 term.real.write(after.data(), machine.wideFloats.unbox(term.real.load<std::uint32_t>(after.data())));
           return adgen_check::judgeProbes(buffer, buffer.probes, after).failure.empty();
         });
}

}  // namespace

void allowForRounding(Cpu& cpu, const CasePlan& plan, Trial& trial, const Result& result) {
  if (!result.error.empty() || !passesInDouble(cpu, plan, trial)) return;
  for (const auto [buffer, after] : llvm::zip_equal(trial.buffers, result.buffers)) {
    double worst = 0;
    for (const Probe& probe : buffer.probes)
      if (std::isfinite(probe.tolerance))
        worst = std::max(worst, std::fabs(adgen_check::measure(buffer, probe, after) - probe.expected) / probe.scale);
    for (Probe& probe : buffer.probes)
      probe.tolerance = std::max(probe.tolerance, std::min(kMargin * worst, kMostRounding) * probe.scale);
  }
}

}  // namespace adgen::checking
