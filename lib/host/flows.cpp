#include "host/flows.h"

#include <llvm/ADT/STLExtras.h>

#include "analysis/activity.h"
#include "tree/uses.h"
#include "tree/walk.h"

namespace adgen {
namespace {

// Of an argument on another; true if it goes into an integer, as a float's bits do.
using Influences = std::map<std::pair<std::string, std::string>, bool>;

Influences influencesIn(const Kernel& kernel) {
  Influences influences;
  const VarSet mentioned = mentionsOf(kernel.body), written = writesOf(kernel.body);
  const auto follow = [&](const Argument* input, bool fromFloats) {
    VarSet inputs = mentioned;
    std::erase_if(inputs, [&](const Var& var) {
      return argumentOf(kernel, var) != input || var->scalarType()->isFloat() != fromFloats;
    });
    if (inputs.empty()) return;
    const Activity activity(kernel.body, {inputs, written});
    forEachStmt(kernel.body, [&](const Stmt& stmt) {
      for (const Var& var : ownWrites(stmt))
        if (const Argument* output = argumentOf(kernel, var); output && activity.isActive(stmt))
          influences[{input->name, output->name}] |= fromFloats && !var->scalarType()->isFloat();
    });
  };
  for (const Argument* input : kernel.signature.arguments())
    for (const bool fromFloats : {true, false}) follow(input, fromFloats);
  return influences;
}

std::vector<Var> floatsOf(const Operation::Array& array) {
  std::vector<Var> floats;
  for (const RegionPtr& region : array.regions)
    for (const Var& var : llvm::make_second_range(region->variables))
      if (var->scalarType()->isFloat()) floats.push_back(var);
  return floats;
}

bool holdsFloatsAsDeclared(const Operation::Array& array) {
  const TypePtr used = array.element ? soleFloatOf(array.element) : nullptr;
  return array.element && holdsFloats(array.element) && llvm::all_of(array.regions, [&](const RegionPtr& region) {
           return !used || !soleFloatOf(region->element) || soleFloatOf(region->element) == used;
         });
}

// The two flows into one array.
class FlowBuilder {
 public:
  FlowBuilder(const Operation& operation, const Operation::Array& output) : operation_(operation), flow_{&output} {}

  void add(const std::string& source, const Expr& operand, bool mayPass) {
    (mayPass ? passing_ : barred_).push_back(operand);
    if (mayPass) flow_.sources.push_back(source);
  }

  void add(const std::string& source, const Operation::Array& array, bool mayPass) {
    for (const Var& var : floatsOf(array)) add(source, refTo(var), mayPass);
  }

  void appendTo(Block& out, const OriginPtr& origin, Flows& flows) const {
    const auto emit = [&](Callee callee, const std::vector<Expr>& operands) {
      callee.partials.assign(callee.unknown ? 0 : operands.size(), literal(1, floatType()));
      const auto shared = std::make_shared<const Callee>(std::move(callee));
      flows[shared.get()] = shared->unknown ? Flow{} : flow_;
      out.push_back({Invoke{call(shared, operands, floatType()), floatsOf(*flow_.output)}, origin});
    };
    if (!barred_.empty()) emit({.name = "barred", .unknown = operation_.unknown.value_or(reason())}, barred_);
    if (!passing_.empty()) emit({.name = "flow"}, passing_);
  }

 private:
  Diagnostic reason() const {
    if (operation_.kind == Operation::Kind::Supplied)
      return {operation_.location,
              "the gradient passes through a parameter for which the supplied derivative of " +
                  quote(operation_.callee->signature.kernelName) + " has no role",
              "give it one, or make what is passed a constant with '#pragma adgen inactive'"};
    return {operation_.location,
            "the gradient passes through memory that this uses as another type than it holds, "
            "or through an integer or a 16-bit value",
            "use each array as one floating-point type, and pass numbers as float or double"};
  }

  const Operation& operation_;
  Flow flow_;
  std::vector<Expr> passing_, barred_;
};

class FlowFinder {
 public:
  explicit FlowFinder(const KernelOf& kernelOf) : kernelOf_(kernelOf) {}

  void appendFlows(const Stmt& stmt, const Operation& operation, Block& out) {
    for (const Operation::Array& output : operation.arrays) {
      const bool isOpaque = operation.kind == Operation::Kind::Library || operation.unknown;
      const bool isTransfer = operation.kind == Operation::Kind::Copy || operation.kind == Operation::Kind::Fill;
      const bool holdsNoFloats = !isOpaque && (!output.element || !holdsFloats(output.element));
      if (!output.isWritten || (holdsNoFloats && operation.kind != Operation::Kind::Launch)) continue;
      const auto mayCarry = [&](const Operation::Array& array) {
        return !isOpaque && (isTransfer || (holdsFloatsAsDeclared(array) && hasRole(operation, array.name)));
      };
      FlowBuilder flow(operation, output);
      // Integers may lie beside floats in memory that has no type.
      if (!holdsNoFloats ||
          llvm::any_of(output.regions, [](const RegionPtr& own) { return holdsFloats(own->element); }))
        flow.add("", output, mayCarry(output));
      for (const Operation::Array& input : operation.arrays)
        if (input.isRead && reaches(operation, input.name, output.name))
          flow.add(isTransfer ? "from" : input.name, input,
                   mayCarry(output) && mayCarry(input) && !reachesInteger(operation, input.name, output.name));
      for (const auto [leaf, operand] : llvm::zip(operation.leaves, stmt.as<Invoke>()->call->operands)) {
        const Argument* value = valueHolding(operation, leaf);
        const std::string name = value ? value->name : "";
        if (leaf.type->isFloat() && reaches(operation, name, output.name))
          flow.add(name, operand,
                   value && mayCarry(output) && !leaf.type->isNarrow() && hasRole(operation, name) &&
                       !reachesInteger(operation, name, output.name));
        if (leaf.type->isInteger() && !operation.isInactive) flow.add("", operand, false);  // it may be a float's bits
      }
      if (operation.kind == Operation::Kind::Library && !operation.isInactive)
        for (const Expr& operand : stmt.as<Invoke>()->call->operands)
          if (operand->type->isFloat()) flow.add("", operand, false);
      flow.appendTo(out, stmt.origin, flows);
    }
  }

  Flows flows;

 private:
  static bool hasRole(const Operation& operation, const std::string& name) {
    if (operation.kind != Operation::Kind::Supplied) return true;
    const Argument* argument = operation.callee->signature.findArgument(name);
    return argument && argument->role != Role::Constant;
  }

  bool reaches(const Operation& operation, const std::string& input, const std::string& output) {
    if (operation.isInactive) return false;
    if (operation.kind != Operation::Kind::Launch || operation.unknown) return true;
    const auto [known, isNew] = influences_.try_emplace(operation.callee.get());
    if (isNew) known->second = influencesIn(kernelOf_(operation));
    return known->second.contains({input, output});
  }

  // After `reaches`.
  bool reachesInteger(const Operation& operation, const std::string& input, const std::string& output) const {
    const auto known = influences_.find(operation.callee.get());
    return known != influences_.end() && known->second.at({input, output});
  }

  const KernelOf& kernelOf_;
  std::map<const Kernel*, Influences> influences_;
};

}  // namespace

const Argument* valueHolding(const Operation& operation, const Operation::Leaf& leaf) {
  const Parameter& parameter = operation.callee->signature.parameters[leaf.parameter];
  const auto whole = llvm::find_if(parameter.arguments,
                                   [&](const Argument& own) { return !own.isArray() && own.name == parameter.name; });
  return whole == parameter.arguments.end() ? nullptr : &*whole;
}

Flows insertFlows(Block& body, const KernelOf& kernelOf) {
  FlowFinder finder(kernelOf);
  expandEach(body, [&](Stmt stmt, Block& out) {
    if (const Operation* operation = operationOf(stmt)) finder.appendFlows(stmt, *operation, out);
    out.push_back(std::move(stmt));
  });
  return std::move(finder.flows);
}

}  // namespace adgen
