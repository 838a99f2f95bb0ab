// What the planner decided about the source's variables, kept so that `adgen explain` can report it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tree/expr.h"

namespace adgen {

struct VariableDecision {
  // How the derivative gets the variable's forward value.
  enum class Value : std::uint8_t { Unused, Read, Recomputed, Taped, Copied };

  Var var;
  Location location;
  bool isActive = false;
  std::string why;  // it is active or not
  Value value = Value::Unused;
};

struct TapeDecision {
  enum class Place : std::uint8_t { Local, Shared, Workspace };

  Var tape;
  Location loop;
  Place place = Place::Workspace;
  Expr slots;                   // as the launcher computes them
  std::uint64_t spacing = 0;    // trips between checkpoints; 0 if no trip is replayed
  bool hasStatedTrips = false;  // by `#pragma adgen loop`
};

struct Decisions {
  std::vector<VariableDecision> variables;
  std::vector<TapeDecision> tapes;
};

}  // namespace adgen
