#include "check/inputs.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

#include "check/adgen_setup.h"
#include "check/harness.h"
#include "check/layout.h"

namespace adgen::checking {
namespace {

using adgen_check::Buffer;
using adgen_check::Size;
using adgen_check::Trial;

// A case is run hundreds of times on one processor core.
constexpr double kMaxArrayBytes = 8 << 20, kMaxThreads = 1 << 22;

class Collector final : public adgen_check::Setup {
 public:
  Collector(const CasePlan& plan, Trial& trial, Random& random) : plan_(plan), trial_(trial), random_(random) {
    for (const Clause& clause : plan.clauses)
      members_.push_back(clause.type ? realsOf(innermostElement(clause.type)) : std::vector<Real>());
  }

  // Exceptions can't pass through the compiled clauses, so the first mistake waits here.
  std::optional<Diagnostic> mistake;

  void setNumber(int number, double value) override {
    const Clause& clause = plan_.clauses[number];
    if (!isCount(number, value, std::numeric_limits<int>::max())) return;
    if (clause.kind == Clause::Kind::SharedBytes)
      trial_.shape.sharedBytes = static_cast<Size>(value);
    else
      (clause.kind == Clause::Kind::Grid ? trial_.shape.grid : trial_.shape.block)[clause.position] =
          static_cast<unsigned>(value);
  }

  void setSize(int clause, double count, Size elementBytes) override {
    Buffer& buffer = bufferOf(clause);
    buffer.elementBytes = elementBytes;
    if (!isCount(clause, count, kMaxArrayBytes / static_cast<double>(elementBytes))) return;
    const auto elements = static_cast<Size>(count);
    if (elements * elementBytes <= buffer.bytes.size()) return;  // an alias is longer
    buffer.bytes.resize(elements * elementBytes);
    for (const Real real : realsOf(plan_.clauses[clause].type, elements))
      real.write(buffer.bytes.data(), random(-1, 1));
  }

  void setParameter(int parameter, const void* value, Size bytes) override {
    const auto* first = static_cast<const unsigned char*>(value);
    trial_.arguments[parameter].bytes.assign(first, first + bytes);
  }

  long long count(int clause) override {
    return static_cast<long long>(bufferOf(clause).bytes.size() / bufferOf(clause).elementBytes);
  }
  void* elements(int clause) override { return bufferOf(clause).bytes.data(); }
  double random(double low, double high) override { return random_.between(low, high); }

  int members(int clause) override {
    if (members_[clause].empty())
      note(clause, "a number sets a struct's floating-point members, and this one has none",
           "name a member, or give a whole value");
    return static_cast<int>(members_[clause].size());
  }

  void setMember(int clause, int member, void* whole, double value) override {
    members_[clause][member].write(static_cast<unsigned char*>(whole), value);
  }

  float hideInteger(int clause, long long element, unsigned bits) override {
    hidden_.push_back({clause, static_cast<Size>(element), bits});
    return std::bit_cast<float>(bits);
  }

  // Once all is filled, the bits tell which member of its element each hidden integer went to.
  void listHiddenIntegers() {
    for (const auto [clause, element, bits] : hidden_) {
      Buffer& buffer = bufferOf(clause);
      const TypePtr type = plan_.arrays[plan_.clauses[clause].position].element();
      for (const Real real : realsOf(type, 1, element * buffer.elementBytes))
        if (real.isFloat() && real.load<unsigned>(buffer.bytes.data()) == bits)
          buffer.hiddenIntegers.push_back(real.offset);
    }
    for (Buffer& buffer : trial_.buffers) llvm::sort(buffer.hiddenIntegers);
  }

 private:
  struct HiddenInteger {
    int clause = 0;
    Size element = 0;
    unsigned bits = 0;
  };

  Buffer& bufferOf(int clause) { return trial_.buffers[plan_.clauses[clause].position]; }

  void note(int clause, std::string message, std::string remedy) {
    if (!mistake) mistake = {plan_.clauses[clause].value.location, std::move(message), std::move(remedy)};
  }

  bool isCount(int clause, double value, double limit) {
    if (value >= 0 && value <= limit) return true;
    note(clause, "this comes to " + adgen_check::figure(value, 3) + " in the case at " + citation(plan_.location),
         "a check needs a number from 0 to " + std::to_string(static_cast<Size>(limit)) + " here");
    return false;
  }

  const CasePlan& plan_;
  Trial& trial_;
  Random& random_;
  std::vector<std::vector<Real>> members_;  // for each clause
  std::vector<HiddenInteger> hidden_;
};

Trial emptyTrial(const CasePlan& plan) {
  Trial trial{.title = plan.title(),
              .signature = plan.signatureNumber,
              .shape = {{1, 1, 1}, {1, 1, 1}, 0},
              .isManaged = plan.signature->isHostFunction,
              .isReproducible = plan.signature->isReproducible};
  for (const Array& array : plan.arrays) trial.buffers.push_back({.name = array.first().name});
  for (const Parameter& parameter : plan.signature->parameters) {
    adgen_check::Value& value = trial.arguments.emplace_back(adgen_check::Value{Bytes(sizeof(void*))});
    for (const Argument& argument : parameter.arguments) {
      if (!argument.isArray() || plan.arrays[plan.arrayOf(argument)].isNull) continue;
      value.pointers.push_back({static_cast<std::uint32_t>(offsetIn(parameter, argument)),
                                static_cast<std::uint32_t>(plan.arrayOf(argument))});
    }
  }
  return trial;
}

// Clauses read and set a device variable through the host's stand-in for it, so that gets its declared value.
std::vector<std::span<unsigned char>> resetStandIns(Cpu& cpu, const CasePlan& plan) {
  std::vector<std::span<unsigned char>> standIns(plan.signature->deviceVariables.size());
  for (const auto [number, standIn] : llvm::enumerate(standIns)) {
    adgen_check::Call call{.action = adgen_check::Action::FindVariable,
                           .signature = plan.signatureNumber,
                           .variable = static_cast<int>(number)};
    cpu.call(call);
    const std::optional<std::size_t> variable = cpu.executor().program().variableAt(call.standIn);
    if (!variable) continue;
    const std::span<const std::byte> declared = cpu.executor().program().firstValue(*variable);
    standIn = {static_cast<unsigned char*>(const_cast<void*>(call.standIn)), declared.size()};
    llvm::copy(declared, std::as_writable_bytes(standIn).begin());
  }
  return standIns;
}

void requireSmallLaunch(const CasePlan& plan, const adgen_check::Shape& shape) {
  double threads = 1;
  for (int axis = 0; axis < 3; ++axis) threads *= static_cast<double>(shape.grid[axis]) * shape.block[axis];
  if (threads > kMaxThreads)
    refuse(plan.location, "this case launches " + adgen_check::figure(threads, 3) + " threads, too many to check",
           "use a smaller grid: a few blocks find as many mistakes");
}

}  // namespace

Trial drawInputs(Cpu& cpu, const CasePlan& plan, std::size_t planNumber, Random& random) {
  cpu.machine().settings = {};
  Trial trial = emptyTrial(plan);
  const std::vector<std::span<unsigned char>> standIns = resetStandIns(cpu, plan);
  Collector collector(plan, trial, random);
  const auto evaluate = reinterpret_cast<void (*)(adgen_check::Setup&)>(
      cpu.executor().program().addressOfSymbol(caseFunction(planNumber)));
  if (const std::optional<Diagnostic> crash = cpu.executor().run([&] { evaluate(collector); }))
    refuse(collector.current < 0 ? plan.location : plan.clauses[collector.current].value.location,
           "this can't be evaluated: " + crash->message, "look for an integer division by zero, or a bad index");
  if (collector.mistake) throw Refusal(*collector.mistake);
  requireSmallLaunch(plan, trial.shape);
  collector.listHiddenIntegers();

  for (const auto [number, standIn] : llvm::enumerate(standIns)) {
    const DeviceVariable& variable = plan.signature->deviceVariables[number];
    if (standIn.empty()) continue;
    const Bytes declared(standIn.begin(), standIn.end());
    const auto array = llvm::find_if(plan.arrays, [&](const Array& own) {
      return own.first().isVariable && llvm::StringRef(own.first().name).ltrim(':') == variable.name;
    });
    if (array == plan.arrays.end()) {
      trial.buffers.push_back({variable.name, declared, std::max<Size>(innermostElement(variable.type)->bytes, 1),
                               static_cast<int>(number)});
      continue;
    }
    // One with a role is filled like an array, unless the source gives it values and the case doesn't.
    const auto position = array - plan.arrays.begin();
    const bool isFilled = llvm::any_of(plan.clauses, [&](const Clause& clause) {
      return clause.kind == Clause::Kind::FillArray && clause.position == position;
    });
    if (!isFilled && llvm::any_of(declared, std::identity())) trial.buffers[position].bytes = declared;
    trial.buffers[position].variable = static_cast<int>(number);
  }
  return trial;
}

}  // namespace adgen::checking
