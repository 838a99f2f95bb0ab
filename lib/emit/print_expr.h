// Spells expressions, with the parentheses and conversions that C++ needs and no more.
#pragma once

#include <functional>
#include <string>

#include "tree/expr.h"

namespace adgen {

class ExprPrinter {
 public:
  // `nameOf` gives the name of a local, or of another variable's root.
  explicit ExprPrinter(std::function<std::string(const Var&)> nameOf) : nameOf_(std::move(nameOf)) {}

  std::string print(const Expr& expr) const { return print(expr, 0); }
  // Where it is assigned to something of its type, which converts it anyway.
  std::string printConverted(const Expr& expr) const;
  // The element as it is stored, which may be narrow, and a value for it.
  std::string printReference(const Expr& expr) const;
  std::string printStored(const Expr& target, const Expr& value) const;

  // "target = value", or "target += rest" and the like.
  std::string printAssignment(const Expr& target, const Expr& value) const;

 private:
  std::string print(const Expr& expr, int context) const;
  std::string printBinary(const Expr& expr) const;
  std::string printNegation(const Expr& operand) const;
  std::string printCall(const Expr& expr) const;

  std::function<std::string(const Var&)> nameOf_;
};

}  // namespace adgen
