// Plain questions about Clang's declarations.
#pragma once

#include <clang/AST/Decl.h>

namespace adgen {

bool isHostFunction(const clang::FunctionDecl& function);
bool isOverloaded(const clang::FunctionDecl& function);
// The `p<3>` of `map<p<3>>`, which Clang prints without its own arguments; else null.
const clang::FunctionDecl* templateInstanceAmongArgumentsOf(const clang::FunctionDecl& function);

// "::space::Class::name", without anonymous and inline namespaces.
std::string fullNameOf(const clang::FunctionDecl& function);
// The named namespaces around a declaration, outermost first.
std::vector<std::string> namespacesOf(const clang::Decl& declaration);

// Every function and variable declared in namespaces and classes, templates' patterns included.
void forEachDeclaration(const clang::DeclContext& context,
                        llvm::function_ref<void(const clang::DeclaratorDecl&)> visit);

}  // namespace adgen
