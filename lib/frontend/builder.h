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

#include "frontend/byte_offset.h"
#include "tree/host.h"
#include "tree/mirrors.h"
#include "tree/stmt.h"

namespace adgen {

struct Object;

struct Place {
  std::shared_ptr<Object> object;
  TypePtr type;
  std::string path;             // ".x[].mass"
  std::vector<Expr> indices;    // one for each "[]"
  std::vector<TypePtr> levels;  // the array or pointer that each of them indexes

  std::uint64_t memberBytes = 0;  // what the members on the path add to its address
  // A view is a place that is known by its address alone: see views.cpp. Its path leads to the start of its region, and
  // its one index counts steps of this many bytes from there. 0 for any other place.
  std::uint64_t grain = 0;
  Expr base;  // in a host function's region, the address at which that starts
  // Around a supplied adjoint: whether it stands for the adjoint of what is there, and the parameter that led to it.
  bool isAdjoint = false;
  int parameter = -1;

  // The first of these whose `when` holds stands in for this place. They have no alternatives of their own.
  std::vector<Place> alternatives;
  Expr when;

  bool isElement() const { return !grain && path.ends_with(']'); }
  bool isBehindPointer() const { return std::ranges::any_of(levels, &Type::isPointer); }
  // The first element of an array, or what a pointer parameter points to.
  Place entered() const;
  Place at(const Field& field) const;
  std::string name() const;  // "p.x[].mass"
  bool hasSameBase(const Place& other) const {
    return object == other.object && path == other.path && grain == other.grain && isAdjoint == other.isAdjoint &&
           parameter == other.parameter;
  }
};

// Applies `change` to each alternative, and to what is left without them.
Place eachOf(Place place, llvm::function_ref<Place(Place)> change);
Place retyped(Place place, const TypePtr& type);
// The alternatives, and last the place without them.
std::vector<Place> optionsOf(Place place);

// views.cpp
bool isUntyped(const TypePtr& type);  // void, or a byte
// The region's first element, or the whole object.
Place startOfRegion(const Place& place);
// How far a place with no alternatives lies into its region.
ByteOffset offsetInRegion(const Place& place);
bool isInFlatRegion(const Place& place);  // one that is a plain run of scalars
bool shareRegion(const Place& a, const Place& b);
// A view of what lies that far beyond a place.
Place viewAt(const Place& place, const ByteOffset& further, const TypePtr& type);

struct Value {
  Expr scalar;
  std::optional<Place> target;     // of a pointer, unless it is always null
  std::vector<Value> parts;        // of a struct or array
  Expr nullWhen;                   // of a pointer that is sometimes null
  const void* function = nullptr;  // of a function pointer: the declaration
};

// `condition ? then : otherwise`. Neither side's indices are evaluated unless it is chosen.
Value choose(const Expr& condition, Value then, const Value& otherwise);

// A local pointer.
struct PointerSlot {
  std::vector<Place> targets;  // what it has been seen to point into; their indices are `offsets`
  bool mayBeNull = false;
  std::vector<Var> offsets;
  Var base;    // in host code: that of the present target
  Var choice;  // the present target's position, or -1 for null
};

struct Object {
  std::string name;
  TypePtr type;
  unsigned age = 0;  // orders locals by declaration
  RootPtr root;      // null for a local
  Storage storage = Storage::Local;
  bool inactive = false;
  bool isGlobal = false;               // a variable of the host's
  bool isStandIn = false;              // a copy, whose address says nothing
  bool isCarved = false;               // shared memory that is used as several types: see shared_memory.h
  std::map<std::string, Var> scalars;  // by path; in carved memory, by type
  std::map<std::string, PointerSlot> pointers;
  std::map<std::string, TypePtr> carvedTypes;  // with the keys of `scalars`
  std::optional<Value> fixed;  // what a local holds for good, unless its `key` turns out to be reassigned
  const void* key = nullptr;
  std::shared_ptr<Region> region;  // of a host function: see regions.cpp
};

// What comes to light too late to be acted on, so that the code must be imported again.
struct Findings {
  std::set<std::string> assignedParameters;  // they need local copies
  std::set<const void*> reassigned;          // the keys of locals that aren't fixed after all
  std::set<std::string> openedParameters;    // their private members are used
  std::set<std::string> carvedArrays;        // shared, and used as another type
  std::map<std::string, TypePtr> carriers;   // by "name/type": what a type only carries through carved memory
  std::set<const void*>
      changedUnseen;  // host globals, by calls that aren't imported; null stands for all external ones
  Pointees pointees;

  friend bool operator==(const Findings&, const Findings&) = default;
};

class Builder {
 public:
  OriginPtr origin;       // of the statements being emitted
  Location location;      // that a refusal points to
  bool inactive = false;  // under `#pragma adgen inactive`
  Findings findings;
  std::set<std::string> namesWithRoles;
  bool isOnHost = false;
  std::vector<std::shared_ptr<Region>> regions;
  // These three are set only around a supplied adjoint: see import_supplied.cpp.
  Var tie;  // what an addition to an adjoint hangs on
  // Gives what a store of a float to a leaf must store in its place.
  std::function<Expr(const Place& leaf, const Expr& value)> onStore;
  std::function<void(const Place& leaf, const Var& var)> onLoad;  // of a float

  [[noreturn]] void refuse(std::string message, std::string remedy) const;

  void emit(decltype(Stmt::node) node);
  void emit(Block block);
  // The statements that `build` emits, held back.
  Block capture(llvm::function_ref<void()> build);

  static Place external(const RootPtr& root, Storage storage);
  // A new local, which starts as zero if there is no `value`.
  Place declare(const std::string& name, const TypePtr& type, Standing standing, const Value* value = nullptr);
  // The same. A pointer, a function or a constant is taken to be fixed, so that what depends on it is decided at once.
  Place bind(const void* key, const std::string& name, const TypePtr& type, Standing standing, Value value);
  // The member or base of this type that lies this many bytes into the whole.
  Place member(const Place& whole, std::uint64_t offset, const TypePtr& type);
  static Place firstElement(const Place& array);
  static Place advance(Place place, const Expr& elements);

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
  // `a op b`, for a comparison or a difference.
  Expr relate(Op op, const Value& a, const Value& b) const;
  Expr addressOf(const Value& pointer) const;  // as an integer

  // views.cpp
  // The same address, as another type.
  Place reinterpreted(const Place& place, const TypePtr& type);
  // The place as variables name it, or nothing if it is only a piece of one, or has another type there.
  std::optional<Place> settled(const Place& place);

  // regions.cpp
  // The first element of a region, which `key` tells from the others.
  Place regionAt(const std::string& key, Region region, const Expr& base);
  // As an expression of this pointer type. `isChecked`: see offsetAddress.
  Expr addressIn(const Value& pointer, const TypePtr& type, bool isChecked = false) const;
  // None unless all that it may point into are regions.
  static std::vector<RegionPtr> regionsOf(const Value& pointer);

  // byte_copies.cpp
  // memcpy and memset, between pointers of the types that they had before they became void*.
  void copyBytes(const Place& to, const Place& from, const Expr& bytes);
  void fillBytes(const Place& to, const Expr& byte, const Expr& bytes);
  // Runs `build` with the position of each unit in so many bytes.
  void repeat(const Expr& bytes, const TypePtr& unit, llvm::function_ref<void(const Expr&)> build);

  // Fix what an expression is worth now, so that later statements can't change it.
  Expr pin(const Expr& expr, const std::string& name);
  void pin(Value& value, const std::string& name);
  void pin(Place& place, const std::string& name);

 private:
  void declareParts(const Place& place, const std::string& name, Standing standing, const Value* value);
  void declarePointer(const Place& place, const std::string& name, Standing standing, const Value* value);
  std::vector<Place> partsOf(const Place& whole);
  bool release(Object& object);
  void notePrivate(const Place& place, const Field& field);
  Value loadPointer(const Place& place);
  void storePointer(const Place& place, Value value);
  Expr admit(const Place& pointer, const Value& value);
  void storeParts(const Place& place, const Value& value);
  Expr stored(const Place& place, const Expr& value) const;
  void addToAdjoint(const Place& place, const Expr& value);
  [[noreturn]] void refuseType(const TypePtr& type) const;

  Place regionBehind(const Place& pointer);
  Expr elementInRegion(const Place& place);
  static Expr baseOf(const Value& pointer, const TypePtr& type);

  struct Leaf;
  void notePointee(const Place& place, const TypePtr& type);
  Place named(const Place& view);
  std::vector<Leaf> leavesUnder(const Place& view);
  void descend(const Place& place, ByteOffset offset, const Place& view, std::vector<Leaf>& found);
  Value loadThrough(const Place& view);
  void storeThrough(const Place& view, const Value& value);
  std::vector<Var> variablesUnder(const Place& view);

  Block* block_ = nullptr;
  std::map<std::string, std::shared_ptr<Object>> regionObjects_;
  unsigned locals_ = 0;
  unsigned oldestWidened_ = 0;  // the least age of the pointers that gained a target in the present loop
};

}  // namespace adgen
