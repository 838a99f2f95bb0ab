// Central differences of the user's kernel, run in double precision.
#pragma once

#include "check/cpu.h"
#include "check/layout.h"
#include "check/plan.h"
#include "check/random.h"

namespace adgen::checking {

using adgen_check::Term;
using adgen_check::Trial;

// Steps are about this share of an input's size: 16 times a float's rounding, so that they also find the kinks that
// an adjoint in float could see from the other side.
constexpr double kRelativeStep = 0x1p-20;

// Floating-point data that has an adjoint: an array, with its aliases, or an active value.
struct Active {
  const Argument* argument = nullptr;
  std::size_t position = 0;  // of its buffer if it is an array, else of its parameter
  std::uint64_t offset = 0;  // of a value within its parameter
  std::vector<Real> reals;
  std::vector<Real> stepped;    // of an input: all of them but those that hide integers
  std::size_t firstOutput = 0;  // the outputs of all actives are numbered in one run

  bool isInput() const { return argument->isInput(); }
  bool isOutput() const { return argument->isOutput(); }
};

// How one output answers a step.
struct Response {
  std::size_t output = 0;
  double change = 0;
  double doubt = 0;  // a bound on how far curvature, a slight kink or rounding has moved `change`
};

// A step in some of an input's members, and the outputs that it moves.
struct Difference {
  std::vector<Term> steps;
  std::vector<Response> responses;
};

class Differences {
 public:
  // Runs the kernel as it is written and then promoted. Throws executor::Fault if it does wrong, and Refusal if it
  // can't be launched or an output is not a number.
  Differences(Cpu& cpu, const CasePlan& plan, const Trial& forward, Random& random);

  const std::vector<Active>& actives() const { return actives_; }
  // The buffers after the kernel, as it is written, has run.
  const std::vector<Bytes>& results() const { return results_; }
  // The same with its threads run from the last to the first.
  std::vector<Bytes> resultsInOtherOrder();
  // The relative error that rounding to float leaves in the outputs.
  double floatError() const { return floatError_; }
  // The relative error of one rounding to the coarsest 16-bit format that the kernel or an adjoint has; 0 if none.
  double shortError() const { return shortError_; }
  std::uint64_t stepsPerRun() const { return stepsPerRun_; }

  std::size_t outputs() const { return magnitudes_.size(); }
  // The size of an output, or of its array's typical element if that is more.
  double magnitude(std::size_t output) const { return magnitudes_[output]; }
  // Whether the output has been seen to jump or bend, so that no difference of it can be trusted.
  bool isKinked(std::size_t output) const { return kinked_[output]; }

  // From now on the inputs that aren't stepped are off the floats too. Otherwise `z * (x / z)` may come out as exactly
  // the float x in one run and not in the next, so that what follows is rounded only sometimes, which looks like a
  // kink.
  void nudgeAllInputs();
  // Steps each of `members`, positions in the active's `stepped`, by a random amount.
  Difference take(std::size_t active, const std::vector<std::size_t>& members);

 private:
  // Where the steps of one member of an input start, and what they are in proportion to.
  struct Origin {
    Real real;
    double value = 0, scale = 0;
  };
  struct Assignment {
    const Active* active = nullptr;
    Real real;
    double value = 0;
  };

  executor::Object& objectOf(std::size_t buffer);
  void declareHalves(const Array& array, std::size_t position);
  Bytes& bytesOf(const Active& active);
  void write(const Active& active, Real real, double value);
  std::vector<Origin> findOrigins(const Active& active);
  void launch();
  std::vector<double> readOutputs();
  std::vector<double> runAsWritten();
  void findIntegerOutputs(const Active& active);
  // The outputs of the promoted kernel, with some inputs changed for this run.
  std::vector<double> runWith(const std::vector<Assignment>& assignments);
  void compare(const std::vector<double>& inFloat, const std::vector<double>& inDouble);

  Cpu& cpu_;
  const CasePlan& plan_;
  Random& random_;
  Trial inputs_;
  adgen_check::Placement placement_;
  std::vector<Active> actives_;
  std::vector<std::vector<Origin>> origins_;  // for each active
  std::vector<Assignment> nudged_;
  std::vector<Bytes> results_;
  std::vector<double> magnitudes_;  // for each output
  std::vector<bool> kinked_;
  std::vector<std::size_t> integerOutputs_;  // they read as 0
  double floatError_ = 0, shortError_ = 0;
  std::uint64_t stepsPerRun_ = 0;
};

// The middle one of the values that aren't 0; 0 if there are none.
double typicalOf(std::vector<double> values);

}  // namespace adgen::checking
