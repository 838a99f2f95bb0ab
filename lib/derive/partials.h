// What the two modes share.
#pragma once

#include "tree/walk.h"

namespace adgen {

// Or a tangent.
inline Var makeAdjoint(const std::string& of, const TypePtr& type, Standing standing = Standing::Temporary) {
  return makeVariable({.name = "d_" + of, .type = type, .standing = standing, .isAdjoint = true});
}

// `adjoint` times a partial of these arguments, written from left to right without parentheses.
Expr scaled(const Expr& adjoint, const Expr& partial, const Substitution& arguments);

}  // namespace adgen
