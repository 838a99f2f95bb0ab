// What is known about each atom, and the ranges of polynomials that follow from it.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <deque>
#include <string>

#include "analysis/polynomial.h"
#include "tree/kernel.h"

namespace adgen {

// Each of these is at least zero.
using Facts = std::vector<Polynomial>;
// Those of `facts` that are not among `known`.
Facts without(Facts facts, const Facts& known);

// Inclusive, and in terms that the launcher can evaluate.
struct Range {
  std::optional<Polynomial> low, high;

  std::optional<Polynomial> count() const { return low && high ? std::optional(*high - *low + 1) : std::nullopt; }
};

struct Atom {
  bool isUniform = false;     // the same in every thread
  bool isCommon = false;      // the same in the threads of a block, while they are in one phase
  unsigned depth = 0;         // the number of loops around the code in which it changes
  bool isTrip = false;        // it counts a loop's trips
  bool followsTrips = false;  // it is computed from trips and constants alone
  bool isPositive = false;    // a dimension of the launch
  bool isUnsigned = false;    // and too narrow to pass for a negative offset
  Expr host;                  // its value in the launcher, if it has one there
  Range range;
  std::vector<Polynomial> atMost;    // the operands of a minimum
  Polynomial step;                   // of a loop's trip number: what its counter moves by, which can't be zero
  Facts whenTrue, whenFalse;         // of a condition
  bool saysMore = false;             // than those facts, which then don't imply it
  Expr node;                         // an operation or a read that gives it
  std::vector<Polynomial> operands;  // of that node; with none, the values that the arms of a branch leave
  Polynomial chooser;                // that branch's condition
};

// One independently varying part of an index, which adds stride * form to it. A guard such as `row < rows` bounds a
// sum of atoms as a whole, and makes it one digit with those as its parts.
struct Digit {
  Polynomial form, stride;
  Range range;
  std::set<AtomId> atoms;
  std::vector<Digit> parts;       // their strides are within `form`
  bool partsAreDistinct = false;  // known of blockIdx * blockDim + threadIdx
};

struct Decomposition {
  Polynomial base;  // what doesn't vary
  std::vector<Digit> digits;
};

using AtomTest = llvm::function_ref<bool(AtomId)>;

struct LinearForm {
  Polynomial base;
  std::map<AtomId, Polynomial> coefficients;
};
// Nothing unless `value` is linear in the atoms that vary.
std::optional<LinearForm> linearIn(const Polynomial& value, AtomTest varies);

class Atoms {
 public:
  // With `assumptions`, tests of the launch may be added there.
  explicit Atoms(Assumptions* assumptions);

  const Atom& operator[](AtomId id) const { return atoms_[id]; }
  static AtomId idOf(Builtin which, unsigned axis) { return static_cast<unsigned>(which) * kAxes + axis; }
  static bool isThreadPosition(AtomId id) { return id < idOf(Builtin::BlockDim, 0); }
  static Polynomial valueOf(AtomId id) { return Polynomial::term({id}); }

  AtomId add(Atom atom);
  void bound(AtomId id, Range range) { atoms_[id].range = std::move(range); }
  // The same operation on the same operands gives the same atom. `describe` completes a new one.
  AtomId intern(const std::string& operation, const std::vector<Polynomial>& operands,
                llvm::function_ref<void(Atom&)> describe);

  bool isUniform(const Polynomial& value) const;
  bool followsTrips(const Polynomial& value) const;
  bool isOnHost(const Polynomial& value) const;
  unsigned depthOf(const Polynomial& value) const;
  // 1 or -1 if that is the sign in every launch, else 0.
  int signOf(const Polynomial& value) const;
  bool isNeverNegative(const Polynomial& value) const;
  // Has the launcher test that the value isn't negative. False if it can't.
  bool assumeNotNegative(const Polynomial& value);
  // Has the launcher test that `smaller <= larger`, or that `a == b`, unless that is plain. False if it can't hold or
  // can't be tested.
  bool requireAtMost(const Polynomial& smaller, const Polynomial& larger) {
    return require(Op::LessEqual, smaller, larger);
  }
  bool requireEqual(const Polynomial& a, const Polynomial& b) { return require(Op::Equal, a, b); }
  Expr hostExpr(const Polynomial& value) const;
  // A value that the launcher computes with one of its support functions.
  Polynomial hostCall(const std::string& function, const std::vector<Polynomial>& operands);
  Polynomial least(const Polynomial& a, const Polynomial& b);
  Polynomial greatest(const Polynomial& a, const Polynomial& b);
  Range unite(const Range& a, const Range& b);
  Range scale(const Range& range, const Polynomial& factor);

  // Nothing unless `value` is linear in the atoms that vary. Those in `always` get a digit even if their stride is 0.
  std::optional<Decomposition> decompose(const Polynomial& value, Facts facts, AtomTest varies,
                                         const std::set<AtomId>& always = {});
  Range rangeOf(const Polynomial& value, const Facts& facts);

 private:
  bool require(Op comparison, const Polynomial& a, const Polynomial& b);
  Digit* group(std::vector<Digit>& digits, const std::map<AtomId, Polynomial>& coefficients);
  void applyFact(std::vector<Digit>& digits, const Polynomial& fact, AtomTest varies);
  Range rangeOfSum(const std::vector<Digit>& digits);

  Assumptions* assumptions_;
  std::deque<Atom> atoms_;
  std::map<std::pair<std::string, std::vector<Polynomial>>, AtomId> interned_;
};

Range operator+(const Range& a, const Range& b);

}  // namespace adgen
