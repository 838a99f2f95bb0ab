// Where the members of the user's types are.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

#include "check/trial.h"
#include "tree/signature.h"

namespace adgen::checking {

using adgen_check::Bytes;
using adgen_check::Real;

// The floating-point members of `count` values of a type that lie one after another from `offset`.
std::vector<Real> realsOf(const TypePtr& type, std::uint64_t count = 1, std::uint64_t offset = 0);

// The member that a path such as ".a.b" leads to; the whole value for an empty path.
std::optional<Field> memberAt(const TypePtr& type, llvm::StringRef path);

// Where in the parameter the argument is, in bytes.
std::uint64_t offsetIn(const Parameter& parameter, const Argument& argument);

// ".b" for "a.b" and "a"; none unless `name` is `whole` or a member of it.
std::optional<llvm::StringRef> pathWithin(llvm::StringRef name, llvm::StringRef whole);

}  // namespace adgen::checking
