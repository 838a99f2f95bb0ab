// The functions of templates/runtime that one pass calls and another must recognise.
#pragma once

#include <llvm/ADT/StringRef.h>

#include "tree/expr.h"

namespace adgen::runtime {

// These add terms to the elements whose addresses are among their operands, as does any other "adgen::add_".
inline constexpr const char* kAtomicAdd = "atomicAdd";
inline constexpr const char* kAddByWarp = "adgen::add_by_warp";
inline constexpr const char* kAddAnywhere = "adgen::add_anywhere";
inline constexpr const char* kAddToShared = "adgen::add_to_shared";
inline constexpr const char* kAddPack = "adgen::atomic_add_pack";
inline constexpr const char* kAddVector = "adgen::atomic_add_vector";

// These give a store its adjoint once: claim(table, index, seed) and atomic_take(&element).
inline constexpr const char* kClaim = "adgen::claim";
inline constexpr const char* kTake = "adgen::atomic_take";

// These depend on which lanes happen to be there.
inline constexpr const char* kLanesAgreeing = "adgen::lanes_agreeing_on";
inline constexpr const char* kAnyLane = "adgen::any_lane";

inline constexpr const char* kStorePack = "adgen::store_pack";
inline constexpr const char* kClearBlock = "adgen::clear_block";

inline bool calls(const Expr& node, const char* function) { return node->callee && node->callee->name == function; }

inline bool addsAtomically(const Expr& node) {
  return calls(node, kAtomicAdd) || calls(node, kAddPack) || calls(node, kAddVector) ||
         (node->callee && node->callee->name.starts_with("adgen::add_"));
}

inline bool takesAdjoint(const Expr& node) { return calls(node, kClaim) || calls(node, kTake); }

}  // namespace adgen::runtime
