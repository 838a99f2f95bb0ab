// Every access to an array, with its index as a polynomial and what is known where it happens.
#pragma once

#include "analysis/phases.h"
#include "analysis/symbolic.h"
#include "tree/kernel.h"

namespace adgen {

// A block, and the statement that it belongs to; null for the function's body.
struct Nesting {
  const Stmt* owner;
  const Block* block;
  friend bool operator==(const Nesting&, const Nesting&) = default;
};

struct Access {
  enum class Kind : std::uint8_t {
    Load,
    Store,
    Update,   // a[i] += e, whose adjoint needs no value of a
    Unknown,  // a call that may change any element
  };
  Kind kind;
  const Stmt* stmt;
  Expr ref;
  std::size_t order;                   // among all accesses, as the code is written
  Polynomial index;                    // in scalars of this variable
  std::vector<Polynomial> subscripts;  // one for each dimension
  std::vector<Nesting> around;         // outermost first
  Facts facts;
  Phase phase;

  bool writes() const { return kind != Kind::Load; }
  bool isAtomic() const { return kind == Kind::Update && stmt->as<Assign>() && stmt->as<Assign>()->atomic; }
  bool isInside(const Stmt& owner) const;
  std::vector<const Stmt*> loops() const;
};
using AccessList = std::vector<const Access*>;

class Accesses {
 public:
  // The body has no jumps, and must outlive the table unchanged. Its facts may add tests to `assumptions`.
  Accesses(const Kernel& kernel, Assumptions* assumptions);
  Accesses(const Accesses&) = delete;
  Accesses& operator=(const Accesses&) = delete;

  // Of local arrays and of everything in memory or in a parameter's array.
  const VarMap<AccessList>& byArray() const { return byArray_; }
  const AccessList& of(const Var& array) const;
  const LoopFacts& factsOf(const Stmt& loop) const { return loops_.at(&loop); }
  // What is known where a loop or a branch starts, or where a local float is assigned.
  const Facts& factsAt(const Stmt& stmt) const { return facts_.at(&stmt); }
  // Of an integer or a condition in the body, unless that very node stands in two places with different values.
  std::optional<Polynomial> valueOf(const Expr& node) const;
  // Whether the kernel looks at this component of threadIdx or blockIdx.
  bool usesPosition(AtomId position) const { return positions_.contains(position); }
  // Whether a thread may learn its place in another way: from a register, or from its warp.
  bool seesLane() const { return seesLane_; }
  bool isBox() const { return isBox_; }  // then its coordinates are the components of threadIdx
  Atoms& atoms() const { return atoms_; }
  const Phases& phases() const { return phases_; }

 private:
  class Collector;
  bool isBox_, seesLane_ = false;
  Phases phases_;
  mutable Atoms atoms_;  // questions add atoms, but change no answer
  std::deque<Access> all_;
  VarMap<AccessList> byArray_;
  std::map<const Stmt*, LoopFacts> loops_;
  std::map<const Stmt*, Facts> facts_;
  std::map<Expr, std::optional<Polynomial>> values_;
  std::set<AtomId> positions_;
};

AccessList only(AccessList accesses, llvm::function_ref<bool(const Access&)> keep);

}  // namespace adgen
