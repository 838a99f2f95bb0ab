// Generated code brings statements from many scopes into one, so a global's plain name may mean something else there.
#pragma once

#include <clang/AST/DeclBase.h>

#include <set>
#include <string>

#include "frontend/clang/source_map.h"

namespace adgen {

// The names in user code that could hide a global one: of parameters, shared variables, members of namespaces, and
// types that generated code can't name. Other locals are renamed when they are printed.
std::set<std::string> hidingNamesIn(const clang::DeclContext& unit, const SourceMap& sources);

// Whether generated code may declare this name, whatever the source declares.
bool isGeneratedName(llvm::StringRef name);

}  // namespace adgen
