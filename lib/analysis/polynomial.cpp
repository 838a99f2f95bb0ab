#include "analysis/polynomial.h"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace adgen {

Polynomial::Polynomial(std::int64_t constant) { add({}, constant); }

Polynomial Polynomial::term(Monomial monomial, std::int64_t coefficient) {
  Polynomial result;
  std::ranges::sort(monomial);
  result.add(monomial, coefficient);
  return result;
}

void Polynomial::add(const Monomial& monomial, std::int64_t coefficient) {
  terms_[monomial] += coefficient;
  if (terms_[monomial] == 0) terms_.erase(monomial);
}

std::optional<std::int64_t> Polynomial::constant() const {
  if (isZero()) return 0;
  if (terms_.size() == 1 && terms_.begin()->first.empty()) return terms_.begin()->second;
  return std::nullopt;
}

std::set<AtomId> Polynomial::atoms() const {
  std::set<AtomId> found;
  for (const auto& [monomial, coefficient] : terms_) found.insert(monomial.begin(), monomial.end());
  return found;
}

std::optional<std::int64_t> Polynomial::multipleOf(const Polynomial& other) const {
  if (isZero()) return 0;
  if (other.isZero()) return std::nullopt;
  const std::int64_t factor = terms_.begin()->second / other.terms_.begin()->second;
  return other * factor == *this ? std::optional(factor) : std::nullopt;
}

std::int64_t Polynomial::content() const {
  std::int64_t divisor = 0;
  for (const auto& [monomial, coefficient] : terms_) divisor = std::gcd(divisor, coefficient);
  return divisor;
}

std::optional<Polynomial> Polynomial::quotientBy(const Polynomial& divisor) const {
  if (divisor.terms_.size() != 1) return multipleOf(divisor);
  const auto& [factors, scale] = *divisor.terms_.begin();
  Polynomial result;
  for (const auto& [monomial, coefficient] : terms_) {
    if (coefficient % scale != 0 || !std::ranges::includes(monomial, factors)) return std::nullopt;
    Monomial rest;
    std::ranges::set_difference(monomial, factors, std::back_inserter(rest));
    result.add(rest, coefficient / scale);
  }
  return result;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, coefficient);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, leftCoefficient] : a.terms_)
    for (const auto& [right, rightCoefficient] : b.terms_) {
      Polynomial::Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      product.add(monomial, leftCoefficient * rightCoefficient);
    }
  return product;
}

}  // namespace adgen
