// What host code that isn't imported may do, judged from its text.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <vector>

namespace adgen {

// Of a function and all of the user's that it calls. What it does to its own object and its references is left out.
struct Effects {
  bool touchesData = false;  // it does more than to free things, log, keep time and assign these:
  std::vector<const clang::VarDecl*> globals;
};
Effects effectsOf(const clang::FunctionDecl& function);

// The user's destructors that may run when an object of this type ends.
std::vector<const clang::FunctionDecl*> destructorsOf(clang::QualType type);

// Whether a class is no more than its members: one of the user's, or one of the few plain ones of a library.
bool canDissolveOnHost(const clang::CXXRecordDecl& record);

// The __device__ and __constant__ variables that a kernel or what it calls may touch.
std::vector<const clang::VarDecl*> deviceVariablesReachedBy(const clang::FunctionDecl& kernel);

bool mayCopyToSymbols(const clang::FunctionDecl& function);
bool mayRead(const clang::FunctionDecl& function, const clang::VarDecl& global);

bool isDeviceVariable(const clang::VarDecl& variable);
// Whether it is a global of the user's, in host memory, that can change.
bool isHostState(const clang::VarDecl& variable);

}  // namespace adgen
