#include "fast/shared_layout.h"

#include <llvm/ADT/STLExtras.h>

#include "plan/shared_memory.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::size_t kFewestGrouped = 4;
constexpr std::uint64_t kWidestLoad = 16, kBankRowBytes = 128;

struct Reads {
  Var array;
  std::vector<Expr> indices;
};

// Of the flat arrays that a loop reads, in the order of their first reads. An array that is ever used whole is left
// out.
std::vector<Reads> findReads(const AdjointKernel& adjoint) {
  std::vector<Reads> all;
  VarSet usedWhole, readInLoop;
  forEachStmt(adjoint.body, [&](const Stmt& stmt) {
    if (stmt.as<Loop>()) readInLoop.merge(mentionsOf(stmt));
    for (const Expr& expr : expressionsOf(stmt))
      forEachNode(expr, [&](const Expr& node) {
        const Var& var = node->var;
        if (!var || var->isAdjoint || !llvm::is_contained(adjoint.shared, var->root) || node == targetOf(stmt)) return;
        if (node->operands.size() != 1 || !node->type->isScalar()) return static_cast<void>(usedWhole.insert(var));
        auto reads = std::ranges::find(all, var, &Reads::array);
        if (reads == all.end()) reads = all.insert(reads, {var});
        reads->indices.push_back(node->operands[0]);
      });
  });
  std::erase_if(
      all, [&](const Reads& reads) { return usedWhole.contains(reads.array) || !readInLoop.contains(reads.array); });
  return all;
}

bool isReadWith(const Reads& member, const Reads& leader) {
  return member.array->root->type->length == leader.array->root->type->length &&
         member.array->scalarType()->bytes == leader.array->scalarType()->bytes &&
         llvm::all_of(member.indices, [&](const Expr& index) {
           return llvm::any_of(leader.indices, [&](const Expr& other) { return equal(index, other); });
         });
}

// Replaces the arrays by members of a new one; `path` leads from that to the struct.
void merge(const std::vector<RootPtr>& arrays, const RootPtr& whole, const std::string& path, AdjointKernel& adjoint) {
  Substitution members;
  for (const Var& var : mentionsOf(adjoint.body)) {
    if (!llvm::is_contained(arrays, var->root)) continue;
    Variable member = *var;
    member.root = whole;
    member.path = path + "." + var->root->name + var->path;
    members[var] = refTo(makeVariable(std::move(member)));
  }
  substitute(adjoint.body, members);
  std::erase_if(adjoint.shared, [&](const RootPtr& array) { return llvm::is_contained(arrays, array); });
  adjoint.shared.push_back(whole);
}

// Whether the static arrays can grow by that much.
bool hasRoomFor(std::uint64_t bytes, const AdjointKernel& adjoint) {
  for (const RootPtr& array : adjoint.shared) bytes += llvm::alignTo(array->type->bytes, kWidestLoad);
  return bytes <= kStaticSharedBytes;
}

void formRecords(AdjointKernel& adjoint, KernelParameters& parameters) {
  for (std::vector<Reads> left = findReads(adjoint); !left.empty();) {
    const Reads leader = left.front();
    Type record{.kind = TypeKind::Struct};
    std::vector<RootPtr> arrays;
    std::erase_if(left, [&](const Reads& member) {
      if (!isReadWith(member, leader)) return false;
      arrays.push_back(member.array->root);
      record.fields.push_back({arrays.back()->name, member.array->scalarType()});
      return true;
    });
    const std::uint64_t used = arrays.size() * leader.array->scalarType()->bytes;
    const std::uint64_t length = leader.array->root->type->length;
    record.alignment = std::min(kWidestLoad, llvm::PowerOf2Ceil(used));
    record.bytes = llvm::alignTo(used, record.alignment);
    if (arrays.size() < 2 || !hasRoomFor((record.bytes - used) * length, adjoint)) continue;
    const TypePtr type = arrayOf(std::make_shared<const Type>(record), length);
    merge(arrays, std::make_shared<const Root>(Root{parameters.claim("staged"), type, true}), "[]", adjoint);
  }
}

// Lanes add to one index of several adjoints at once, so each of those starts in another bank.
void groupTheRest(AdjointKernel& adjoint, KernelParameters& parameters) {
  std::vector<RootPtr> arrays = adjoint.shared;
  std::erase_if(arrays, [](const RootPtr& array) { return innermostElement(array->type)->isStruct(); });
  if (arrays.size() < kFewestGrouped || !hasRoomFor(arrays.size() * kWidestLoad, adjoint)) return;
  std::set<RootPtr> adjoints;
  for (const Var& var : mentionsOf(adjoint.body))
    if (var->isAdjoint) adjoints.insert(var->root);
  Type group{.kind = TypeKind::Struct, .alignment = kWidestLoad};
  for (const RootPtr& array : arrays) {
    const TypePtr& type = array->type;
    const bool isPadded = adjoints.contains(array) && type->element->isScalar() && type->bytes % kBankRowBytes == 0;
    group.fields.push_back({array->name, isPadded ? arrayOf(type->element, type->length + 1) : type});
  }
  merge(arrays,
        std::make_shared<const Root>(Root{parameters.claim("shared"), std::make_shared<const Type>(group), true}), "",
        adjoint);
}

}  // namespace

void layOutSharedArrays(AdjointKernel& adjoint, KernelParameters& parameters) {
  formRecords(adjoint, parameters);
  groupTheRest(adjoint, parameters);
}

}  // namespace adgen
