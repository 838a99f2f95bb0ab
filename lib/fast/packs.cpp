#include "fast/packs.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "analysis/spelling.h"
#include "fast/atomics.h"
#include "fast/filling.h"
#include "tidy/tidy.h"
#include "tree/algebra.h"
#include "tree/runtime_calls.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::uint64_t kPackBytes = 16;
constexpr std::size_t kMostPacks = 12;  // each takes four registers

// An element that each point has next to its neighbour's.
struct Stream {
  Var array;
  Affine index;
  AccessList accesses;
  Expr first;  // the thread's first element
  bool isWritten = false, isAtomic = false;
  Var values;
};

class Packer {
 public:
  Packer(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays, const Accesses& forward)
      : point_(kernel.withBody(adjoint.body)),
        accesses_(point_, nullptr),
        adjoint_(adjoint),
        arrays_(arrays),
        forward_(forward) {}

  bool findStreams() {
    for (const auto& [array, all] : accesses_.byArray())
      for (const Access* access : all)
        if (array->isMemory() && access->kind != Access::Kind::Unknown && !addToStream(*access)) return false;
    return !streams_.empty();
  }

  // A pack is stored whatever guards its elements, so they must have one owner without those guards.
  bool ownsWholePacks(Assumptions& assumptions) const {
    return llvm::all_of(streams_, [&](const Stream& stream) {
      if (!stream.isWritten || stream.isAtomic) return true;
      const AccessList& guarded = arrays_.byAdjoint.at(stream.array).accesses;
      if (llvm::all_of(guarded, [](const Access* access) { return access->facts.empty(); })) return true;
      std::deque<Access> copies;
      AccessList unguarded;
      for (const Access* access : guarded) {
        copies.emplace_back(*access).facts.clear();
        unguarded.push_back(&copies.back());
      }
      return Prover(forward_, &assumptions).isOwned(unguarded);
    });
  }

  std::int64_t run(Assumptions& assumptions) {
    std::uint64_t widest = 0;
    for (const Stream& stream : streams_) widest = std::max(widest, stream.first->type->bytes);
    count_ = static_cast<std::int64_t>(kPackBytes / widest);
    const Coordinate& along = point_.box.front();
    const Expr length = binary(Op::Subtract, cast(along.end, offsetType()), integerLiteral(along.first, offsetType()));
    assumptions.require(binary(Op::Equal, binary(Op::Remainder, length, integerLiteral(count_, offsetType())),
                               integerLiteral(0, offsetType())));

    const OriginPtr origin = point_.body.front().origin;
    Block loads, stores;
    for (Stream& stream : streams_) {
      stream.values = makeVariable({.name = stream.array->name + "_pack",
                                    .type = arrayOf(stream.first->type, count_),
                                    .isAdjoint = stream.array->isAdjoint});
      requireAlignment(stream, assumptions);
      const Expr values = refTo(stream.values), address = unary(Op::Address, stream.first);
      const auto move = [&](const char* function, std::vector<Expr> arguments, const Var& changed) {
        const bool adds = stream.isAtomic && changed == stream.array;
        const Stmt stmt{Invoke{call(function, std::move(arguments), intType(), true), {changed}}, origin, false,
                        adds ? "several threads use these elements" : ""};
        return arrays_.mayBeNull(stream.array) ? Stmt{If{isPassed(stream.array), {stmt}, {}}, origin} : stmt;
      };
      const bool startsAsZero = stream.isAtomic || (stream.isWritten && fills(stream, assumptions));
      loads.push_back(
          {Declare{stream.values,
                   startsAsZero || arrays_.mayBeNull(stream.array) ? literal(0, stream.first->type) : nullptr},
           origin});
      if (!startsAsZero) loads.push_back(move("adgen::load_pack", {values, address}, stream.values));
      if (stream.isWritten)
        stores.push_back(
            move(stream.isAtomic ? runtime::kAddPack : runtime::kStorePack, {address, values}, stream.array));
    }
    member_ = refTo(makeLocal("member", intType()));
    Block each = rebuild(point_.body);
    const Expr place = refTo(makeLocal(along.var->name + "_here", along.var->type));
    substitute(each, {{along.var, place}});
    each.insert(each.begin(),
                {Declare{place->var, binary(Op::Add, refTo(along.var), cast(member_, place->type))}, origin});
    adjoint_.body = std::move(loads);
    adjoint_.body.push_back(
        {Loop{upTo(member_->var, integerLiteral(count_)), nullptr, std::move(each), "unroll"}, origin});
    append(adjoint_.body, std::move(stores));
    adjoint_.explain("Each thread takes " + std::to_string(count_) +
                     " neighbouring points, and moves their elements as packs.");
    return count_;
  }

 private:
  bool movesWithX(const Polynomial& value) const {
    const Atoms& atoms = accesses_.atoms();
    return llvm::any_of(value.atoms(), [&](AtomId id) {
      return id == 0 || (!atoms[id].isUniform && !Atoms::isThreadPosition(id) && !atoms[id].isTrip);
    });
  }

  // The launcher must be able to see its address, and the source must touch it at every point, so that it exists.
  bool suitsPacks(const Var& array) const {
    const auto adjoint = arrays_.byAdjoint.find(array);
    const Var primal = adjoint == arrays_.byAdjoint.end() ? array : adjoint->second.primal;
    const Argument* argument = argumentOf(point_, primal);
    const AccessList& all = forward_.of(primal);
    const auto isCertain = [&](const Access* access) {
      return llvm::any_of(all, [&](const Access* other) {
        return other->index == access->index && other->around.size() == 1 && other->facts.empty();
      });
    };
    return argument && !argument->isVariable && !array->storedAs && array->type->element->isScalar() &&
           sameType(argument->element(), array->scalarType()) && !argument->declared &&
           (primal == array || array->root->name == argument->adjointName) && llvm::all_of(all, isCertain);
  }

  bool addToStream(const Access& access) {
    const Var& array = access.ref->var;
    const std::optional<AtomicAdd> atomic = atomicAddOf(*access.stmt);
    const bool isAtomic = atomic && atomic->element == access.ref;
    if (!movesWithX(access.index)) return !array->isAdjoint || arrays_.byAdjoint.at(array).seedUse == SeedUse::Read;
    const std::optional<Affine> index = affineIn(point_.box, access.index, accesses_.atoms());
    if (!index || index->strides[0] != 1 || access.subscripts.size() != 1 ||
        (access.stmt->as<Invoke>() && array->isAdjoint && !atomic &&
         arrays_.byAdjoint.at(array).seedUse != SeedUse::Read))
      return false;
    auto stream = llvm::find_if(streams_, [&](const Stream& known) {
      return known.array == array && known.accesses[0]->index == access.index;
    });
    if (stream == streams_.end()) {
      if (streams_.size() == kMostPacks || !suitsPacks(array)) return false;
      const Expr first = Speller(point_, accesses_).spell(access.index, access.ref->operands[0]->type);
      if (!first) return false;
      stream = streams_.insert(stream, {array, *index, {}, refTo(array, {first}), false, isAtomic});
    }
    stream->accesses.push_back(&access);
    stream->isWritten = stream->isWritten || isAtomic || access.writes();
    return stream->isAtomic == isAtomic;
  }

  void requireAlignment(const Stream& stream, Assumptions& assumptions) const {
    const Atoms& atoms = accesses_.atoms();
    std::vector<Expr> arguments = {refTo(stream.array), atoms.hostExpr(stream.index.base + point_.box.front().first)};
    for (const Polynomial& stride : llvm::drop_begin(stream.index.strides))
      if (!stride.isZero()) arguments.push_back(atoms.hostExpr(stride));
    assumptions.require(call("adgen::is_aligned<" + std::to_string(count_) + ">", std::move(arguments), boolType()));
  }

  bool fills(const Stream& stream, Assumptions& assumptions) const {
    std::vector<Range> ranges;
    for (AtomId axis = 0; axis < point_.box.size(); ++axis) ranges.push_back(accesses_.atoms()[axis].range);
    return stream.accesses.size() == accesses_.of(stream.array).size() &&
           claimFilling(stream.array, arrays_.byAdjoint.at(stream.array), stream.index, ranges, accesses_.atoms(),
                        adjoint_, assumptions);
  }

  Block rebuild(const Block& block) const {
    Block out;
    for (const Stmt& original : block) {
      Stmt& stmt = out.emplace_back(original);
      for (const auto& [copy, inner] : llvm::zip(blocksOf(stmt), blocksOf(original))) *copy = rebuild(*inner);
      const auto held = [&](const Expr& node) {
        for (const Stream& stream : streams_)
          for (const Access* access : stream.accesses)
            if (access->stmt == &original && equal(access->ref, node)) return refTo(stream.values, {member_});
        return node;
      };
      for (Expr* expr : expressionsOf(stmt)) *expr = rewrite(*expr, held);
      if (const auto atomic = atomicAddOf(stmt); atomic && atomic->element->var->isLocal())
        stmt = {Assign{atomic->element, plus(atomic->element, atomic->value)}, stmt.origin, stmt.cited};
    }
    return out;
  }

  const Kernel point_;  // with the adjoint's body
  const Accesses accesses_;
  AdjointKernel& adjoint_;
  const ArrayPlan& arrays_;
  const Accesses& forward_;
  std::vector<Stream> streams_;
  std::int64_t count_ = 1;
  Expr member_;
};

}  // namespace

std::int64_t packAccesses(const Kernel& kernel, AdjointKernel& adjoint, const ArrayPlan& arrays,
                          const Accesses& forward, Assumptions& assumptions) {
  const auto isInTheWay = [](const Stmt& stmt) {
    return stmt.as<Loop>() || (!stmt.as<Invoke>() && llvm::any_of(expressionsOf(stmt), hasEffects));
  };
  if (!arrays.workingCopies.empty() || anyStmt(adjoint.body, isInTheWay)) return 1;
  Packer packer(kernel, adjoint, arrays, forward);
  return packer.findStreams() && packer.ownsWholePacks(assumptions) ? packer.run(assumptions) : 1;
}

}  // namespace adgen
