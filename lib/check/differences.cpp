// A kink within a step moves a central difference by half the second difference, f(x + h) - 2 f(x) + f(x - h). So a
// small second difference proves the first sound, whatever branches were taken. A large one is tried again at half the
// step: curvature then falls to a quarter, and a kink or a jump does not.
#include "check/differences.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <bit>
#include <map>

#include "support/scope_exit.h"

namespace adgen::checking {
namespace {

using executor::HalfFormat;
using executor::WideHalves;

constexpr double kRelativeNudge = 0x1p-32;
constexpr double kSlightBend = 1e-4;   // of a second difference, relative to the first
constexpr double kNoise = 1e-13;       // of a double result, relative to its magnitude
constexpr double kOtherBranch = 1e-2;  // float and double results this far apart did not come the same way

HalfFormat formatOf(Real real) { return real.isBFloat ? HalfFormat::BFloat : HalfFormat::Half; }

double errorOf(adgen_check::ShortFormat format) { return std::ldexp(0.5, -format.fractionBits); }

// As the bits of an integer from 1 to 2^23 - 1 do.
bool looksSubnormal(Real real, const unsigned char* bytes) {
  return real.isFloat() && std::fpclassify(real.load<float>(bytes)) == FP_SUBNORMAL;
}

std::vector<Real> findStepped(const Active& active, const Trial& forward) {
  std::vector<Real> stepped = active.reals;
  if (active.argument->isArray())
    std::erase_if(stepped, [&](Real real) {
      return std::ranges::binary_search(forward.buffers[active.position].hiddenIntegers, real.offset);
    });
  return stepped;
}

std::vector<Active> findActives(const CasePlan& plan, const Trial& forward) {
  std::vector<Active> actives;
  for (const auto [position, array] : llvm::enumerate(plan.arrays)) {
    const adgen_check::Buffer& buffer = forward.buffers[position];
    if (!array.first().adjointName.empty() && !array.isNull)
      actives.push_back(
          {&array.first(), position, 0, realsOf(array.element(), buffer.bytes.size() / buffer.elementBytes)});
  }
  for (const auto [position, parameter] : llvm::enumerate(plan.signature->parameters))
    for (const Argument& argument : parameter.arguments)
      if (!argument.isArray() && !argument.adjointName.empty())
        actives.push_back({&argument, position, offsetIn(parameter, argument), realsOf(argument.type)});
  std::size_t outputs = 0;
  for (Active& active : actives) {
    if (active.isInput()) active.stepped = findStepped(active, forward);
    if (active.isOutput()) active.firstOutput = std::exchange(outputs, outputs + active.reals.size());
  }
  return actives;
}

// Until the result goes out of scope.
auto useHalves(executor::Machine& machine, WideHalves::Mode mode) {
  machine.wideHalves.begin(mode);
  return ScopeExit([&machine] { machine.wideHalves.begin(WideHalves::Mode::Round); });
}

// An output that stays infinite has not moved.
double minus(double a, double b) { return a == b ? 0 : a - b; }

struct Curve {
  Curve(double below, double centre, double above)
      : change(minus(above, below) / 2), bend(minus(above, centre) - minus(centre, below)) {}

  double change, bend;
};

}  // namespace

double typicalOf(std::vector<double> values) {
  std::erase_if(values, [](double value) { return value == 0 || !std::isfinite(value); });
  if (values.empty()) return 0;
  for (double& value : values) value = std::fabs(value);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

Differences::Differences(Cpu& cpu, const CasePlan& plan, const Trial& forward, Random& random)
    : cpu_(cpu),
      plan_(plan),
      random_(random),
      inputs_(forward),
      placement_(cpu, inputs_),
      actives_(findActives(plan, forward)) {
  for (const auto [position, array] : llvm::enumerate(plan.arrays)) declareHalves(array, position);
  const std::vector<double> inFloat = runAsWritten();
  const WideHalves& halves = cpu.machine().wideHalves;
  if (halves.hasRoundedTo(HalfFormat::Half)) shortError_ = errorOf(adgen_check::kHalf);
  if (halves.hasRoundedTo(HalfFormat::BFloat)) shortError_ = errorOf(adgen_check::kBFloat);

  std::vector<Assignment> everything;  // but 16-bit inputs: there are too few handles for them all at once
  for (const Active& active : actives_) {
    for (const Real real : active.reals)
      if (real.isShort()) shortError_ = std::max(shortError_, errorOf(real.shortFormat()));
    for (const Origin& origin : origins_.emplace_back(findOrigins(active)))
      if (!origin.real.isShort()) everything.push_back({&active, origin.real, origin.value});
  }
  compare(inFloat, runWith(everything));
}

std::vector<double> Differences::runAsWritten() {
  executor::Machine& machine = cpu_.machine();
  machine.settings = {};
  machine.wideFloats.clear();
  const auto recording = useHalves(machine, WideHalves::Mode::Record);
  const std::uint64_t stepsBefore = machine.steps;
  launch();
  results_ = placement_.download();
  for (const Active& active : actives_)
    if (active.isOutput()) findIntegerOutputs(active);
  std::vector<double> outputs = readOutputs();
  stepsPerRun_ = machine.steps - stepsBefore + outputs.size() + 1;
  return outputs;
}

// A small negative integer looks like a NaN, though not like the one that arithmetic makes. So does unwritten memory,
// which must still be reported: such a NaN passes only where other integers are in sight.
void Differences::findIntegerOutputs(const Active& active) {
  constexpr std::uint32_t kArithmeticNan = 0xffc00000;
  const unsigned char* bytes = results_[active.position].data();
  const bool hasIntegers =
      llvm::any_of(active.reals, [&](Real real) { return looksSubnormal(real, bytes); }) ||
      llvm::any_of(inputs_.buffers, [](const adgen_check::Buffer& buffer) { return !buffer.hiddenIntegers.empty(); });
  if (!hasIntegers) return;
  for (const auto [number, real] : llvm::enumerate(active.reals))
    if (looksSubnormal(real, bytes) || (real.isFloat() && real.load<std::uint32_t>(bytes) > kArithmeticNan))
      integerOutputs_.push_back(active.firstOutput + number);
}

executor::Object& Differences::objectOf(std::size_t buffer) {
  return *cpu_.machine().memory.find(std::bit_cast<executor::Address>(placement_.buffer(buffer))).object;
}

void Differences::declareHalves(const Array& array, std::size_t position) {
  const adgen_check::Buffer& buffer = inputs_.buffers[position];
  std::vector<std::uint32_t> offsets;
  for (const Real real : realsOf(array.element(), buffer.bytes.size() / buffer.elementBytes))
    if (real.isShort()) offsets.push_back(real.offset);
  if (!offsets.empty()) objectOf(position).halves = {std::move(offsets)};
}

Bytes& Differences::bytesOf(const Active& active) {
  return active.argument->isArray() ? inputs_.buffers[active.position].bytes : placement_.argument(active.position);
}

void Differences::write(const Active& active, Real real, double value) {
  unsigned char* bytes = bytesOf(active).data() + active.offset;
  const auto store = [&](auto bits) {
    if (!bits)
      refuse(plan_.location, "this case has too many inputs to hold in double precision", "use a smaller case");
    real.store(bytes, *bits);
  };
  if (real.isShort()) return store(cpu_.machine().wideHalves.box(value, formatOf(real)));
  if (real.isFloat()) return store(cpu_.machine().wideFloats.box(value));
  real.write(bytes, value);
}

// A value is moved off the floats, by far less than a step, so that nothing computed from it is rounded.
std::vector<Differences::Origin> Differences::findOrigins(const Active& active) {
  std::vector<double> values;
  for (const Real real : active.stepped) values.push_back(real.read(bytesOf(active).data() + active.offset));
  const double typical = typicalOf(values);
  std::vector<Origin> origins;
  for (const auto [real, value] : llvm::zip_equal(active.stepped, values)) {
    const double size = std::isfinite(value) ? std::max(std::fabs(value), typical) : 0, scale = size == 0 ? 1 : size;
    const bool fitsFloat =
        real.size <= sizeof(float) || (value != 0 && std::isfinite(value) && static_cast<float>(value) == value);
    const double nudge = fitsFloat ? kRelativeNudge * random_.between(0.5, 1) * (value == 0 ? scale : value) : 0;
    origins.push_back({real, value + nudge, scale});
  }
  return origins;
}

void Differences::launch() {
  for (const auto [number, buffer] : llvm::enumerate(inputs_.buffers))
    cpu_.upload(placement_.buffer(number), buffer.bytes);
  if (llvm::is_contained(inputs_.shape.grid, 0U)) return;
  adgen_check::Call call = placement_.prepare(adgen_check::Action::Forward);
  cpu_.call(call);
  if (call.error && plan_.signature->isHostFunction)
    refuse(plan_.location, "the function fails in this case: " + std::string(call.error),
           "use let and fill to give it arguments that it accepts");
  if (call.error)
    refuse(plan_.location, "the kernel can't be launched like this: " + std::string(call.error),
           "keep grid, block and shared within CUDA's limits and the kernel's launch bounds");
}

std::vector<double> Differences::readOutputs() {
  executor::Machine& machine = cpu_.machine();
  std::vector<double> outputs;
  outputs.reserve(magnitudes_.size());
  for (const Active& active : actives_) {
    if (!active.isOutput()) continue;
    const executor::Object& object = objectOf(active.position);
    const unsigned char* bytes = cpu_.bytesAt(placement_.buffer(active.position)).data();
    for (const Real real : active.reals)
      outputs.push_back(real.isShort()
                            ? machine.wideHalves.read(object.bytes, object.halves, real.offset, formatOf(real))
                        : real.isFloat() ? machine.wideFloats.unbox(real.load<std::uint32_t>(bytes))
                                         : real.read(bytes));
  }
  for (const std::size_t output : integerOutputs_) outputs[output] = 0;
  return outputs;
}

void Differences::compare(const std::vector<double>& inFloat, const std::vector<double>& inDouble) {
  double squares = 0, compared = 0;
  for (const Active& active : actives_) {
    if (!active.isOutput()) continue;
    const double typical = typicalOf(llvm::ArrayRef(inDouble).slice(active.firstOutput, active.reals.size()));
    for (const auto [number, real] : llvm::enumerate(active.reals)) {
      const double narrow = inFloat[active.firstOutput + number], wide = inDouble[active.firstOutput + number];
      if (std::isnan(narrow))
        refuse(
            plan_.location,
            "the kernel leaves NaN in " + adgen_check::nameAt(inputs_.buffers[active.position], real.offset, real.size),
            "use fill and let to keep its inputs where it is defined; arrays default to random(-1, 1), and memory that "
            "nothing has stored to holds NaN");
      magnitudes_.push_back(std::isfinite(wide) ? std::max(std::fabs(wide), typical) : typical);
      const double error = narrow == wide ? 0 : std::fabs(narrow - wide) / magnitudes_.back();
      // Where nothing is typical, the nudge to an input that is 0 makes all the difference.
      const bool onlyNudged = narrow == 0 && std::fabs(wide) < kRelativeStep;
      kinked_.push_back(!(error < kOtherBranch) && !onlyNudged);
      if (error == 0 || !(error < kOtherBranch)) continue;
      squares += error * error;
      ++compared;
    }
  }
  floatError_ = compared == 0 ? 0 : std::sqrt(squares / compared);
}

std::vector<double> Differences::runWith(const std::vector<Assignment>& assignments) {
  executor::Machine& machine = cpu_.machine();
  machine.settings = {.wide = true, .watch = false};
  machine.wideFloats.clear();
  const auto replaying = useHalves(machine, WideHalves::Mode::Replay);
  std::map<const Active*, Bytes> originals;
  for (const Assignment& assignment : assignments)
    originals.try_emplace(assignment.active, bytesOf(*assignment.active));
  for (const Assignment& assignment : assignments) write(*assignment.active, assignment.real, assignment.value);
  machine.wideFloats.keep();
  machine.wideHalves.keep();
  launch();
  for (const auto& [active, bytes] : originals) llvm::copy(bytes, bytesOf(*active).begin());
  return readOutputs();
}

std::vector<Bytes> Differences::resultsInOtherOrder() {
  executor::Machine& machine = cpu_.machine();
  machine.settings = {.watch = false, .backwards = true};
  launch();
  return placement_.download();
}

void Differences::nudgeAllInputs() {
  for (const auto [active, origins] : llvm::zip_equal(actives_, origins_))
    for (const Origin& origin : origins)
      if (!origin.real.isShort() && origin.real.read(bytesOf(active).data() + active.offset) != 0)
        nudged_.push_back({&active, origin.real, origin.value});
}

Difference Differences::take(std::size_t active, const std::vector<std::size_t>& members) {
  Difference difference;
  for (const std::size_t member : members) {
    const Origin& origin = origins_[active][member];
    double direction = origin.scale * random_.weight();  // which a tangent must hold
    if (const adgen_check::ShortFormat format = origin.real.shortFormat(); origin.real.isShort())
      direction = format.decode(format.encode(direction));
    difference.steps.push_back({origin.real, kRelativeStep * direction});
  }
  // The other inputs stay exactly as the adjoint will see them: a factor of 0 must give a gradient of 0.
  const auto run = [&](double share) {
    std::vector<Assignment> assignments = nudged_;
    for (const auto [member, step] : llvm::zip_equal(members, difference.steps))
      assignments.push_back({&actives_[active], step.real, origins_[active][member].value + share * step.weight});
    return runWith(assignments);
  };
  const std::vector<double> below = run(-1), centre = run(0), above = run(1);
  std::vector<double> halfBelow, halfAbove;

  for (std::size_t output = 0; output < outputs(); ++output) {
    if (below[output] == centre[output] && above[output] == centre[output]) continue;
    const Curve whole(below[output], centre[output], above[output]);
    Response& response = difference.responses.emplace_back(Response{output, whole.change, std::fabs(whole.bend) / 2});
    if (!std::isfinite(whole.bend)) kinked_[output] = true;
    const double noise = kNoise * magnitudes_[output];
    if (kinked_[output] || std::fabs(whole.bend) <= kSlightBend * std::fabs(whole.change) + noise) continue;

    if (halfBelow.empty()) std::tie(halfBelow, halfAbove) = std::tuple{run(-0.5), run(0.5)};
    const Curve half(halfBelow[output], centre[output], halfAbove[output]);
    const double unexplained = std::fabs(whole.bend - 4 * half.bend), drift = 2 * half.change - whole.change;
    kinked_[output] = !(unexplained + std::fabs(drift) <= 0.01 * std::fabs(whole.bend) + 8 * noise);
    const double nudged = 4 * kRelativeNudge / kRelativeStep * std::fabs(whole.bend);
    response = {output, whole.change + drift * 4 / 3, unexplained + std::fabs(drift) + nudged};  // extrapolated
  }
  return difference;
}

}  // namespace adgen::checking
