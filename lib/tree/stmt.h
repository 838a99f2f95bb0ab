// Statements and functions. They are plain values, which passes rewrite in place.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tree/expr.h"

namespace adgen {

struct Stmt;
using Block = std::vector<Stmt>;

// The source statement that a statement came from.
struct Origin {
  Location location;
  std::string text;  // on one line, and safe to put in a comment
};
using OriginPtr = std::shared_ptr<const Origin>;

// An array is initialised with a scalar zero or another array. No `value`: it is assigned before it is read.
struct Declare {
  Var var;
  Expr value;
};

struct Assign {
  Expr target;  // a Ref
  Expr value;
  // The source's atomic, with its result unused: `value` combines the target with something by +, &, |, ^, min or max.
  bool atomic = false;
};

// Adds to an adjoint in memory. The planner decides how.
struct Accumulate {
  Expr target;
  Expr value;
  const Stmt* source = nullptr;  // the forward statement that read the element
};

// Declares `var` with the adjoint of an element that the kernel stored, so that it is counted once. The planner
// decides how.
struct Consume {
  Var var;
  Expr adjoint;
  const Stmt* source = nullptr;
};

// A call made for its effect. It reads its operands and may change any part of `updates`; with no updates, it always
// stays.
struct Invoke {
  Expr call;
  std::vector<Var> updates;
};

struct If {
  Expr condition;
  Block then, otherwise;
  bool isEarlyExit = false;  // the source left at once when the condition held
  Var exitFlag;              // set, and the innermost loop left, just when the condition equals `exitsWhen`
  bool exitsWhen = true;
};

// for (var = begin; var `compare` end; var += step), or -= for > and >=. The step is positive, the body assigns to
// nothing here, and the comparison is made in the type of `end`.
struct Counter {
  Var var;
  Expr begin;
  Op compare = Op::Less;
  Expr end;
  Expr step;

  bool descends() const { return compare == Op::Greater || compare == Op::GreaterEqual; }
  bool isInclusive() const { return compare == Op::LessEqual || compare == Op::GreaterEqual; }
};

// for (var = 0; var < end; ++var)
inline Counter upTo(const Var& var, const Expr& end) {
  return {var, integerLiteral(0, var->type), Op::Less, end, integerLiteral(1, var->type)};
}

struct Loop {
  std::optional<Counter> counter;
  Expr condition;  // tested before each trip, after the counter; may be null
  Block body;
  std::string unroll;                          // the source's pragma: "unroll", "unroll 4"
  std::optional<std::uint64_t> expectedTrips;  // from `#pragma adgen loop trips(N)`
};

// A Jump goes to the end of the Scope around it that has its label. Both are gone once jumps are removed.
struct Label {
  std::string flagName;
};
using LabelPtr = std::shared_ptr<const Label>;
struct Scope {
  LabelPtr label;
  Block body;
};
struct Jump {
  LabelPtr label;
};

// __syncthreads(), or __syncwarp(lanes).
//
// Between two barriers, an element that one thread stores is touched by no other, unless all store the same value.
// So a body means what it would mean to one thread, except that any memory may change at a barrier.
struct Barrier {
  Expr lanes;
};

struct Stmt {
  std::variant<Declare, Assign, Accumulate, Consume, Invoke, If, Loop, Scope, Jump, Barrier> node;
  OriginPtr origin;
  bool cited = false;  // a reverse step, which the output ties to its origin
  std::string note;    // a reason in a few words, printed beside it

  template <class Node>
  Node* as() {
    return std::get_if<Node>(&node);
  }
  template <class Node>
  const Node* as() const {
    return std::get_if<Node>(&node);
  }
};

// "loop over k", as generated comments name one. They give no line, which an edit above would change.
std::string nameOfLoop(const Stmt& loop);

// How far a helper's result depends on one parameter.
enum class Influence : std::uint8_t { None, Sometimes, Always };

// A helper that takes and returns scalars and touches no memory.
struct Function {
  std::string name;  // unqualified
  Location location;
  std::vector<Var> parameters;
  Var result;  // declared by the body
  Block body;
  std::vector<Influence> influence;  // filled in by analysis
};

}  // namespace adgen
