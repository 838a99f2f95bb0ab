#include "fast/contraction.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/loops.h"
#include "analysis/spelling.h"
#include "fast/bare_product.h"
#include "tidy/tidy.h"
#include "tree/algebra.h"
#include "tree/collectives.h"
#include "tree/lists.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// What the statement adds to a local float, if that is a product.
Expr productAddedBy(const Stmt& stmt) {
  const auto* assign = stmt.as<Assign>();
  if (!assign || !isVariable(assign->target) || !assign->target->type->isFloat()) return nullptr;
  const Expr term = incrementOf(*assign);
  const bool isProduct = term && (withoutSign(term) ? withoutSign(term) : term)->is(Op::Multiply);
  return isProduct && sameType(term->type, assign->target->type) && !mentions(term, assign->target->var) ? term
                                                                                                         : nullptr;
}

// Sorts a product's factors into those that change in the loop and one scale.
void splitProduct(const Expr& expr, const VarSet& changing, std::vector<Expr>& varying, Expr& scale) {
  if (expr->is(Op::Multiply) || expr->is(Op::Negate)) {
    if (expr->is(Op::Negate)) scale = negated(scale);
    for (const Expr& operand : expr->operands) splitProduct(operand, changing, varying, scale);
  } else if (mentionsAny(expr, changing) || mayFault(expr)) {
    varying.push_back(expr);
  } else {
    scale = times(scale, expr);
  }
}

struct Contraction {
  const Stmt* sum;
  Expr scale;
  std::array<const Argument*, 2> arguments;
  ContractionShape shape;
  std::vector<Expr> places;  // the thread's, along each axis
};

class Extractor {
 public:
  Extractor(const Kernel& kernel, AdjointKernel& adjoint, KernelParameters& parameters, Assumptions& assumptions)
      : kernel_(kernel),
        adjoint_(adjoint),
        parameters_(parameters),
        assumptions_(assumptions),
        accesses_(kernel, &assumptions) {}

  Block rebuild(const Stmt* owner, const Block& block) {
    around_.push_back({owner, &block});
    Block out;
    for (const Stmt& stmt : block) {
      const std::vector<Expr> tests = assumptions_.tests;
      if (const std::vector<Contraction> found = contractionsOf(stmt); !found.empty()) {
        if (holdsBarrier(stmt)) out.push_back({Barrier{}, stmt.origin});  // other code may rely on it
        for (const Contraction& contraction : found) out.push_back(replace(contraction, stmt));
        continue;
      }
      assumptions_.tests = tests;
      out.push_back(stmt);
      for (const auto& [copy, inner] : llvm::zip(blocksOf(out.back()), blocksOf(stmt))) *copy = rebuild(&stmt, *inner);
    }
    around_.pop_back();
    return out;
  }

  std::vector<Product> products;

 private:
  bool isReadOutside(const Block& block, const Stmt& nest, const Var& var) const {
    return llvm::any_of(block, [&](const Stmt& stmt) {
      VarSet reads;
      addOwnReads(stmt, reads);
      const auto isReadIn = [&](const Block* inner) { return isReadOutside(*inner, nest, var); };
      return &stmt != &nest && (reads.contains(var) || llvm::any_of(blocksOf(stmt), isReadIn));
    });
  }

  // All that the loop leaves behind must be such sums.
  std::vector<Contraction> contractionsOf(const Stmt& nest) {
    const auto isOdd = [](const Stmt& stmt) {
      const auto* loop = stmt.as<Loop>();
      return stmt.as<Invoke>() || collectiveCallOf(stmt) || (loop && (!loop->counter || loop->condition)) ||
             llvm::any_of(expressionsOf(stmt), hasEffects);
    };
    if (!nest.as<Loop>() || anyStmt(nest, isOdd)) return {};
    std::vector<Contraction> found;
    for (const Var& var : writesOf(nest)) {
      if ((var->isShared() || var->isLocal()) && !isReadOutside(kernel_.body, nest, var)) continue;
      std::vector<const Stmt*> users;
      forEachStmt(nest, [&](const Stmt& stmt) {
        if (llvm::any_of(expressionsOf(stmt), [&](const Expr& expr) { return mentions(expr, var); }))
          users.push_back(&stmt);
      });
      const std::optional<Contraction> contraction = users.size() == 1 ? recognize(*users.front(), nest) : std::nullopt;
      if (!contraction) return {};
      found.push_back(*contraction);
    }
    return found;
  }

  std::optional<Contraction> recognize(const Stmt& sum, const Stmt& nest) const {
    const Expr term = productAddedBy(sum);
    if (!term) return std::nullopt;
    Contraction found{&sum, literal(1, term->type)};
    std::vector<Expr> varying;
    splitProduct(term, changedBy(nest), varying, found.scale);
    if (varying.size() != 2) return std::nullopt;
    std::array<Factor, 2> factors;
    for (const auto& [value, factor, argument] : llvm::zip(varying, factors, found.arguments)) {
      const std::optional<Factor> traced = traceFactor(value, sum, nest, accesses_);
      argument = traced ? plainArrayOf(kernel_, traced->array) : nullptr;
      if (!argument || argument->written || (argument->role != Role::In && argument->role != Role::Constant))
        return std::nullopt;
      factor = *traced;
    }
    std::vector<const Stmt*> loops;
    forEachStmt(nest, [&](const Stmt& stmt) {
      if (stmt.as<Loop>() && anyStmt(stmt, [&](const Stmt& inner) { return &inner == &sum; })) loops.push_back(&stmt);
    });
    const std::optional<ContractionShape> shape = shapeOf(factors, loops, sum, accesses_);
    const auto [left, right] = found.arguments;
    if (!shape || !(shape->isAllRead || (left->size && right->size)) ||
        (left->role != Role::In && right->role != Role::In))
      return std::nullopt;
    found.shape = *shape;
    Speller speller(kernel_, accesses_);
    speller.enter(around_, nest);
    for (const ProductAxis& axis : shape->axes) found.places.push_back(speller.spell(axis.form, offsetType()));
    return llvm::is_contained(found.places, nullptr) ? std::nullopt : std::optional(found);
  }

  Expr onHost(const Polynomial& value) const {
    const Expr host = accesses_.atoms().hostExpr(value);
    return widens(host->type, offsetType()) ? host : cast(host, offsetType());
  }

  Expr describeFactor(const Contraction& contraction, std::size_t side) const {
    const Argument& argument = *contraction.arguments.at(side);
    const ContractionShape& shape = contraction.shape;
    std::vector<Expr> members = {
        verbatim(argument.name, argument.type),
        verbatim(argument.role == Role::In ? argument.adjointName : "nullptr", argument.type),
        argument.size ? cast(verbatim(argument.sizeInLauncher, opaqueType("size")), offsetType()) : integerLiteral(-1),
        onHost(shape.offsets.at(side)),
        onHost(shape.axes[side].strides.at(side)),
        onHost(shape.depth.strides.at(side))};
    for (const ProductAxis& batch : llvm::drop_begin(shape.axes, 2)) members.push_back(onHost(batch.strides.at(side)));
    return braced(members, opaqueType("adgen::Factor"));
  }

  Expr describeProduct(const Contraction& contraction, const std::vector<Expr>& extents) const {
    const std::string of = "<" + targetOf(*contraction.sum)->type->name + ">";
    const TypePtr type = opaqueType("adgen::Product" + of);
    const Expr plain =
        braced({braced(extents, type), describeFactor(contraction, 0), describeFactor(contraction, 1)}, type);
    return kernel_.signature.isReproducible ? braced({plain}, opaqueType("adgen::ReproducibleProduct" + of)) : plain;
  }

  // Leaves the whole adjoint to the runtime if the kernel does nothing else.
  bool reverseDirectly(const Contraction& contraction, const Stmt& nest, const std::string& product) {
    const std::vector<Expr> tests = assumptions_.tests;
    const std::optional<SeedLayout> seeds =
        equal(contraction.scale, literal(1, contraction.scale->type)) && !kernel_.signature.isReproducible
            ? seedsOfBareProduct(kernel_, nest, *contraction.sum, contraction.shape, Prover(accesses_, &assumptions_))
            : std::nullopt;
    if (!seeds) {
      assumptions_.tests = tests;
      return false;
    }
    std::vector<Expr> arguments = {verbatim(seeds->output->adjointName, seeds->output->type), onHost(seeds->offset)};
    for (const Polynomial& stride : seeds->strides) arguments.push_back(onHost(stride));
    adjoint_.routine = call(product + ".reversal", std::move(arguments), opaqueType("routine"));
    return true;
  }

  Stmt replace(const Contraction& contraction, const Stmt& nest) {
    const Expr target = targetOf(*contraction.sum);
    const ContractionShape& shape = contraction.shape;
    std::vector<Expr> extents;
    for (const auto& [name, axis] : llvm::zip(std::array{"rows", "columns", "batches", "outer_batches"}, shape.axes))
      extents.push_back(parameters_.addHostValue(adjoint_, std::string("product_") + name,
                                                 cast(onHost(axis.extent.value()), offsetType())));

    Expr index = integerLiteral(0, offsetType()), isInside = boolLiteral(true);
    for (const std::size_t axis : {3, 2, 0, 1}) {
      if (axis >= shape.axes.size()) continue;
      const Expr& place = contraction.places[axis];
      index = binary(Op::Add, binary(Op::Multiply, index, extents[axis]), place);
      if (shape.axes[axis].isGuardedInside)
        isInside = binary(Op::And, isInside, binary(Op::Less, place, extents[axis]));
    }

    extents.insert(extents.begin() + 2, onHost(shape.depth.extent.value()));
    const std::string product =
        parameters_.addHostValue(adjoint_, "product", describeProduct(contraction, extents))->var->name;
    assumptions_.require(call(product + ".is_suitable", {}, boolType()));
    const auto addArray = [&](const std::string& name, const char* request, bool isAdjoint) {
      const RootPtr root =
          parameters_.add(name, pointerTo(target->type), call(product + request, {}, opaqueType("adgen::Memory")));
      return makeVariable(
          {.name = root->name, .type = root->type, .storage = Storage::Memory, .isAdjoint = isAdjoint, .root = root});
    };
    const Var sums = addArray(product + "_sums", ".sums", false);
    products.push_back({sums, addArray("d_" + product, ".seeds", true), product + ".count()"});
    adjoint_.explain("The sum " + quote(contraction.sum->origin->text) + " is a matrix product of " +
                     contraction.arguments[0]->name + " and " + contraction.arguments[1]->name +
                     (reverseDirectly(contraction, nest, product)
                          ? ". It needs no kernel here: tiled multiplications pass the seeds on to the factors."
                          : ". This kernel collects its seeds in " + products.back().seeds->name +
                                ", and tiled multiplications pass them on to the factors."));
    const Stmt add{Assign{target, plus(target, times(contraction.scale, refTo(sums, {index})))},
                   contraction.sum->origin};
    return {If{isInside, {add}, {}}, add.origin};
  }

  const Kernel& kernel_;
  AdjointKernel& adjoint_;
  KernelParameters& parameters_;
  Assumptions& assumptions_;
  const Accesses accesses_;
  std::vector<Nesting> around_;
};

}  // namespace

bool mayHoldContraction(const Block& body) {
  return anyStmt(body, [](const Stmt& loop) {
    return loop.as<Loop>() && anyStmt(loop, [](const Stmt& stmt) { return productAddedBy(stmt) != nullptr; });
  });
}

std::vector<Product> extractContractions(Kernel& kernel, AdjointKernel& adjoint, KernelParameters& parameters,
                                         Assumptions& assumptions) {
  Extractor extractor(kernel, adjoint, parameters, assumptions);
  Block body = extractor.rebuild(nullptr, kernel.body);
  tidy(body, {.stores = true});
  kernel.body = std::move(body);
  return std::move(extractor.products);
}

void planProducts(const std::vector<Product>& products, const Accesses& accesses, ArrayPlan& arrays) {
  for (const auto& [sums, seeds, count] : products) {
    const Argument argument{.name = "the product",
                            .type = sums->type,
                            .role = Role::Scratch,
                            .size = ClauseText{count},
                            .sizeInLauncher = count};
    arrays.adjoints[sums] = refTo(seeds);
    arrays.byAdjoint[seeds] = {sums, argument, accesses.of(sums)};
  }
}

}  // namespace adgen
