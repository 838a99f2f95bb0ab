// What a host function has beyond a kernel: memory that is known by its address, and work for the GPU.
//
// A pointer is an address, which generated code carries along, and a set of regions, which the analyses go by. An
// element is a Ref to one of its region's variables, with the address as its index. Work is an Invoke whose callee has
// an Operation. That updates the variables of the regions that it writes, and its last operands are those of the
// regions that it reads. No derivative passes through it: see host/flows.h.
#pragma once

#include "tree/kernel.h"

namespace adgen {

// An array that the function is passed, a device variable, or all that one call site allocates.
struct Region {
  enum class Kind : std::uint8_t {
    Argument,
    Variable,
    Allocation,
    Outside,  // reached through a global or a library's object; it may only be read
    State,    // stands for what calls keep to themselves, as a generator of random numbers does
  };
  Kind kind = Kind::Allocation;
  std::string name;
  TypePtr element;
  RootPtr root;  // with `path`, what its variables are part of
  std::string path;
  std::map<std::string, Var> variables;  // one for each type of scalar that host code touches, and always a float
  bool isOnDevice = false;               // a kernel is passed it, or a call of the runtime says so
};
using RegionPtr = std::shared_ptr<const Region>;

struct Operation {
  enum class Kind : std::uint8_t {
    Launch,    // (leaves..., configuration)
    Supplied,  // (leaves...): a call whose derivative the user gives
    Library,   // a call with no derivative, which its form spells out
    Copy,      // (to, from, bytes)
    Fill,      // (to, byte, bytes)
  };
  struct Array {
    std::string name;  // of the callee's argument
    TypePtr element;   // as it is used; null if that can't be told
    std::vector<RegionPtr> regions;
    bool isRead = false, isWritten = false;
    bool isVariable = false;  // a device variable that a kernel names
  };
  // A number or an address among the arguments.
  struct Leaf {
    std::size_t parameter = 0;
    std::uint64_t offset = 0;
    TypePtr type;
  };

  Kind kind = Kind::Launch;
  Location location;
  std::vector<Array> arrays;
  std::optional<Diagnostic> unknown;  // why no derivative may pass

  // The rest is for the first two kinds. A supplied call's callee is only a signature.
  std::shared_ptr<const Kernel> callee;
  std::string function, derivative;  // as generated code spells them
  std::vector<Leaf> leaves;
  std::map<std::size_t, RootPtr> passedOn;  // the parameters that get one of the host function's own, whole
  bool isInactive = false;
  bool isSteady = false;  // a library call that only asks what the GPU is like

  bool isTransfer() const { return kind == Kind::Copy || kind == Kind::Fill; }
};

const Operation* operationOf(const Stmt& stmt);

// A generated function that makes one launch or supplied call, with its derivative.
struct Step {
  enum class Overlap : std::uint8_t { Never, InPlace, ReadsFirst };
  struct Use {
    std::string name;
    TypePtr element;
    bool isRead = false, isWritten = false, isNeeded = false, isActive = false;
    bool keepsSeed = false, isSized = false, isReplaced = false;
    Overlap overlap = Overlap::Never;  // with an array that is written, where this one isn't
    Expr first, end;                   // the elements that can be touched, if that is known
  };

  std::string name;
  std::shared_ptr<const Operation> operation;
  Signature signature;  // the callee's, with the roles that it has here
  std::vector<Use> uses;
  std::vector<Expr> tests;  // on which the bounds and working in place rest
  bool runsOnce = false;    // since its results depend on the order of its threads
  bool callsSupplied = false;
  std::vector<Adjoint> launchers;  // the kernel's derivative, and one that clears the seeds that it has only read

  // Whether a value is followed by its derivative among the step's parameters.
  bool takesDerivativeOf(const Parameter& parameter) const {
    const Argument* argument = signature.findArgument(parameter.name);
    return argument && !argument->isArray() && argument->role == Role::In && (callsSupplied || !launchers.empty());
  }
};

// The parameter through which an internal launcher gets the size of an array.
std::string sizeParameterOf(const Argument& argument);

// The name of the object that runs or records the work.
std::string runNameIn(const Signature& signature);
// A call of one of its members.
Expr runCall(const Signature& signature, const std::string& member, std::vector<Expr> operands, const TypePtr& type,
             Callee callee = {});
// An adgen::Reals for an array of this type.
Expr realsIn(const TypePtr& element);
// A string literal.
Expr textLiteral(const std::string& text);

// Addresses. An offset counts what `base` points to, and `isChecked` if it may lead out of the region.
Expr offsetAddress(const Expr& base, const Expr& offset, bool isChecked);
Expr convertAddress(const Expr& address, const TypePtr& pointer);
bool isOffsetAddress(const Expr& node);
bool isCheckedAddress(const Expr& node);

// A call that ends the function with an error, where it would exit or throw.
Expr abandonCall(const Signature& signature, const Location& location);
bool isAbandonment(const Stmt& stmt);

}  // namespace adgen
