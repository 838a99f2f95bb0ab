// Coordinates that wrap around. Adding the same offset to all of 0 to n - 1, modulo n, only puts them in another order.
#pragma once

#include "analysis/accesses.h"

namespace adgen {

constexpr const char* kCheckedWrap = "adgen::wrapped";

// (value, period): the value, once the device has seen that it lies within the period.
inline bool isCheckedWrap(const Expr& node) { return node->callee && node->callee->name == kCheckedWrap; }

struct Wrap {
  Polynomial residue, period;  // the value differs from the former by a multiple of the latter
};
// For a remainder, or a choice among values that differ by whole periods, however it is written.
std::optional<Wrap> wrapOf(AtomId id, const Atoms& atoms);

// As proveOwners, for indices that hold checked wraps.
std::optional<std::vector<Expr>> proveOwnersOfRotated(Atoms& atoms, const AccessList& accesses,
                                                      const std::set<AtomId>& owners, AtomTest varies);

// Whether every index of one lies below every index of the other, as in two planes of one array.
bool lieApart(Atoms& atoms, const Access& a, const Access& b);

}  // namespace adgen
