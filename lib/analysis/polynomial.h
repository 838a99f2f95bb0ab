// Integer polynomials over atoms, the values that index analysis can't break down further.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace adgen {

using AtomId = unsigned;

class Polynomial {
 public:
  using Monomial = std::vector<AtomId>;  // sorted

  Polynomial(std::int64_t constant = 0);  // NOLINT(google-explicit-constructor): a number is a polynomial
  static Polynomial term(Monomial monomial, std::int64_t coefficient = 1);

  const std::map<Monomial, std::int64_t>& terms() const { return terms_; }
  std::optional<std::int64_t> constant() const;
  bool isZero() const { return terms_.empty(); }
  std::set<AtomId> atoms() const;
  // The integer k for which this is k times `other`, if there is one.
  std::optional<std::int64_t> multipleOf(const Polynomial& other) const;
  // The greatest common divisor of the coefficients.
  std::int64_t content() const;
  // The polynomial that `divisor` must be multiplied by to give this one. Found for constants and single terms.
  std::optional<Polynomial> quotientBy(const Polynomial& divisor) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a) { return a * -1; }
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + -b; }
  friend auto operator<=>(const Polynomial&, const Polynomial&) = default;

 private:
  void add(const Monomial& monomial, std::int64_t coefficient);

  std::map<Monomial, std::int64_t> terms_;
};

}  // namespace adgen
