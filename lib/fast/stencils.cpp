#include "fast/stencils.h"

#include <llvm/ADT/STLExtras.h>

#include <cmath>

namespace adgen {
namespace {

constexpr std::int64_t kFarthestShift = 16;

std::optional<Polynomial> interiorOf(const Polynomial& value, const Atoms& atoms);

// A guess at what a clamp, a wrap or a choice gives away from the edges: an operand that is a coordinate plus a
// constant. The generated code compares the two, so a wrong guess costs only time.
std::optional<Polynomial> interiorOf(AtomId id, const Atoms& atoms) {
  const Atom& atom = atoms[id];
  if (atom.host || Atoms::isThreadPosition(id)) return Atoms::valueOf(id);
  const Expr& node = atom.node;
  if (node && !node->is(ExprKind::Select) && !node->callee && !node->is(Op::Remainder) && !node->is(Op::BitAnd))
    return std::nullopt;
  for (const Polynomial& operand : llvm::drop_begin(atom.operands, node && node->is(ExprKind::Select))) {
    const std::optional<Polynomial> inner = interiorOf(operand, atoms);
    if (!inner) continue;
    const bool mayAddPeriod = node && node->is(Op::Remainder);
    for (const Polynomial& guess : {*inner, mayAddPeriod ? *inner - atom.operands[1] : *inner})
      for (AtomId axis = 0; axis < kAxes; ++axis)
        if (std::abs((guess - Atoms::valueOf(axis)).constant().value_or(INT32_MAX)) <= kFarthestShift) return guess;
  }
  return std::nullopt;
}

std::optional<Polynomial> interiorOf(const Polynomial& value, const Atoms& atoms) {
  Polynomial sum;
  for (const auto& [monomial, coefficient] : value.terms()) {
    Polynomial product = coefficient;
    for (const AtomId id : monomial) {
      const std::optional<Polynomial> factor = interiorOf(id, atoms);
      if (!factor) return std::nullopt;
      product = product * *factor;
    }
    sum = sum + product;
  }
  return sum;
}

// Takes whole strides out of the index's base, the slowest axis first.
Shift takeShift(Affine& index) {
  Shift shift(index.strides.size());
  for (std::size_t axis = shift.size(); axis-- > 0;) {
    const Polynomial& stride = index.strides[axis];
    if (stride.isZero()) continue;
    const auto leading =
        std::ranges::max_element(stride.terms(), {}, [](const auto& term) { return term.first.size(); });
    const auto held = index.base.terms().find(leading->first);
    if (held == index.base.terms().end()) continue;
    const double steps = static_cast<double>(held->second) / static_cast<double>(leading->second);
    const auto whole = static_cast<std::int64_t>(axis == 0 ? std::floor(steps) : std::round(steps));
    if (std::abs(whole) <= kFarthestShift) shift[axis] = whole;
    index.base = index.base - stride * shift[axis];
  }
  return shift;
}

}  // namespace

std::vector<Stencil> findStencils(const std::vector<Coordinate>& box, const Accesses& accesses,
                                  const ArrayPlan& arrays) {
  std::vector<Stencil> stencils;
  for (const auto& [adjoint, array] : arrays.byAdjoint) {
    if (array.argument.role != Role::In || adjoint->storedAs) continue;
    for (const Access* add : accesses.of(adjoint)) {
      const std::optional<Polynomial> interior = interiorOf(add->index, accesses.atoms());
      std::optional<Affine> index = interior ? affineIn(box, *interior, accesses.atoms()) : std::nullopt;
      if (!add->stmt->as<Accumulate>() || add->subscripts.size() != 1 || !index || index->strides[0].isZero()) continue;
      const Shift shift = takeShift(*index);
      auto stencil = llvm::find_if(stencils, [&](const Stencil& known) {
        return known.adjoint == add->ref->var && known.centre.base == index->base &&
               known.centre.strides == index->strides;
      });
      if (stencil == stencils.end()) stencil = stencils.insert(stencil, {adjoint, *index, {}});
      stencil->terms.push_back({add->stmt, shift, interior == add->index});
    }
  }
  return stencils;
}

}  // namespace adgen
