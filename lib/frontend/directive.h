// The syntax of `#pragma adgen` lines and of the flags that stand for them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tree/signature.h"

namespace adgen {

struct Token {
  enum class Kind : std::uint8_t { Word, Literal, Symbol };
  Kind kind = Kind::Symbol;
  std::string text;
  Location location;
  bool followsSpace = false;
};
using Tokens = std::vector<Token>;

struct RoleClause {
  Role role;
  ClauseText name;
};

struct SizeClause {
  ClauseText name;
  Tokens expression;
};

struct FunctionClauses {
  std::vector<RoleClause> roles;
  std::vector<SizeClause> sizes;
  std::vector<ClauseText> overwrite, saved, optional;
  std::vector<ClauseText> instances;  // "<float, 16>"
  std::optional<ClauseText> name;
};

struct Directive {
  // Derive is `reverse` or `forward`, and Supply is `adjoint` or `tangent`, according to the mode.
  enum class Kind : std::uint8_t { Derive, Check, Inactive, Loop, Supply };
  Kind kind = Kind::Derive;
  Mode mode = Mode::Reverse;
  Location location;
  std::optional<ClauseText> target;  // the kernel that a flag names
  std::optional<ClauseText> of;      // the function that a supplied derivative is for
  FunctionClauses clauses;
  CheckCase check;
  std::optional<std::uint64_t> trips;
};

// `tokens` follow "#pragma adgen" at `location`. A flag names its kernel after the first of them. Throws Refusal.
Directive parseDirective(const Tokens& tokens, const Location& location, bool isFlag);

ClauseText textOf(const Tokens& tokens);

// "; did you mean 'x'?" for the nearest of the candidates, or nothing if none is near.
std::string suggestion(const std::string& word, const std::vector<std::string>& candidates);

}  // namespace adgen
