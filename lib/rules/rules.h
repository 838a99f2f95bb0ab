// Derivative rules, as loaded from JSON. Formulas are still untyped here: a call gives them their types.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"

namespace adgen {

// A parsed partial derivative.
struct Formula {
  enum class Kind : std::uint8_t {
    Number,    // `text` as written, without a suffix; `value`. Named constants such as M_PI arrive as numbers.
    Argument,  // the rule's argument number `argument`
    Result,
    Unary,   // `text` is "-" or "!"
    Binary,  // `text` is one of + - * / % < <= > >= == != && ||
    Select,  // operands[0] ? operands[1] : operands[2]
    Cast,    // `text` is "float", "double" or "int"
    Call,    // `text` is the function's name, perhaps qualified
  };
  Kind kind = Kind::Number;
  std::string text;
  double value = 0;
  bool isWhole = false;  // a Number written without a point or an exponent
  unsigned argument = 0;
  std::vector<Formula> operands;
};

struct Rule {
  std::vector<std::string> names;
  std::vector<std::string> arguments;
  std::vector<std::optional<Formula>> partials;  // one for each argument; none: no derivative
  std::vector<std::string> partialTexts;         // as written, for listing; empty for null
  bool inactive = false;                         // matches any arity unless it lists its arguments
  bool builtIn = false;
  std::string note;  // for the reader, such as what happens at a kink
  Location location;
};

class RuleSet {
 public:
  // The built-in rules, then those of each file; a later file displaces what came before it.
  // Throws UsageError for a missing file and Refusal for a malformed one.
  static RuleSet load(const std::vector<std::string>& paths);

  // The rule for a qualified name without a leading "::", or null.
  const Rule* find(const std::string& name, std::size_t arity) const;

  // The rules in force, each with the names that no later rule has displaced.
  const std::vector<Rule>& all() const { return rules_; }

 private:
  std::vector<Rule> rules_;
};

}  // namespace adgen
