#include "fast/gather.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include "analysis/costs.h"
#include "analysis/spelling.h"
#include "fast/atomics.h"
#include "fast/filling.h"
#include "fast/stencils.h"
#include "tidy/tidy.h"
#include "tree/algebra.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Expr shifted(const Expr& value, std::int64_t by) {
  return binary(by < 0 ? Op::Subtract : Op::Add, value, integerLiteral(std::abs(by), value->type));
}

// A stencil whose element each thread sums in a register.
struct Field {
  Stencil stencil;
  Var sum;
  Expr index;  // of the thread's element
  bool isAssigned = false;
};

class Gatherer {
 public:
  Gatherer(Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, KernelParameters& parameters)
      : box_(kernel.box),
        point_(kernel.withBody(adjoint.body)),
        accesses_(point_, nullptr),
        adjoint_(adjoint),
        arrays_(arrays),
        parameters_(parameters),
        origin_(adjoint.body.front().origin) {}

  bool run(Assumptions& assumptions) {
    std::vector<Stencil> stencils = findStencils(box_, accesses_, arrays_);
    const auto scatters = [](const Stencil& stencil) {
      return llvm::any_of(stencil.terms, [&](const StencilTerm& term) { return term.shift != stencil.terms[0].shift; });
    };
    for (const Stencil& stencil : llvm::make_filter_range(stencils, scatters)) addField(stencil);
    if (fields_.empty()) return false;
    findGrowth();
    for (const Stencil& stencil : stencils) planAssigning(stencil, scatters(stencil), assumptions);
    for (Coordinate& coordinate : box_) ends_.push_back(endOnDevice(coordinate, adjoint_, parameters_));

    std::optional<Block> body = gather();
    if (!body) return false;
    adjoint_.body = std::move(*body);
    for (const auto& [grown, coordinate, low, high] : llvm::zip(box_, point_.box, low_, high_)) {
      if (low != high)  // an empty box mustn't grow
        assumptions.require(
            binary(Op::Less, integerLiteral(coordinate.first, offsetType()), cast(coordinate.end, offsetType())));
      grown.first += low;
      if (high != 0) grown.end = accesses_.atoms().hostExpr(accesses_.valueOf(coordinate.end).value() + high);
    }
    if (point_.signature.isReproducible) addPlainly(assumptions);
    return true;
  }

 private:
  // An atomic is the quicker way to make an element's one change, except where it would need an exact sum. The body
  // ends with those changes.
  void addPlainly(Assumptions& assumptions) {
    Kernel changes = point_.withBody({});
    changes.box = box_;
    for (const Field& field : fields_) {
      const Expr element = refTo(field.stencil.adjoint, {field.index});
      changes.body.push_back({Assign{element, literal(0, element->type)}, origin_});
    }
    const Accesses accesses(changes, &assumptions);
    for (const auto [field, last] : llvm::zip(fields_, std::span(adjoint_.body).last(fields_.size()))) {
      const Var& adjoint = field.stencil.adjoint;
      if (field.isAssigned || arrays_.byAdjoint.at(adjoint).argument.role != Role::In ||
          !Prover(accesses, &assumptions).isOwned(accesses.of(adjoint)))
        continue;
      assumptions.distinctAdjoints = true;
      const Expr element = refTo(adjoint, {field.index});
      last.as<If>()->then = {ifPassed(adjoint, {Assign{element, plus(element, refTo(field.sum))}, origin_})};
    }
  }

  void addField(const Stencil& stencil) {
    Polynomial index = stencil.centre.base;
    for (const auto& [axis, stride] : llvm::enumerate(stencil.centre.strides))
      index = index + stride * Atoms::valueOf(axis);
    const Expr model = targetOf(*stencil.terms[0].add);
    fields_.push_back({stencil,
                       makeVariable({.name = stencil.adjoint->name + "_sum", .type = model->type, .isAdjoint = true}),
                       Speller(point_, accesses_).spell(index, model->operands[0]->type)});
  }

  // Whether the term's own guards keep it inside the user's box along an axis.
  bool isHeldIn(const StencilTerm& term, std::size_t axis) const {
    const Polynomial place = Atoms::valueOf(axis) + term.shift[axis];
    const Polynomial room =
        term.shift[axis] < 0 ? place - box_[axis].first : accesses_.valueOf(point_.box[axis].end).value() - 1 - place;
    const Access* add = *std::ranges::find(accesses_.of(targetOf(*term.add)->var), term.add, &Access::stmt);
    return llvm::any_of(add->facts, [&](const Polynomial& fact) { return (room - fact).constant().value_or(-1) >= 0; });
  }

  // The box grows to hold the elements that its edge adds to, but not below zero.
  void findGrowth() {
    low_ = high_ = Shift(box_.size());
    for (const Field& field : fields_)
      for (const StencilTerm& term : field.stencil.terms)
        for (std::size_t axis = 0; term.isExact && axis < box_.size(); ++axis) {
          if (isHeldIn(term, axis)) continue;
          low_[axis] = std::min(low_[axis], term.shift[axis]);
          high_[axis] = std::max(high_[axis], term.shift[axis]);
        }
    for (std::size_t axis = 0; axis < box_.size(); ++axis)
      if (box_[axis].first + low_[axis] < 0) low_[axis] = high_[axis] = 0;
  }

  bool alwaysLandsInBox(const StencilTerm& term) const {
    return term.isExact && llvm::all_of(llvm::seq(box_.size()), [&](std::size_t axis) {
             return (term.shift[axis] >= low_[axis] && term.shift[axis] <= high_[axis]) || isHeldIn(term, axis);
           });
  }

  // An `overwrite` adjoint that has one element for each thread is assigned, even where a point adds nothing.
  void planAssigning(const Stencil& stencil, bool isField, Assumptions& assumptions) {
    std::vector<Range> ranges;
    for (const auto& [coordinate, low, high] : llvm::zip(box_, low_, high_))
      ranges.push_back({coordinate.first + low, accesses_.valueOf(coordinate.end).value() - 1 + high});
    const AdjointArray& array = arrays_.byAdjoint.at(stencil.adjoint);
    if (stencil.terms.size() != accesses_.of(stencil.adjoint).size() ||
        !llvm::all_of(stencil.terms, [&](const StencilTerm& term) { return alwaysLandsInBox(term); }) ||
        !claimFilling(stencil.adjoint, array, stencil.centre, ranges, accesses_.atoms(), adjoint_, assumptions))
      return;
    if (!isField) addField(stencil);
    llvm::find_if(fields_, [&](const Field& field) { return field.stencil.adjoint == stencil.adjoint; })->isAssigned =
        true;
  }

  // Whether the point at this shift from the thread's lies in the user's box, or with `isGrown` in the larger one.
  Expr isInBox(const Shift& shift, bool isGrown) const {
    Expr inside = boolLiteral(true);
    for (std::size_t axis = 0; axis < box_.size(); ++axis) {
      const Expr place = refTo(box_[axis].var);
      // The grown box is asked about only from within the user's.
      const std::int64_t below = (isGrown ? low_[axis] : 0) - shift[axis],
                         above = (isGrown ? high_[axis] : 0) - shift[axis];
      if (below > (isGrown ? 0 : low_[axis]))
        inside = binary(Op::And, inside,
                        binary(Op::GreaterEqual, place, integerLiteral(box_[axis].first + below, place->type)));
      if (above < (isGrown ? 0 : high_[axis]))
        inside = binary(Op::And, inside, binary(Op::Less, shifted(place, -above), ends_[axis]));
    }
    return inside;
  }

  Substitution movedBy(const Shift& shift) const {
    Substitution moved;
    for (const auto& [coordinate, by] : llvm::zip(box_, shift))
      moved[coordinate.var] = shifted(refTo(coordinate.var), by);
    return moved;
  }

  static Shift opposite(Shift shift) {
    for (std::int64_t& by : shift) by = -by;
    return shift;
  }

  // What stands for a term in the copy of the body that is run for those with `wanted` as their shift.
  void replace(const Field& field, const StencilTerm& term, const Shift& wanted, Block& out) const {
    const Stmt& add = *term.add;
    const Expr sum = refTo(field.sum), index = targetOf(add)->operands[0];
    const Expr isAsGuessed =
        term.isExact ? boolLiteral(true)
                     : binary(Op::Equal, index, cast(substitute(field.index, movedBy(term.shift)), index->type));
    if (term.shift == wanted)
      out.push_back(
          {If{isAsGuessed, {{Assign{sum, plus(sum, add.as<Accumulate>()->value)}, add.origin, add.cited}}, {}},
           add.origin, add.cited});
    if (wanted == Shift(box_.size()) && !alwaysLandsInBox(term))
      out.push_back({If{binary(Op::And, isInBox(term.shift, true), isAsGuessed),
                        {},
                        {addTo(targetOf(add), add.as<Accumulate>()->value, "no thread gathers this term")}},
                     add.origin, add.cited});
  }

  Stmt addTo(const Expr& element, const Expr& value, const std::string& note) const {
    return ifPassed(element->var, {atomicAdd(element, value), origin_, false, note});
  }

  Stmt ifPassed(const Var& adjoint, const Stmt& stmt) const {
    return arrays_.mayBeNull(adjoint) ? Stmt{If{isPassed(adjoint), {stmt}, {}}, origin_} : stmt;
  }

  // The body for the terms with one shift. That of no shift also keeps all else that the point does.
  Block slice(const Block& block, const Shift& wanted) const {
    const bool isOwn = wanted == Shift(box_.size());
    Block out;
    for (const Stmt& stmt : block) {
      bool isTerm = false;
      for (const Field& field : fields_)
        for (const StencilTerm& term : field.stencil.terms)
          if (term.add == &stmt) {
            isTerm = true;
            replace(field, term, wanted, out);
          }
      if (isTerm || (!isOwn && stmt.as<Accumulate>())) continue;
      out.push_back(stmt);
      if (const auto* consume = stmt.as<Consume>(); consume && !isOwn)
        out.back().node = Declare{consume->var, consume->adjoint};
      for (const auto& [copy, inner] : llvm::zip(blocksOf(out.back()), blocksOf(stmt))) *copy = slice(*inner, wanted);
    }
    return out;
  }

  // Whether a neighbour's work can be repeated: it may read only what no thread changes.
  bool isRepeatable(const Block& work) const {
    return llvm::none_of(mentionsOf(work), [&](const Var& var) {
      const auto adjoint = arrays_.byAdjoint.find(var);
      if (adjoint != arrays_.byAdjoint.end()) return adjoint->second.seedUse != SeedUse::Read;
      return var->storage == Storage::Tape ||
             llvm::any_of(accesses_.of(var), [&](const Access* access) { return var->isMemory() && access->writes(); });
    });
  }

  std::optional<Block> gather() {
    Block body;
    Results sums;
    std::map<Shift, std::int64_t> shifts;
    for (const Field& field : fields_) {
      if (!field.index || anyNode(field.index, [](const Expr& node) {
            return node->var && !node->var->path.empty() && node->var->storage == Storage::Builtin;
          }))
        return std::nullopt;
      body.push_back({Declare{field.sum, literal(0, field.sum->type)}, origin_});
      sums.variables.insert(field.sum);
      for (const StencilTerm& term : field.stencil.terms) ++shifts[term.shift];
    }
    const Shift none(box_.size());
    body.push_back({If{isInBox(none, false), slice(point_.body, none), {}}, origin_});
    shifts.erase(none);

    std::int64_t gain = 0;
    for (const auto& [shift, terms] : shifts) {
      Block work = cloned(slice(point_.body, shift), movedBy(opposite(shift)));
      tidy(work, sums);
      if (!isRepeatable(work)) return std::nullopt;
      gain += terms * kAtomicCost - costOf(work);
      body.push_back({If{isInBox(opposite(shift), false), std::move(work), {}}, origin_});
    }
    for (const Field& field : fields_) {
      const Expr element = refTo(field.stencil.adjoint, {field.index}), sum = refTo(field.sum);
      body.push_back(field.isAssigned
                         ? ifPassed(element->var, {Assign{element, sum}, origin_})
                         : Stmt{If{binary(Op::NotEqual, sum, literal(0, sum->type)),
                                   {addTo(element, sum, "the element's one change, which needn't be waited for")},
                                   {}},
                                origin_});
    }
    return gain > 0 ? std::optional(std::move(body)) : std::nullopt;
  }

  std::vector<Coordinate>& box_;
  const Kernel point_;  // with the adjoint's body
  const Accesses accesses_;
  AdjointKernel& adjoint_;
  const ArrayPlan& arrays_;
  KernelParameters& parameters_;
  OriginPtr origin_;
  std::vector<Field> fields_;
  Shift low_, high_;  // how far the box grows
  std::vector<Expr> ends_;
};

}  // namespace

bool gatherStencils(Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, KernelParameters& parameters,
                    Assumptions& assumptions) {
  if (adjoint.body.empty()) return false;
  AdjointKernel gathering = adjoint;
  Assumptions needed = assumptions;
  std::vector<Coordinate> box = kernel.box;
  if (!Gatherer(kernel, gathering, arrays, parameters).run(needed)) {
    kernel.box = std::move(box);
    return false;
  }
  adjoint = std::move(gathering);
  assumptions = std::move(needed);
  adjoint.explain(
      "Each thread gathers what its neighbours would add to its element, by repeating that part of their work.");
  return true;
}

}  // namespace adgen
