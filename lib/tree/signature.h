// What one `reverse` or `forward` line asks of one function, as a caller of its launcher sees it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/diagnostic.h"
#include "tree/type.h"

namespace adgen {

// A C++ expression from a clause, with its macros expanded.
struct ClauseText {
  std::string text;
  Location location;
};

// NAME = EXPR in `let`; NAME: EXPR in `fill` and `size`. The name may be a member ("p.dt") or a device variable.
struct Binding {
  std::string name;
  Location location;
  ClauseText value;
};

// One `check` line. Its syntax has been checked, its names and expressions have not.
struct CheckCase {
  Location location;
  std::vector<ClauseText> grid, block;  // up to three each; empty if the clause is missing
  std::optional<ClauseText> sharedBytes;
  std::vector<Binding> lets, fills;
  std::vector<std::vector<ClauseText>> aliases;  // the names of each `alias` clause
};

// In forward mode, what is called an adjoint here is a tangent.
enum class Mode : std::uint8_t { Reverse, Forward };

const char* directiveOf(Mode mode);   // "reverse"
const char* derivativeIn(Mode mode);  // "adjoint"

enum class Role : std::uint8_t { Constant, In, Out, InOut, Scratch };

// Something that a clause can name: a pointer parameter, a pointer inside a struct parameter, or an active value.
struct Argument {
  std::string name;         // an expression in the parameters: "x" or "p.x"
  TypePtr type;             // a pointer for an array, else the value's type
  TypePtr declared;         // of an untyped pointer, such as void*; `type` is then what the kernel uses it as
  std::string alias;        // a struct that holds no other pointer stands for this one
  bool isVariable = false;  // a __constant__ or __device__ one
  Role role = Role::Constant;
  Mode mode = Mode::Reverse;
  std::string adjointName;  // the launcher's parameter; empty if there is none
  std::optional<ClauseText> size;
  std::string sizeInLauncher;  // the same in 64 bits, where parameters have their opened types
  bool overwrite = false;
  bool saved = false;
  bool optional = false;
  bool isMixed = false;   // a host function has a pointer that may point into it or into another array
  bool isOnHost = false;  // a host function uses it, and never as device memory
  bool read = false;      // the kernel may use what it held before the launch
  bool written = false;   // the kernel may store to it

  bool isArray() const { return type->isPointer(); }
  std::string identifier() const;  // "p_x"
  std::string addressInLauncher() const { return isVariable ? identifier() + "_address" : name; }
  const TypePtr& element() const { return isArray() ? type->element : type; }
  bool isInput() const { return role == Role::In || role == Role::InOut; }
  bool isOutput() const { return role == Role::Out || role == Role::InOut; }
  // As the seed of an `out` array is, and the tangent of an `in`.
  bool isAdjointOnlyRead() const { return role == (mode == Mode::Reverse ? Role::Out : Role::In); }
  // A pointer, unless it is the tangent of a value.
  TypePtr adjointTypeFor(const TypePtr& element) const {
    return mode == Mode::Forward && !isArray() ? element : pointerTo(element, isAdjointOnlyRead());
  }
  TypePtr adjointType() const { return adjointTypeFor(declared ? declared->element : element()); }
};

// How a __device__ or host function gets a parameter. What it may change, or returns, counts as an array of one
// element. A device variable that has a role or changes counts as a last parameter, a pointer that nobody passes.
enum class Passing : std::uint8_t { Value, ConstReference, Reference, Result, Variable };

struct Parameter {
  std::string name;
  TypePtr type;
  std::vector<Argument> arguments;  // itself, or members of it; their adjoints follow it in this order
  Passing passing = Passing::Value;
  TypePtr opened;  // what the adjoint takes it for, if it must reach private members or what a void* points to

  // The type that the adjoint's code sees for the adjoint of one of its arguments.
  TypePtr openedAdjointOf(const Argument& argument) const;
  bool isReference() const { return passing == Passing::Reference || passing == Passing::Result; }
};

// A __constant__ or __device__ variable that the kernel reaches.
struct DeviceVariable {
  std::string name;  // fully qualified
  TypePtr type;
  bool isInitialized = false;  // by its declaration
  unsigned position = 0;       // among the file's declarations
  bool isConstant = false;     // for good: it is const too
};

struct TemplateArgument {
  std::string parameter;  // "N"
  std::string kind;       // "class", or the type of a value: "int"
  std::string value;      // "16"
  TypePtr type;           // the class, or the value's type

  // "using T = float;" or "constexpr int N = 16;", so that clause expressions can use the parameter's name.
  std::string declaration() const {
    return (kind == "class" ? "using " : "constexpr " + kind + " ") + parameter + " = " + value + ";";
  }
};

struct Signature {
  Location location;                    // of the `reverse` line
  Location kernelLocation;              // of the kernel's name
  std::vector<std::string> namespaces;  // the named ones around the kernel, outermost first
  std::string kernelName;               // unqualified
  std::string launcherName;             // unqualified; its sizing function adds "_workspace"
  std::vector<TemplateArgument> templateArguments;
  std::vector<Parameter> parameters;
  std::vector<DeviceVariable> deviceVariables;
  std::vector<CheckCase> checks;
  bool isDeviceFunction = false;  // then so is its adjoint, which has no launcher and no workspace
  bool isHostFunction = false;
  bool isInternal = false;       // of a kernel that a host function launches: only that function's derivative calls it
  bool onlyClearsSeeds = false;  // of what such a kernel stores
  bool isBound = false;  // by the Python package, which wants any gradient optional, and checks the arguments itself
  bool isReproducible = false;  // two runs must give the same bits
  std::string doubt;            // why a second call of a host function might not do the same; empty if it must
  Mode mode = Mode::Reverse;

  bool hasWorkspace() const { return !isDeviceFunction && !(isHostFunction && mode == Mode::Forward); }

  // "<float, 16>", or nothing for a kernel that is no template.
  std::string templateSuffix() const;
  // A name beside the kernel, as code at global scope calls it: "physics::step_grad<float>".
  std::string qualify(const std::string& name) const;
  std::vector<const Argument*> arguments() const;
  const Argument* findArgument(const std::string& name) const;
  Argument* findArgument(const std::string& name);
};

}  // namespace adgen
