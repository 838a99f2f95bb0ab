// Variables. Each holds one scalar or an array of scalars: the importer splits structs into their members.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "tree/type.h"

namespace adgen {

// A name declared outside the function's body: a parameter, a variable at namespace scope, or shared memory.
struct Root {
  std::string name;
  TypePtr type;
  bool isShared = false;          // an array in shared memory; a pointer if the launch gives its size
  bool isReference = false;       // a pointer to one element, which is spelled without the index
  std::string carvedFrom;         // for shared memory seen as one of several types, the name of the whole
  std::uint64_t carvedBytes = 0;  // and what each element takes up of that
  bool startsAsZero = false;      // of shared memory
};
using RootPtr = std::shared_ptr<const Root>;

enum class Storage : std::uint8_t {
  Local,
  Parameter,  // passed by value and never assigned
  Reference,  // a helper's adjoint parameter, which it only adds to
  Memory,     // behind a pointer parameter, or a __constant__, __device__ or __shared__ variable
  Builtin,    // threadIdx.x and its kin
  Tape,       // one value for each trip of a loop; lasts as long as the function
};

// How hard tidying tries to get rid of a local.
enum class Standing : std::uint8_t {
  Named,      // the author's, or the adjoint of one: stays
  Temporary,  // replaced by its value if that is trivial or used once
  Shorthand,  // replaced by its value if that is short
};

struct Variable;
using Var = std::shared_ptr<const Variable>;

struct Variable {
  unsigned id = 0;      // orders variables by creation
  unsigned family = 0;  // the id of the variable that it is a copy or a tape of, else its own
  std::string name;     // a local's is a wish, which the printer makes unique
  TypePtr type;         // a scalar below any number of array levels, the outermost perhaps a pointer
  Storage storage = Storage::Local;
  Standing standing = Standing::Named;
  bool isAdjoint = false;
  bool isFlag = false;  // a bool of adgen's own that starts false and is only ever set
  bool isMask = false;  // a bool that is false in the threads that only go along with a collective
  Var snapshotOf;       // it holds, or is a tape of, copies of this shared array that the whole block makes together
  std::string suffix;   // tells it from another of its name

  // What is not local is spelled as the root's name, then the path with an index in each "[]".
  RootPtr root;
  std::string path;  // ".x[].mass"

  TypePtr storedAs;  // the narrow type that it has there, though the tree sees a float

  bool isArray() const { return type->element != nullptr; }
  bool isMemory() const { return storage == Storage::Memory; }
  bool isShared() const { return root && root->isShared; }
  bool isLocal() const { return storage == Storage::Local; }
  const TypePtr& scalarType() const { return innermostElement(type); }
};

struct ByCreation {
  bool operator()(const Var& a, const Var& b) const { return a->id < b->id; }
};
using VarSet = std::set<Var, ByCreation>;
template <class T>
using VarMap = std::map<Var, T, ByCreation>;

Var makeVariable(Variable variable);
Var makeLocal(std::string name, TypePtr type, Standing standing = Standing::Named);
Var makeFlag(std::string name);
// The whole of a root that has no members.
Var makeExternal(const RootPtr& root, Storage storage);

// An array of scalars in shared memory: see Root.
Var makeShared(const std::string& name, const TypePtr& type, bool isAdjoint = false);

// One with as many elements as another, even if the launch gives their number.
Var makeSharedLike(const Var& other, const std::string& name, const TypePtr& type, bool isAdjoint = false);

// `wish`, or it with a number, whichever is first not in `taken`. Adds it there.
std::string claimName(const std::string& wish, std::set<std::string>& taken);

enum class Builtin : std::uint8_t { ThreadIdx, BlockIdx, BlockDim, GridDim };
constexpr unsigned kAxes = 3;
const Var& builtin(Builtin which, unsigned axis);
// The third part of the launch's configuration, which only the launcher reads.
const Var& dynamicSharedBytes();

}  // namespace adgen
