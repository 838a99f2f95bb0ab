#include "host/roles.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/roles.h"
#include "plan/parameters.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

struct Touch {
  const Stmt* stmt;
  bool isWrite;
  bool isSure;             // the pointer has no other region to point into
  std::string argument;    // of the callee
  bool isByValue = false;  // an element is read, to be passed to an operation
};

// In the order in which they are written.
std::vector<Touch> touchesOf(const Region& region, const Block& body) {
  std::vector<Touch> touches;
  const auto isIts = [&](const Var& var) { return llvm::is_contained(llvm::make_second_range(region.variables), var); };
  forEachStmt(body, [&](const Stmt& stmt) {
    if (const Operation* operation = operationOf(stmt)) {
      // An element may be read to be passed by value.
      const Expr& made = stmt.as<Invoke>()->call;
      if (anyNode(made, [&](const Expr& node) { return node->var && isIts(node->var) && !isVariable(node); }))
        touches.push_back({&stmt, false, !anyNode(made, isLazy), "", true});
      for (const bool isWrite : {false, true})
        for (const Operation::Array& array : operation->arrays)
          if ((isWrite ? array.isWritten : array.isRead) &&
              llvm::any_of(array.regions, [&](const RegionPtr& own) { return own.get() == &region; }))
            touches.push_back({&stmt, isWrite, array.regions.size() == 1, array.name});
      return;
    }
    VarSet read;
    addOwnReads(stmt, read);
    if (llvm::any_of(read, isIts)) touches.push_back({&stmt, false, !anyNode(expressionsOf(stmt).front(), isLazy)});
    if (llvm::any_of(ownWrites(stmt), isIts)) touches.push_back({&stmt, true, true});
  });
  return touches;
}

// Of the first touch, which is a read. A kernel may read what it has stored, and a library is only taken to read.
bool readsOldContents(const std::vector<Touch>& touches, const KernelOf& kernelOf) {
  const Touch& first = touches.front();
  const Operation* operation = operationOf(*first.stmt);
  if (!operation || first.isByValue) return true;
  if (operation->unknown) return false;
  if (touches.size() == 1 || touches[1].stmt != first.stmt) return true;
  return operation->kind == Operation::Kind::Launch && readsOldContentsOf(kernelOf(*operation), first.argument);
}

void settle(Argument& argument, const std::vector<Touch>& touches, bool infersRole, const KernelOf& kernelOf) {
  const std::string name = quote(argument.name);
  const auto store = llvm::find_if(touches, [](const Touch& touch) { return touch.isWrite && touch.isSure; });
  const bool mayWrite =
      store != touches.end() || (llvm::any_of(touches, std::mem_fn(&Touch::isWrite)) && !argument.type->constElement);
  const bool readsFirst = !touches.empty() && !touches.front().isWrite;
  if (infersRole && holdsFloats(argument.element()))
    argument.role = !mayWrite ? Role::In : readsFirst ? Role::InOut : Role::Out;
  if (argument.role == Role::In && store != touches.end())
    refuse(store->stmt->origin->location, name + " is declared 'in', but the function writes it here",
           "declare it inout(" + argument.name + ")");
  if (argument.role == Role::Out && readsFirst && touches.front().isSure && readsOldContents(touches, kernelOf))
    refuse(touches.front().stmt->origin->location,
           name + " is declared 'out', but this reads what it held before the call",
           "declare it inout(" + argument.name + "), or store it first");
  argument.written = mayWrite && argument.role != Role::In;
  argument.read =
      !argument.isArray() || (argument.role != Role::Out && !llvm::all_of(touches, std::mem_fn(&Touch::isWrite)));
  argument.isMixed = !llvm::all_of(touches, std::mem_fn(&Touch::isSure));
}

}  // namespace

const Argument* argumentOf(const Kernel& function, const Region& region) {
  return argumentOf(function, region.variables.begin()->second);
}

void refuseStoresOutside(const Kernel& function) {
  for (const RegionPtr& region : function.regions) {
    if (region->kind == Region::Kind::Allocation || region->kind == Region::Kind::State ||
        argumentOf(function, *region))
      continue;
    for (const Touch& touch : touchesOf(*region, function.body))
      if (touch.isWrite && touch.isSure &&
          !(touch.stmt->as<Invoke>() && touch.stmt->as<Invoke>()->call->callee->isUnrepeatable))
        refuse(
            touch.stmt->origin->location,
            "this writes to " + quote(region->name) + ", memory that the function is not passed and doesn't allocate",
            "allocate it with cudaMalloc into a plain local pointer, or pass it as a parameter with its size(...)");
  }
}

void settleHostRoles(Kernel& function, const KernelOf& kernelOf) {
  for (Parameter& parameter : function.signature.parameters)
    for (Argument& argument : parameter.arguments) {
      const auto region = llvm::find_if(function.regions,
                                        [&](const RegionPtr& own) { return argumentOf(function, *own) == &argument; });
      settle(argument, region == function.regions.end() ? std::vector<Touch>{} : touchesOf(**region, function.body),
             function.infersRoles && parameter.passing != Passing::Result && !argument.isVariable, kernelOf);
      argument.isOnHost = region != function.regions.end() && !(*region)->isOnDevice;
      checkClauses(argument, function.signature.location);
      if (argument.isArray() && (argument.written || argument.role != Role::Constant))
        requireSize(argument, function.signature.location, "to follow it through a host function");
    }
  nameAdjoints(function.signature);
}

ActivityQuestion hostQuestionFor(const Kernel& function) {
  ActivityQuestion question;
  for (const Var& var : mentionsOf(function.body)) {
    const Argument* argument = argumentOf(function, var);
    if (!argument || !var->scalarType()->isFloat()) continue;
    if (argument->isInput()) question.inputs.insert(var);
    if (argument->isOutput()) question.outputs.insert(var);
  }
  return question;
}

void requireSizes(const Kernel& function, const std::vector<RegionPtr>& regions, const Location& at) {
  for (const RegionPtr& region : regions) {
    const Argument* argument = argumentOf(function, *region);
    if (argument) requireSize(*argument, at, "since it may stand in for an array that has a derivative");
    if (!argument && region->kind != Region::Kind::Allocation)
      refuse(at,
             quote(region->name) + " may stand in for an array that has a derivative, and adgen doesn't know its size",
             "pass it as a parameter, with its size(...)");
  }
}

}  // namespace adgen
