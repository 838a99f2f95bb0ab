// C++'s objects, pointers and aggregates, in terms of the tree's scalars.
//
// The importer runs the source symbolically: an lvalue evaluates to a Place, an rvalue to a Value, and side effects
// become statements. A struct dissolves into a variable for each member, and a pointer into the array that it points
// into and an integer offset. If it may point into several, a load becomes a selection and a store a branch.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "tree/stmt.h"

namespace adgen {

struct Object;

struct Place {
  std::shared_ptr<Object> object;
  TypePtr type;
  std::string path;             // ".x[].mass"
  std::vector<Expr> indices;    // one for each "[]"
  std::vector<TypePtr> levels;  // the array or pointer that each of them indexes

  // In shared memory that is carved by hand, a place is just one index, which counts steps of this many bytes.
  std::uint64_t grain = 0;

  // The first of these whose `when` holds stands in for this place. They have no alternatives of their own.
  std::vector<Place> alternatives;
  Expr when;

  bool isElement() const { return path.ends_with(']'); }
  bool isBehindPointer() const { return std::ranges::any_of(levels, &Type::isPointer); }
  // The first element of an array, or what a pointer parameter points to.
  Place entered() const;
  bool hasSameBase(const Place& other) const {
    return object == other.object && path == other.path && grain == other.grain;
  }
};

// Applies `change` to each alternative, and to what is left without them.
Place eachOf(Place place, llvm::function_ref<Place(Place)> change);
Place retyped(Place place, const TypePtr& type);
// The alternatives, and last the place without them.
std::vector<Place> optionsOf(Place place);

struct Value {
  Expr scalar;
  std::optional<Place> target;  // of a pointer, unless it is always null
  std::vector<Value> parts;     // of a struct or array
  Expr nullWhen;                // of a pointer that is sometimes null
};

// `condition ? then : otherwise`. Neither side's indices are evaluated unless it is chosen.
Value choose(const Expr& condition, Value then, const Value& otherwise);

// A local pointer.
struct PointerSlot {
  std::vector<Place> targets;  // what it has been seen to point into; their indices are `offsets`
  bool mayBeNull = false;
  std::vector<Var> offsets;
  Var choice;  // the present target's position, or -1 for null
};

struct Object {
  std::string name;
  unsigned age = 0;  // orders locals by declaration
  RootPtr root;      // null for a local
  Storage storage = Storage::Local;
  bool inactive = false;
  std::map<std::string, Var> scalars;  // by path; in carved memory, by type
  std::map<std::string, PointerSlot> pointers;
};

// What comes to light too late to be acted on, so that the code must be imported again.
struct Findings {
  std::set<std::string> assignedParameters;  // they need local copies
  std::set<std::string> carvedArrays;        // shared, and used as another type

  friend bool operator==(const Findings&, const Findings&) = default;
};

class Builder {
 public:
  OriginPtr origin;       // of the statements being emitted
  Location location;      // that a refusal points to
  bool inactive = false;  // under `#pragma adgen inactive`
  Findings findings;

  [[noreturn]] void refuse(std::string message, std::string remedy) const;

  void emit(decltype(Stmt::node) node);
  void emit(Block block);
  // The statements that `build` emits, held back.
  Block capture(llvm::function_ref<void()> build);

  static Place external(const RootPtr& root, Storage storage);
  // A new local, which starts as zero if there is no `value`.
  Place declare(const std::string& name, const TypePtr& type, Standing standing, const Value* value = nullptr);
  Place member(const Place& whole, const std::string& name) const;
  static Place firstElement(const Place& array);
  Place advance(Place place, const Expr& elements) const;

  Value load(const Place& place);
  void store(const Place& place, Value value);
  // Emits what `build` does to a place with no alternatives, in a branch for each if it has some.
  void branchOver(const Place& place, llvm::function_ref<void(const Place&)> build);
  // The scalar at a place as the target of an assignment.
  Expr scalarAt(const Place& place);
  // Every variable that holds a part of the object at a place, or of its neighbours in an array.
  std::vector<Var> variablesAt(const Place& place);
  Value zero(const TypePtr& type) const;
  // pointers.cpp
  // A loop's body: `build` runs again until the pointers from outside gain no more targets.
  Block captureTrips(llvm::function_ref<void()> build);
  static bool pointsIntoItself(const Place& place);
  static Expr isNull(const Value& pointer);
  // The offsets of two pointers into one array.
  std::pair<Expr, Expr> offsets(const Value& a, const Value& b) const;

  // Fix what an expression is worth now, so that later statements can't change it.
  Expr pin(const Expr& expr, const std::string& name);
  void pin(Value& value, const std::string& name);
  void pin(Place& place, const std::string& name);

 private:
  void declareParts(const Place& place, const std::string& name, Standing standing, const Value* value);
  void declarePointer(const Place& place, const std::string& name, const Value* value);
  std::vector<Place> partsOf(const Place& whole) const;
  Value loadPointer(const Place& place) const;
  void storePointer(const Place& place, Value value);
  Expr admit(const Place& pointer, const Value& value);
  void storeParts(const Place& place, const Value& value);
  Expr stored(const Place& place, const Expr& value) const;
  [[noreturn]] void refuseType(const TypePtr& type) const;

  Block* block_ = nullptr;
  unsigned locals_ = 0;
  unsigned oldestWidened_ = 0;  // the least age of the pointers that gained a target in the present loop
};

}  // namespace adgen
