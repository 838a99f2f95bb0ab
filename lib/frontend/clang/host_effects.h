// What host code that isn't imported may do, judged from its text.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <vector>

namespace adgen {

// Whether it and all of the user's functions that it calls at most free things, log and keep time. Its arguments aside.
bool leavesDataAlone(const clang::FunctionDecl& function);

// Whether a class is no more than its members: one of the user's whose destructor can be left out, or one of the few
// plain ones of a library.
bool canDissolveOnHost(const clang::CXXRecordDecl& record);

// The __device__ and __constant__ variables that a kernel or what it calls may touch.
std::vector<const clang::VarDecl*> deviceVariablesReachedBy(const clang::FunctionDecl& kernel);

bool isDeviceVariable(const clang::VarDecl& variable);

}  // namespace adgen
