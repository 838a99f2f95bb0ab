// An array of a known, small size that the function stores to and reads back is copied in at the start and out at the
// end. That is right only if no other thread uses the array.
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "analysis/roles.h"
#include "normalize/normalize.h"
#include "tree/collectives.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::uint64_t kMostElements = 4096;

std::optional<std::uint64_t> fixedSizeOf(const Var& array, const Argument& argument) {
  if (array->root->isReference) return 1;
  std::uint64_t size = 0;
  const bool isNumber = argument.size && !llvm::StringRef(argument.size->text).trim("() ").getAsInteger(0, size);
  return isNumber && size > 0 && size <= kMostElements ? std::optional(size) : std::nullopt;
}

// Copies what has the shape of `type`, below these indices.
Stmt copyElements(const Var& to, const Var& from, const TypePtr& type, std::vector<Expr> indices,
                  const OriginPtr& origin) {
  if (!type->isArray()) return {Assign{refTo(to, indices), refTo(from, indices)}, origin};
  const Var entry = makeLocal("entry", intType());
  indices.push_back(type->length == 1 ? integerLiteral(0) : refTo(entry));
  Stmt copy = copyElements(to, from, type->element, std::move(indices), origin);
  if (type->length == 1) return copy;
  const Counter counter{entry, integerLiteral(0), Op::Less, integerLiteral(static_cast<std::int64_t>(type->length)),
                        integerLiteral(1)};
  return {Loop{counter, nullptr, {std::move(copy)}}, origin};
}

}  // namespace

void localizeArrays(Kernel& function) {
  Block before, after;
  Substitution copies;
  const Accesses accesses(function, nullptr);
  const Prover prover(accesses, nullptr);
  // Threads that passed one array would then race in the source, so each must have its own.
  const auto isSameInAllThreads = [&](const Access* access) {
    const auto picksThreads = [](const Polynomial& fact) {
      return llvm::any_of(fact.atoms(), Atoms::isThreadPosition);
    };
    return accesses.atoms().followsTrips(access->index) && llvm::none_of(access->facts, picksThreads) &&
           !access->isAtomic();
  };
  for (const auto& [array, list] : accesses.byArray()) {
    const Argument* argument = array->isMemory() ? argumentOf(function, array) : nullptr;
    const AccessList stores = only(list, [](const Access& access) { return access.writes(); });
    const std::optional<std::uint64_t> size = argument ? fixedSizeOf(array, *argument) : std::nullopt;
    if (function.signature.mode == Mode::Forward && (!argument || argument->role != Role::Scratch)) continue;
    if (!size || (!prover.isReadBack(array) && prover.isStoredOncePerThread(stores))) continue;
    const TypePtr type = arrayOf(array->type->element, *size);
    const bool isOwn =
        array->root->isReference || (!holdsBarrier(function.body) && llvm::all_of(list, isSameInAllThreads));
    if (!isOwn) continue;
    const Var copy = (copies[array] = refTo(makeLocal(array->name + "_now", type)))->var;
    const OriginPtr& origin = stores.front()->stmt->origin;
    before.push_back({Declare{copy, literal(0, copy->scalarType())}, origin});
    if (argument->read || argument->role == Role::InOut) before.push_back(copyElements(copy, array, type, {}, origin));
    if (argument->role == Role::Out || argument->role == Role::InOut)
      after.push_back(copyElements(array, copy, type, {}, origin));
  }
  substitute(function.body, copies);
  append(before, std::move(function.body));
  append(before, std::move(after));
  function.body = std::move(before);
}

}  // namespace adgen
