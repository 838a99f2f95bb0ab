// Braced lists, which initialise the structs and arrays of the support code.
#pragma once

#include "tree/expr.h"

namespace adgen {

// "{a, b, c}". There is at least one member.
inline Expr braced(const std::vector<Expr>& members, const TypePtr& type) {
  Callee list{.form = {"{"}};
  list.form.resize(members.size(), ", ");
  list.form.emplace_back("}");
  return call(std::make_shared<const Callee>(std::move(list)), members, type);
}

}  // namespace adgen
