// Calls of a function whose adjoint the user supplies. tree/supplied.h shows what they become.
#include <llvm/ADT/StringExtras.h>

#include "frontend/clang/importer.h"
#include "frontend/clang/supplied_adjoint.h"
#include "tree/collectives.h"
#include "tree/host.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Calls `visit` with each float of the first value, and what the second has in its place.
void forEachFloat(Value& value, const Value& other, llvm::function_ref<void(Expr&, const Expr&)> visit) {
  if (value.scalar && value.scalar->type->isFloat()) visit(value.scalar, other.scalar);
  for (const auto& [part, same] : llvm::zip(value.parts, other.parts)) forEachFloat(part, same, visit);
}

bool pointsInto(const Value& value, const Place& place) {
  return (value.target &&
          llvm::any_of(optionsOf(*value.target), [&](const Place& one) { return one.object == place.object; })) ||
         llvm::any_of(value.parts, [&](const Value& part) { return pointsInto(part, place); });
}

}  // namespace

class Importer::SuppliedCall {
 public:
  SuppliedCall(Importer& importer, const clang::FunctionDecl& function, SuppliedAdjoint supplied,
               std::vector<Value> arguments)
      : importer_(importer),
        builder_(importer.builder_),
        function_(function),
        supplied_(std::move(supplied)),
        arguments_(std::move(arguments)) {}

  Value import() {
    declareLinks();
    Value result;
    Block forward = builder_.capture([&] { result = importForward(); });
    refuseSharedOutputs(forward);
    Block adjoint = builder_.capture([&] { importAdjoint(); });
    if (!constants_.empty())
      adjoint.insert(
          adjoint.begin(),
          {mustBeConstant(
               tie_, constants_,
               {builder_.location,
                name() + " also depends on an active value for which its supplied adjoint gives no derivative",
                "pass that value as an 'in' or 'inout' parameter, or make it a constant with '#pragma adgen "
                "inactive'"}),
           builder_.origin});
    // Its phases run forwards amid others that run backwards.
    if (holdsBarrier(adjoint) || holdsBarrier(forward)) {
      adjoint.insert(adjoint.begin(), {Barrier{}, builder_.origin});
      adjoint.push_back({Barrier{}, builder_.origin});
    }
    builder_.emit(If{suppliedCondition(), std::move(adjoint), {}});
    builder_.emit(std::move(forward));
    return result;
  }

 private:
  struct Output {
    std::size_t parameter = 0;  // beyond the last for the result
    Place link, seed;
    std::optional<Place> results;  // the copy that the adjoint gets of an `out` parameter
    Var marks;                     // for each grain of a parameter's link, whether the call has stored there
  };

  TypePtr typeOf(const clang::ParmVarDecl& parameter) const { return importer_.typeOf(parameter.getType()); }
  std::string name() const { return quote(function_.getNameAsString()); }
  bool isPointer(std::size_t i) const {
    return i < arguments_.size() && function_.getParamDecl(i)->getType()->isPointerType();
  }

  void declareLinks() {
    const Place tie = builder_.declare("tie", floatType(), Standing::Named);
    tie_ = builder_.scalarAt(tie)->var;
    firstAge_ = tie.object->age;
    for (const auto [i, parameter] : llvm::enumerate(supplied_.parameters)) {
      builder_.pin(arguments_[i], parameter.name);
      if (parameter.role == Role::Constant)
        forEachFloat(arguments_[i], arguments_[i], [&](const Expr& own, const Expr&) { constants_.push_back(own); });
      if (parameter.role == Role::Constant || !arguments_[i].target) continue;
      arguments_[i].target = eachOf(*arguments_[i].target, [position = static_cast<int>(i)](Place one) {
        one.parameter = position;
        return one;
      });
      if (parameter.role == Role::In) continue;
      if (!arguments_[i].target->alternatives.empty())
        builder_.refuse("which array " + quote(parameter.name) + " is, is decided at run time",
                        "branch on it, and call the function in each arm");
      const TypePtr element = typeOf(*function_.getParamDecl(i))->element;
      outputs_.push_back({i, builder_.declare(parameter.name, isPointer(i) ? arrayOf(element, parameter.size) : element,
                                              Standing::Named)});
      declareMarks(outputs_.back());
    }
    if (const TypePtr result = importer_.typeOf(function_.getReturnType()); holdsFloats(result))
      outputs_.push_back({arguments_.size(), builder_.declare("result", result, Standing::Named)});
  }

  void declareMarks(Output& output) {
    const TypePtr& type = output.link.type;
    const std::string name = output.link.object->name + "_stored";
    output.marks = type->isLeaf() ? makeFlag(name) : makeLocal(name, arrayOf(boolType(), type->bytes / grainOf(type)));
    builder_.emit(Declare{output.marks, boolLiteral(false)});
  }

  ByteOffset offsetIn(const Output& output, const Place& leaf) const {
    return offsetInRegion(leaf) - offsetInRegion(arguments_[output.parameter].target.value());
  }

  Expr markOf(const Output& output, const Place& leaf) const {
    if (!output.marks->isArray()) return refTo(output.marks);
    return refTo(output.marks, {offsetIn(output, leaf).in(grainOf(output.link.type))});
  }

  Expr liesBeyond(const Output& output, const Place& leaf) const {
    const auto compare = [&](Op op, std::uint64_t bytes) {
      return binary(op, offsetIn(output, leaf).in(leaf.type->bytes),
                    integerLiteral(static_cast<std::int64_t>(bytes / leaf.type->bytes), offsetType()));
    };
    return binary(Op::Or, compare(Op::Less, 0), compare(Op::GreaterEqual, output.link.type->bytes));
  }

  void stopIf(const Expr& condition, const std::string& why) {
    builder_.emit(
        If{condition, {{Invoke{call("adgen::stop", {textLiteral(why)}, intType(), true), {}}, builder_.origin}}, {}});
  }

  std::vector<Var> floatsAt(const Place& place) const {
    std::vector<Var> variables = builder_.variablesAt(place);
    std::erase_if(variables, [](const Var& var) { return !var->scalarType()->isFloat(); });
    return variables;
  }

  void takeAllSeeds() {
    std::vector<Var> pairs;
    for (Output& output : outputs_) {
      output.seed = builder_.declare("seed_" + output.link.object->name, output.link.type, Standing::Named);
      for (const auto& [seed, link] : llvm::zip(floatsAt(output.seed), floatsAt(output.link))) {
        pairs.insert(pairs.end(), {seed, link});
        links_.push_back(link);
      }
    }
    if (!pairs.empty()) builder_.emit(takeSeeds(std::move(pairs)));
  }

  Value addressOf(const Place& copy, std::size_t i) const {
    copy.object->isStandIn = true;
    const Expr isNull = isPointer(i) ? Builder::isNull(arguments_[i]) : boolLiteral(false);
    return {.target = isPointer(i) ? Builder::firstElement(copy) : copy, .nullWhen = isZero(isNull) ? nullptr : isNull};
  }

  // What stands for an argument where the function's own would be changed.
  Value privateArgument(std::size_t i) {
    const SuppliedAdjoint::Parameter& parameter = supplied_.parameters[i];
    const TypePtr type = typeOf(*function_.getParamDecl(i));
    const auto output = std::ranges::find(outputs_, i, &Output::parameter);
    if (parameter.role == Role::Out && output != outputs_.end()) return addressOf(output->results.value(), i);
    if (!function_.getParamDecl(i)->getType()->isReferenceType() || type->constElement) return arguments_[i];
    const Value old = builder_.load(arguments_[i].target.value());
    return addressOf(builder_.declare(parameter.name, type->element, Standing::Named, &old), i);
  }

  // The function runs again into the copies, if the adjoint looks at them.
  void computeResultsFor(const Block& adjoint) {
    VarSet read;
    forEachStmt(adjoint, [&](const Stmt& stmt) { addOwnReads(stmt, read); });
    const auto isRead = [&](const Output& output) {
      return output.results &&
             llvm::any_of(builder_.variablesAt(*output.results), [&](const Var& var) { return read.contains(var); });
    };
    if (llvm::none_of(outputs_, isRead)) return;
    std::vector<Value> passed;
    for (std::size_t i = 0; i < arguments_.size(); ++i) passed.push_back(privateArgument(i));
    importer_.inlineOrCall(function_, passed);
  }

  // The arguments of the adjoint. `owed` gets each input that has a local adjoint, with that adjoint.
  std::vector<Value> adjointArguments(std::vector<std::pair<Value, Place>>& owed) {
    std::vector<Value> passed;
    for (const auto [i, parameter] : llvm::enumerate(supplied_.parameters)) {
      const Value& argument = arguments_[i];
      const TypePtr type = typeOf(*function_.getParamDecl(i));
      const bool isReference = function_.getParamDecl(i)->getType()->isReferenceType();
      const Value primal =
          isReference && parameter.role != Role::Out ? builder_.load(argument.target.value()) : argument;
      const auto output = std::ranges::find(outputs_, i, &Output::parameter);
      passed.push_back(privateArgument(i));
      if (parameter.role == Role::Constant) continue;
      if (output != outputs_.end()) {
        passed.push_back(addressOf(output->seed, i));
        if (parameter.role == Role::InOut) owed.emplace_back(primal, output->seed);
      } else if (isPointer(i)) {
        Value& adjoint = passed.emplace_back(argument);
        if (adjoint.target)
          adjoint.target = eachOf(*adjoint.target, [](Place one) {
            one.isAdjoint = true;
            return one;
          });
      } else {
        const TypePtr own = isReference ? type->element : type;
        const Value zero = builder_.zero(own);
        owed.emplace_back(primal, builder_.declare("d_" + parameter.name, own, Standing::Named, &zero));
        passed.push_back({.target = owed.back().second});
      }
    }
    if (!outputs_.empty() && outputs_.back().parameter == arguments_.size())
      passed.push_back(builder_.load(outputs_.back().seed));
    return passed;
  }

  void pullAll(Value primal, const Place& adjoint) {
    if (!primal.target || !adjoint.type->isArray() || !primal.parts.empty())
      return forEachFloat(primal, builder_.load(adjoint),
                          [&](const Expr& own, const Expr& term) { builder_.emit(pull(tie_, own, term)); });
    // The size is only a bound, so an element that gets nothing may not exist.
    builder_.repeat(literal(static_cast<double>(adjoint.type->bytes), offsetType()), adjoint.type->element,
                    [&](const Expr& position) {
                      Value element = builder_.load(Builder::advance(*primal.target, position));
                      forEachFloat(
                          element, builder_.load(Builder::advance(Builder::firstElement(adjoint), position)),
                          [&](const Expr& own, const Expr& term) {
                            builder_.emit(If{cast(term, boolType()), {{pull(tie_, own, term), builder_.origin}}, {}});
                          });
                    });
  }

  // A result that was never used may be infinite, and its zero seed must stay a zero.
  Expr anySeed() {
    const Expr any = refTo(makeLocal("has_seed", boolType(), Standing::Temporary));
    builder_.emit(Declare{any->var, boolLiteral(false)});
    const auto test = [&](const Place& place) {
      Value seeds = builder_.load(place);
      forEachFloat(seeds, seeds, [&](const Expr& seed, const Expr&) {
        builder_.emit(Assign{any, binary(Op::Or, any, cast(seed, boolType()))});
      });
    };
    for (const Output& output : outputs_) {
      const TypePtr& type = output.seed.type;
      if (!type->isArray())
        test(output.seed);
      else
        builder_.repeat(
            literal(static_cast<double>(type->bytes), offsetType()), type->element,
            [&](const Expr& position) { test(Builder::advance(Builder::firstElement(output.seed), position)); });
    }
    return any;
  }

  static bool isHelpersOwn(const std::pair<const clang::Decl* const, Place>& global) {
    const Root& root = *global.second.object->root;
    const auto* owner = llvm::dyn_cast<clang::FunctionDecl>(global.first->getDeclContext());
    return owner && !owner->hasAttr<clang::CUDAGlobalAttr>() &&
           llvm::cast<clang::VarDecl>(global.first)->isStaticLocal() && root.isShared && !root.type->isPointer();
  }

  void importAdjoint() {
    const llvm::SaveAndRestore tie(builder_.tie, tie_);
    const llvm::SaveAndRestore inactive(builder_.inactive, true);
    // The shared variables of its helpers are its own, even if the kernel calls those helpers too.
    auto outside = importer_.globals_;
    std::erase_if(importer_.globals_, isHelpersOwn);
    takeAllSeeds();
    Block body = builder_.capture([&] {
      for (Output& output : outputs_)
        if (output.parameter < arguments_.size() && supplied_.parameters[output.parameter].role == Role::Out)
          output.results = builder_.declare(output.link.object->name, output.link.type, Standing::Named);
      Block written = builder_.capture([&] {
        std::vector<std::pair<Value, Place>> owed;
        importer_.inlineCall(*supplied_.adjoint, adjointArguments(owed), std::nullopt);
        for (const auto& [primal, adjoint] : owed) pullAll(primal, adjoint);
      });
      computeResultsFor(written);
      builder_.emit(std::move(written));
    });
    VarSet shared;
    for (const auto& global : importer_.globals_) {
      if (!isHelpersOwn(global)) outside.insert(global);
      for (const auto& [path, var] : global.second.object->scalars)
        if (isHelpersOwn(global)) shared.insert(var);
    }
    importer_.globals_ = std::move(outside);
    refuseStrayAccesses(body, shared);

    if (anyStmt(body, holdsCollective) || outputs_.empty())
      builder_.emit(std::move(body));
    else
      builder_.emit(If{anySeed(), std::move(body), {}});
    if (!links_.empty()) builder_.emit(tieTo(tie_, links_));
  }

  void refuseStrayAccesses(const Block& body, const VarSet& shared) const {
    VarSet own = shared;
    own.insert(tie_);
    for (const Output& output : outputs_) llvm::copy(builder_.variablesAt(output.seed), std::inserter(own, own.end()));
    const VarSet changed = writesOf(body);
    forEachStmt(body, [&](const Stmt& stmt) {
      VarSet read;
      addOwnReads(stmt, read);
      for (const Var& var : read)
        if (shared.contains(var) && !changed.contains(var))
          refuse(stmt.origin->location,
                 "the supplied adjoint has a " + quote(var->name) + " of its own, which nothing fills",
                 "pass the kernel's array to the function as a pointer");
      for (const Var& var : ownWrites(stmt))
        if (changed.contains(var) && !own.contains(var))
          refuse(stmt.origin->location,
                 "the supplied adjoint changes " + quote(var->name) + ", which belongs to the forward kernel",
                 "work in local variables, or in a __shared__ array of fixed size that a function declares");
      if (llvm::any_of(expressionsOf(stmt), [](const Expr& expr) { return anyNode(expr, isAdjointSoFar); }))
        refuse(stmt.origin->location, "this reads the adjoint of an 'in' array, which other code adds to as well",
               "sum in a local variable, and add that to each number with += or atomicAdd");
    });
  }

  // Whether it outlives the call.
  bool isOutside(const Place& leaf) const {
    if (!leaf.object->root) return leaf.object->age < firstAge_;
    if (llvm::any_of(arguments_, [&](const Value& argument) { return pointsInto(argument, leaf); })) return true;
    return llvm::none_of(importer_.globals_, [&](const auto& global) {
      return global.second.object == leaf.object && isHelpersOwn(global);
    });
  }

  void noteLoad(const Place& leaf, const Var& var) {
    const Role role = leaf.parameter < 0 ? Role::Constant : supplied_.parameters[leaf.parameter].role;
    const bool isInput = role == Role::In || role == Role::InOut;
    if (role == Role::In && !var->isArray() && stored_.contains(var))
      builder_.refuse("this reads an input that " + name() + " has overwritten through another parameter",
                      "pass a copy of it");
    if (leaf.object->root && !isOutside(leaf) && !isInput && !stored_.contains(var))
      builder_.refuse("this reads what an earlier call left in " + quote(leaf.object->name) +
                          ", of which the supplied adjoint knows nothing",
                      "pass it as an 'inout' parameter");
    if (isOutside(leaf) && !isInput && !stored_.contains(var)) constants_.push_back(refTo(var));
    if (isInput || (role == Role::Out && stored_.contains(var))) guardRead(leaf, role);
  }

  // An input must be read as it was passed, and an output only once it is stored. Only the device may know which holds.
  void guardRead(const Place& leaf, Role role) {
    for (const Output& output : outputs_) {
      if (!output.marks || !shareRegion(leaf, arguments_[output.parameter].target.value())) continue;
      const bool isOwn = std::cmp_equal(output.parameter, leaf.parameter);
      const Expr isInside = unary(Op::Not, liesBeyond(output, leaf));
      if (isZero(isInside) || isOwn != (role == Role::Out)) continue;
      const Expr isStored = binary(Op::And, isInside, markOf(output, leaf));
      if (isOwn)
        stopIf(unary(Op::Not, isStored),
               "a function with a supplied adjoint reads an 'out' parameter before storing it; make that 'inout'");
      else
        stopIf(isStored,
               "a function with a supplied adjoint reads an input that it has overwritten; pass a copy of it");
    }
  }

  Expr linkStore(const Place& leaf, const Expr& value) {
    stored_.insert(builder_.scalarAt(leaf)->var);
    if (!isOutside(leaf)) return value;
    const auto output = std::ranges::find(outputs_, static_cast<std::size_t>(leaf.parameter), &Output::parameter);
    if (output == outputs_.end()) {
      const Diagnostic lost{
          builder_.location,
          "the gradient depends on this store, for which the supplied adjoint of " + name() + " gets no seed",
          "store it through a pointer or reference parameter that is 'out' or 'inout'"};
      return linked(value, call(std::make_shared<const Callee>(Callee{.name = "lost", .unknown = lost}), {refTo(tie_)},
                                value->type));
    }
    if (isOne(liesBeyond(*output, leaf)))
      builder_.refuse("this stores beyond the size that the supplied adjoint gives", "raise its size(...)");
    stopIf(liesBeyond(*output, leaf),
           "a function stores beyond the size that its supplied adjoint gives; raise that size");
    builder_.emit(Assign{markOf(*output, leaf), boolLiteral(true)});
    return linked(value, builder_.load(viewAt(output->link, offsetIn(*output, leaf), leaf.type)).scalar);
  }

  // A thread gets only the seeds of its own stores, where the adjoint of a joint result would look for all of them.
  void refuseSharedOutputs(const Block& forward) const {
    const auto isPosition = [](const Var& var) { return var->root == builtin(Builtin::ThreadIdx, 0)->root; };
    if (!anyStmt(forward, holdsCollective) && llvm::none_of(mentionsOf(forward), isPosition)) return;
    for (const Output& output : outputs_)
      if (isPointer(output.parameter) && arguments_[output.parameter].target.value().object->root)
        builder_.refuse("the threads that call " + name() + " fill " + quote(output.link.object->name) +
                            " together, and a supplied adjoint gets only its own thread's seeds",
                        "have it hand back each thread's own results, and store them in the caller");
  }

  Value importForward() {
    Value result;
    {
      const llvm::SaveAndRestore inactive(builder_.inactive, true);
      const llvm::SaveAndRestore<decltype(builder_.onStore)> onStore(
          builder_.onStore, [this](const Place& leaf, const Expr& value) { return linkStore(leaf, value); });
      const llvm::SaveAndRestore<decltype(builder_.onLoad)> onLoad(
          builder_.onLoad, [this](const Place& leaf, const Var& var) { noteLoad(leaf, var); });
      result = importer_.inlineOrCall(function_, arguments_);
    }
    if (!outputs_.empty() && outputs_.back().parameter == arguments_.size())
      forEachFloat(result, builder_.load(outputs_.back().link),
                   [](Expr& own, const Expr& link) { own = linked(detach(own), link); });
    builder_.pin(result, function_.getNameAsString() + "_result");
    return result;
  }

  Importer& importer_;
  Builder& builder_;
  const clang::FunctionDecl& function_;
  SuppliedAdjoint supplied_;
  std::vector<Value> arguments_;
  std::vector<Output> outputs_;
  std::vector<Var> links_;
  Var tie_;
  unsigned firstAge_ = 0;        // of the locals that the call makes
  std::vector<Expr> constants_;  // what the function reads besides its inputs
  VarSet stored_;
};

std::optional<Value> Importer::callSupplied(const clang::FunctionDecl& function, const Arguments& arguments) {
  if (builder_.inactive || host_) return std::nullopt;
  std::optional<SuppliedAdjoint> supplied = findSuppliedAdjoint(function, context_, builder_.location);
  if (!supplied) return std::nullopt;
  return SuppliedCall(*this, function, std::move(*supplied), operands(function, arguments)).import();
}

}  // namespace adgen
