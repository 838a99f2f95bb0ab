#include "fast/contraction_shape.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"

namespace adgen {
namespace {

using Strides = std::array<Polynomial, 2>;

class ShapeFinder {
 public:
  ShapeFinder(const std::vector<const Stmt*>& loops, const Accesses& accesses)
      : loops_(loops), accesses_(accesses), atoms_(accesses.atoms()) {}

  std::optional<ContractionShape> run(const std::array<Factor, 2>& factors, const Stmt& sum) {
    for (const auto& [side, factor] : llvm::enumerate(factors)) {
      const std::optional<LinearForm> form = linearIn(factor.index, [&](AtomId id) { return !atoms_[id].host; });
      if (!form) return std::nullopt;
      shape_.offsets.at(side) = form->base;
      for (const auto& [id, stride] : form->coefficients) strides_[id].at(side) = stride;
    }
    if (!findDepth() || !findAxes()) return std::nullopt;

    const Facts& outside = accesses_.factsAt(*loops_.front());
    for (const Polynomial& fact : outside) shape_.isAllRead = boundAxis(fact, false) && shape_.isAllRead;
    Facts inside = accesses_.factsAt(sum);
    for (const Factor& factor : factors) llvm::append_range(inside, factor.guards);
    inside = without(inside, outside);
    for (const Polynomial& fact : std::set(inside.begin(), inside.end()))
      if (!boundAxis(fact, true) && !boundDepth(fact) && !followsFrom(fact, inside)) return std::nullopt;
    for (ProductAxis& axis : shape_.axes)
      if (const auto high = atoms_.rangeOf(axis.form, {}).high) shorten(axis, *high + 1);
    const auto hasExtent = [](const ProductAxis& axis) { return axis.extent.has_value(); };
    const bool isWhole = loops_.size() == 1 || hasWholeSteps_;
    return isWhole && hasExtent(shape_.depth) && llvm::all_of(shape_.axes, hasExtent) ? std::optional(shape_)
                                                                                      : std::nullopt;
  }

 private:
  // The f for which `strides` is f times `unit`, if that is a positive constant or a size of the launch.
  std::optional<Polynomial> ratioOf(const Strides& strides, const Strides& unit) const {
    const std::size_t side = unit[0].isZero() ? 1 : 0;
    const std::optional<Polynomial> ratio = strides.at(side).quotientBy(unit.at(side));
    const bool fits =
        ratio && atoms_.signOf(*ratio) > 0 && *ratio * unit[0] == strides[0] && *ratio * unit[1] == strides[1];
    return fits ? ratio : std::nullopt;
  }

  // One loop, or one over steps and one within a step.
  bool findDepth() {
    for (const Stmt* loop : llvm::reverse(loops_)) {
      const LoopFacts& facts = accesses_.factsOf(*loop);
      const auto strides = strides_.extract(facts.digit);
      if (!strides || facts.trip != Atoms::valueOf(facts.digit)) return false;
      if (loop == loops_.back()) shape_.depth.strides = strides.mapped();
      const std::optional<Polynomial> ratio = ratioOf(strides.mapped(), shape_.depth.strides);
      if (!ratio) return false;
      step_ = *ratio;
      shape_.depth.form = shape_.depth.form + *ratio * facts.trip;
    }
    return loops_.size() <= 2;
  }

  bool findAxes() {
    shape_.isAllRead = true;
    std::vector<ProductAxis> axes;
    const auto isMultiple = [&](const auto& entry) {
      return llvm::any_of(strides_,
                          [&](const auto& other) { return ratioOf(entry.second, other.second).value_or(1) != 1; });
    };
    for (const bool multiples : {false, true})
      for (const auto& entry : strides_) {
        const auto& [id, strides] = entry;
        if (isMultiple(entry) != multiples) continue;
        const Atom& atom = atoms_[id];
        if (atom.depth >= atoms_[accesses_.factsOf(*loops_.front()).digit].depth || !atom.range.low ||
            !atoms_.isNeverNegative(*atom.range.low))
          return false;
        if (atom.range.low != 0 || !(atom.isTrip || Atoms::isThreadPosition(id))) shape_.isAllRead = false;
        auto axis =
            llvm::find_if(axes, [&](const ProductAxis& known) { return ratioOf(strides, known.strides).has_value(); });
        if (axis == axes.end()) axis = axes.insert(axis, {0, strides});
        axis->form = axis->form + ratioOf(strides, axis->strides).value_or(1) * Atoms::valueOf(id);
      }
    for (const std::size_t other : {1, 0}) {
      const auto own = llvm::find_if(axes, [&](const ProductAxis& axis) { return axis.strides.at(other).isZero(); });
      if (own == axes.end()) return false;
      shape_.axes.push_back(*own);
      axes.erase(own);
    }
    llvm::append_range(shape_.axes, axes);
    return axes.size() <= 2;
  }

  void shorten(ProductAxis& axis, const Polynomial& extent) {
    axis.extent = axis.extent && *axis.extent != extent ? atoms_.least(*axis.extent, extent) : extent;
  }

  bool boundAxis(const Polynomial& fact, bool isInside) {
    for (ProductAxis& axis : shape_.axes)
      if (const Polynomial extent = fact + axis.form + 1; atoms_.isOnHost(extent)) {
        shorten(axis, extent);
        axis.isGuardedInside = axis.isGuardedInside || isInside;
        return true;
      }
    return false;
  }

  // The terms must be those of every k below one bound.
  bool boundDepth(const Polynomial& fact) {
    if (const Polynomial extent = fact + shape_.depth.form + 1; atoms_.isOnHost(extent)) {
      shorten(shape_.depth, extent);
      return true;
    }
    std::optional<LinearForm> form = linearIn(fact, [&](AtomId id) { return !atoms_[id].host; });
    if (!form || form->coefficients.size() != 1) return false;
    const auto& [id, stride] = *form->coefficients.begin();
    if (loops_.size() == 2 && id == accesses_.factsOf(*loops_.back()).digit)
      return hasWholeSteps_ = stride == -1 && atoms_.requireEqual(form->base + 1, step_);
    if (id != accesses_.factsOf(*loops_.front()).digit || atoms_.signOf(stride) >= 0) return false;
    shorten(shape_.depth,
            step_ * (stride == -1 ? form->base + 1 : atoms_.hostCall("trip_count", {form->base + 1, -stride})));
    return true;
  }

  // A bound by a minimum says no more than those by its two operands.
  bool followsFrom(const Polynomial& fact, const Facts& others) const {
    return llvm::any_of(fact.atoms(), [&](AtomId id) {
      return atoms_[id].atMost.size() == 2 && llvm::all_of(atoms_[id].atMost, [&](const Polynomial& operand) {
               return llvm::is_contained(others, fact - Atoms::valueOf(id) + operand);
             });
    });
  }

  const std::vector<const Stmt*>& loops_;
  const Accesses& accesses_;
  Atoms& atoms_;
  std::map<AtomId, Strides> strides_;
  ContractionShape shape_;
  Polynomial step_;  // what the outermost loop adds to k
  bool hasWholeSteps_ = false;
};

}  // namespace

const Argument* plainArrayOf(const Kernel& kernel, const Var& array) {
  const Argument* argument = argumentOf(kernel, array);
  const bool isOpened = llvm::any_of(kernel.signature.parameters, [&](const Parameter& parameter) {
    return parameter.opened && parameter.name == array->root->name;
  });
  const bool isPlain = argument && argument->isArray() && !argument->isVariable && !isOpened &&
                       sameType(argument->element(), array->scalarType());
  return isPlain ? argument : nullptr;
}

std::optional<ContractionShape> shapeOf(const std::array<Factor, 2>& factors, const std::vector<const Stmt*>& loops,
                                        const Stmt& sum, const Accesses& accesses) {
  return ShapeFinder(loops, accesses).run(factors, sum);
}

}  // namespace adgen
