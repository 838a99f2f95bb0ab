#include "pipeline/derivation.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "derive/reverse.h"
#include "fast/contraction.h"
#include "fast/early_loads.h"
#include "fast/filling.h"
#include "fast/full_rows.h"
#include "fast/gather.h"
#include "fast/last_trips.h"
#include "fast/late_sums.h"
#include "fast/packs.h"
#include "fast/rows.h"
#include "fast/saved_outputs.h"
#include "fast/shared_layout.h"
#include "fast/short_loops.h"
#include "fast/sines.h"
#include "fast/tiles.h"
#include "fast/vector_atomics.h"
#include "fast/warp_sums.h"
#include "fast/wraps.h"
#include "fast/zero_seeds.h"
#include "normalize/normalize.h"
#include "plan/accumulation.h"
#include "plan/barriers.h"
#include "plan/decisions.h"
#include "plan/journals.h"
#include "plan/launch.h"
#include "plan/refusals.h"
#include "plan/shared_memory.h"
#include "plan/sums.h"
#include "plan/tapes.h"
#include "plan/unrolling.h"
#include "reproduce/reproduce.h"
#include "tidy/tidy.h"
#include "tree/uses.h"
#include "tree/verify.h"

namespace adgen {
namespace {

// Leaves as few accesses as possible to arrays that change, and gives their loads names.
void simplifyMemory(Kernel& kernel, Assumptions* assumptions) {
  Block& body = kernel.body;
  {
    const Accesses accesses(kernel, assumptions);
    body = promoteElements(body, Prover(accesses, assumptions));
  }
  tidy(body, {.stores = true});
  VarSet changing;
  {
    const Accesses accesses(kernel, assumptions);
    const Prover prover(accesses, assumptions);
    for (const auto& [array, list] : accesses.byArray())
      if (array->isLocal() || prover.isReadBack(array)) changing.insert(array);
  }
  nameLoads(body, changing);
  verify(body, "simplifying memory");
}

ActivityQuestion withProducts(ActivityQuestion question, const std::vector<Product>& products) {
  for (const Product& product : products) question.inputs.insert(product.sums);
  return question;
}

// The steps from a kernel whose memory has been simplified, with the analyses that they share.
class Derivation {
 public:
  Derivation(Kernel& kernel, Strategy strategy, const std::vector<Product>& products, AdjointKernel& adjoint,
             KernelParameters& parameters, Assumptions* assumptions)
      : kernel_(kernel),
        strategy_(strategy),
        adjoint_(adjoint),
        parameters_(parameters),
        assumptions_(assumptions),
        isDeviceFunction_(kernel.signature.isDeviceFunction),
        accesses_(kernel, assumptions),
        prover_(accesses_, assumptions),
        activity_(kernel.body, withProducts(questionFor(kernel, prover_), products)),
        tapes_(accesses_, assumptions, !isDeviceFunction_) {
    activity_.refuseUnknownDerivatives(kernel.body);
    arrays_ = planArrays(kernel, prover_, activity_, parameters);
    planProducts(products, accesses_, arrays_);
    for (const Product& product : products) productSums_.insert(product.sums);
  }

  // False if the strategy gains nothing.
  bool run(HelperAdjoints& helpers) {
    reverseBody(helpers);
    if (strategy_ == Strategy::Usual) skipZeroSeeds(adjoint_, arrays_);
    if (!isDeviceFunction_) sumOverGrid(adjoint_, arrays_, prover_);
    if (transforms()) expandShortLoops(adjoint_.body);
    const bool gathers =
        strategy_ == Strategy::Box && gatherStencils(kernel_, adjoint_, arrays_, parameters_, *assumptions_);
    if (strategy_ == Strategy::Rows && !holdRows(kernel_, adjoint_, arrays_, parameters_)) return false;
    placeAdds();
    const std::int64_t pack =
        strategy_ == Strategy::Box && !gathers ? packAccesses(kernel_, adjoint_, arrays_, accesses_, *assumptions_) : 1;
    if (strategy_ == Strategy::Box && !gathers && pack == 1) return false;
    if (!kernel_.box.empty())
      spreadOver(kernel_.box, pack, adjoint_, parameters_);
    else if (transforms())
      assignOverwritten(kernel_, adjoint_, arrays_, *assumptions_);
    if (transforms()) {
      loadEarly(adjoint_, arrays_, prover_);
      sumOverWarps(adjoint_, arrays_);
      if (!kernel_.signature.isReproducible) joinAtomics(adjoint_.body);
      pairSinesAndCosines(adjoint_.body);
      tidyAdjoint();
      shortenLastTrips(adjoint_.body);
      collectWrapTests(adjoint_);
    }
    if (adjoint_.capacity) spareGuardsOfFullRows(kernel_, adjoint_, parameters_);
    if (kernel_.signature.isReproducible) makeReproducible(kernel_, adjoint_, arrays_, prover_, parameters_);
    placeMemory();
    return true;
  }

 private:
  bool transforms() const { return strategy_ != Strategy::Plain; }

  VarSet refilledTiles() const {
    VarSet tiles;
    for (const Var& var : transforms() ? mentionsOf(kernel_.body) : VarSet{}) {
      const std::vector<Expr> tests = assumptions_->tests;
      if (var->isShared() && isRefilled(var, accesses_))
        tiles.insert(var);
      else
        assumptions_->tests = tests;
    }
    return tiles;
  }

  void reverseBody(HelperAdjoints& helpers) {
    const VarSet tiles = refilledTiles();
    const bool readsSaved = strategy_ == Strategy::Usual || strategy_ == Strategy::Product;
    const VarSet saved = readsSaved ? readableOutputs(kernel_, accesses_) : VarSet{};
    const Selection selection(kernel_.body, activity_, arrays_.finalStores);
    const auto areTripsApart = [&](const Stmt& loop, const Var& array) {
      return (arrays_.workingCopies.contains(array) ? prover_ : prover_.withoutTests())
          .areTripsApart(loop, only(accesses_.of(array), [&](const Access& access) { return access.isInside(loop); }));
    };
    Reversed reversed =
        reverse(kernel_.body, {.activity = activity_,
                               .selection = selection,
                               .helpers = helpers,
                               .adjoints = arrays_.adjoints,
                               .workingCopies = arrays_.workingCopies,
                               .areTripsApart = areTripsApart,
                               .mayOverwrite = [&](const Stmt& store) { return prover_.mayOverwrite(store); },
                               .scheduleOf = [&](const Stmt& loop) { return tapes_.scheduleOf(loop); },
                               .exchanged = arrays_.exchanged,
                               .refilled = tiles,
                               .marked = saved,
                               .isLong = [&](const Stmt& loop) { return transforms() && tapes_.isLong(loop); }});
    adjoint_.body = std::move(reversed.body);
    saves_ = std::move(reversed.saves);
    tapes_.setTripsPerSlot(std::move(reversed.tripsPerSlot));
    verify(adjoint_.body, "reversing");
    readSavedOutputs(adjoint_, saved, productSums_, prover_);
    if (!reversed.recounts.empty()) spareForwardLoops(reversed.recounts, tiles);
    tidy(adjoint_.body, {});
    refuseUnrepeatableCalls(adjoint_.body, Mode::Reverse);
    const VarSet used = mentionsOf(adjoint_.body);
    for (const auto& [witness, method] : reversed.methods)
      if (used.contains(witness)) adjoint_.explain(method);
  }

  void spareForwardLoops(const Substitution& recounts, const VarSet& tiles) {
    Results kept;
    for (const auto& [sum, again] : recounts) kept.variables.insert(again->var);
    Block body = adjoint_.body;
    tidy(body, kept);
    if (!useRecounts(body, recounts, tiles, arrays_)) return;
    adjoint_.body = std::move(body);
    adjoint_.explain("The reverse loop also forms the forward loop's sums, so that loop isn't run.");
  }

  void tidyAdjoint() {
    Results kept;
    for (const Stmt& declaration : adjoint_.prologue) kept.variables.insert(declaredBy(declaration));
    tidy(adjoint_.body, kept);
  }

  void placeAdds() {
    sumWithinThread(adjoint_.body, arrays_);
    fenceSharedMemory(adjoint_.body);
    removeIdleBarriers(adjoint_.body, arrays_.exchanged);
    placeAccumulations(adjoint_.body, arrays_, prover_, assumptions_, isDeviceFunction_);
    tidyAdjoint();
    shareSubexpressions(adjoint_.body);
    tidyAdjoint();
  }

  void placeMemory() {
    adjoint_.decisions.variables = decisionsOn(kernel_, activity_, adjoint_.body, arrays_.workingCopies);
    guardDoubtfulReads(adjoint_.body, arrays_);
    keepJournals(adjoint_, kernel_, arrays_, prover_, tapes_, saves_, parameters_);
    tapes_.place(adjoint_, saves_, parameters_);
    placeSharedMemory(adjoint_, parameters_, assumptions_, isDeviceFunction_, Mode::Reverse);
    if (isDeviceFunction_) refuseLauncherWork(kernel_, adjoint_, parameters_);
    if (transforms()) layOutSharedArrays(adjoint_, parameters_);
    planWalk(adjoint_, parameters_, transforms());
    Block whole;
    for (Block* part : {&adjoint_.prologue, &adjoint_.body, &adjoint_.epilogue}) {
      unrollOverLocalArrays(*part);
      append(whole, *part);
    }
    verify(whole, "planning");
  }

  Kernel& kernel_;
  Strategy strategy_;
  AdjointKernel& adjoint_;
  KernelParameters& parameters_;
  Assumptions* assumptions_;
  bool isDeviceFunction_;
  const Accesses accesses_;
  const Prover prover_;
  const Activity activity_;
  TapePlanner tapes_;
  ArrayPlan arrays_;
  VarSet productSums_;
  VarMap<const Stmt*> saves_;
};

}  // namespace

std::optional<AdjointKernel> deriveKernel(Kernel kernel, Strategy strategy, const Module& module,
                                          HelperAdjoints& helpers, Assumptions* assumptions) {
  guardCarvedMemory(kernel, assumptions);
  simplifyMemory(kernel, assumptions);
  if (strategy != Strategy::Plain) checkWraps(kernel);
  AdjointKernel adjoint;
  KernelParameters parameters(kernel, module);
  std::vector<Product> products;
  if (strategy == Strategy::Product) {
    products = extractContractions(kernel, adjoint, parameters, *assumptions);
    if (products.empty()) return std::nullopt;
    if (adjoint.routine) {
      requireSmallUnsigned(adjoint, *assumptions);
      return adjoint;
    }
  }
  if (!Derivation(kernel, strategy, products, adjoint, parameters, assumptions).run(helpers)) return std::nullopt;

  const bool hasOneInput =
      llvm::count_if(kernel.signature.arguments(), [](const Argument* a) { return a->role == Role::In; }) < 2;
  if (assumptions && hasOneInput) assumptions->distinctAdjoints = false;
  adjoint.parameters = parameters.usedBy(adjoint, hasOneInput || (assumptions && assumptions->distinctAdjoints));
  if (assumptions) requireSmallUnsigned(adjoint, *assumptions);
  return adjoint;
}

}  // namespace adgen
