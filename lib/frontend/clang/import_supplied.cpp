// Calls of a function whose adjoint the user supplies. tree/supplied.h shows what they become.
#include <llvm/ADT/StringExtras.h>

#include "frontend/clang/importer.h"
#include "frontend/clang/supplied_adjoint.h"
#include "tree/collectives.h"
#include "tree/supplied.h"
#include "tree/uses.h"

namespace adgen {
namespace {

// Calls `visit` with each float of the first value, and what the second has in its place.
void forEachFloat(Value& value, const Value& other, llvm::function_ref<void(Expr&, const Expr&)> visit) {
  if (value.scalar && value.scalar->type->isFloat()) visit(value.scalar, other.scalar);
  for (const auto& [part, same] : llvm::zip(value.parts, other.parts)) forEachFloat(part, same, visit);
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
    Block adjoint = builder_.capture([&] { importAdjoint(); });
    Value result;
    Block forward = builder_.capture([&] { result = importForward(); });
    if (const std::vector<Expr> others = otherInputsOf(forward); !others.empty())
      adjoint.insert(
          adjoint.begin(),
          {mustBeConstant(
               tie_, others,
               {builder_.location,
                quote(function_.getNameAsString()) +
                    " also depends on an active value for which its supplied adjoint gives no derivative",
                "pass that value as a parameter with a role, or make it a constant with '#pragma adgen inactive'"}),
           builder_.origin});
    builder_.emit(If{suppliedCondition(), std::move(adjoint), {}});
    builder_.emit(std::move(forward));
    return result;
  }

 private:
  struct Output {
    std::size_t parameter = 0;  // beyond the last for the result
    Place link, seed;
  };

  TypePtr typeOf(const clang::ParmVarDecl& parameter) const { return importer_.typeOf(parameter.getType()); }
  bool isPointer(std::size_t i) const {
    return i < arguments_.size() && function_.getParamDecl(i)->getType()->isPointerType();
  }

  void declareLinks() {
    tie_ = builder_.scalarAt(builder_.declare("tie", floatType(), Standing::Named))->var;
    for (const auto [i, parameter] : llvm::enumerate(supplied_.parameters)) {
      builder_.pin(arguments_[i], parameter.name);
      if (parameter.role == Role::Constant) continue;
      if (parameter.role == Role::In || !arguments_[i].target) continue;
      if (!arguments_[i].target->alternatives.empty())
        builder_.refuse("which array " + quote(parameter.name) + " is, is decided at run time",
                        "branch on it, and call the function in each arm");
      const TypePtr element = typeOf(*function_.getParamDecl(i))->element;
      outputs_.push_back({i, builder_.declare(parameter.name, isPointer(i) ? arrayOf(element, parameter.size) : element,
                                              Standing::Named)});
    }
    if (const TypePtr result = importer_.typeOf(function_.getReturnType()); holdsFloats(result))
      outputs_.push_back({arguments_.size(), builder_.declare("result", result, Standing::Named)});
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

  Value addressOf(const Place& place, std::size_t i) const {
    return {.target = isPointer(i) ? Builder::firstElement(place) : place};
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
      // It may work in what the function writes, so that is a copy.
      if (parameter.role == Role::Out && output != outputs_.end())
        passed.push_back(addressOf(builder_.declare(parameter.name, output->link.type, Standing::Named), i));
      else if (isReference && !type->constElement)
        passed.push_back({.target = builder_.declare(parameter.name, type->element, Standing::Named, &primal)});
      else
        passed.push_back(argument);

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
        owed.emplace_back(primal,
                          builder_.declare("d_" + parameter.name, isReference ? type->element : type, Standing::Named));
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

  void importAdjoint() {
    const llvm::SaveAndRestore tie(builder_.tie, tie_);
    const llvm::SaveAndRestore inactive(builder_.inactive, true);
    // Its shared variables are its own, even those of helpers that the kernel calls too.
    const auto isShared = [](const auto& entry) { return entry.second.object->root->isShared; };
    auto outside = importer_.globals_;
    std::erase_if(importer_.globals_, isShared);
    Block body = builder_.capture([&] {
      takeAllSeeds();
      std::vector<std::pair<Value, Place>> owed;
      importer_.inlineCall(*supplied_.adjoint, adjointArguments(owed), std::nullopt);
      for (const auto& [primal, adjoint] : owed) pullAll(primal, adjoint);
      if (!links_.empty()) builder_.emit(tieTo(tie_, links_));
    });
    VarSet own(links_.begin(), links_.end());
    own.insert(tie_);
    for (const auto& entry : importer_.globals_) {
      const Object& object = *entry.second.object;
      if (!isShared(entry)) outside.insert(entry);
      if (isShared(entry) && !object.root->type->isPointer())
        for (const auto& [path, var] : object.scalars) own.insert(var);
    }
    importer_.globals_ = std::move(outside);
    refuseStrayAccesses(body, own);

    // Its phases run forwards amid others that run backwards.
    const bool waits = holdsBarrier(body);
    if (waits) builder_.emit(Barrier{});
    builder_.emit(std::move(body));
    if (waits) builder_.emit(Barrier{});
  }

  static void refuseStrayAccesses(const Block& body, const VarSet& own) {
    const VarSet changed = writesOf(body);
    forEachStmt(body, [&](const Stmt& stmt) {
      for (const Var& var : ownWrites(stmt))
        if (changed.contains(var) && !own.contains(var))
          refuse(stmt.origin->location,
                 "the supplied adjoint changes " + quote(var->name) + ", which belongs to the forward kernel",
                 "work in its own local or __shared__ variables");
      if (llvm::any_of(expressionsOf(stmt), [](const Expr& expr) { return anyNode(expr, isAdjointSoFar); }))
        refuse(stmt.origin->location, "this reads the adjoint of an 'in' array, which other code adds to as well",
               "sum in a local variable, and add that to each number with += or atomicAdd");
    });
  }

  Expr linkStore(const Place& leaf, const Expr& value) {
    Expr link, isCovered = boolLiteral(false);
    for (const Output& output : outputs_) {
      if (output.parameter == arguments_.size() || !shareRegion(leaf, arguments_[output.parameter].target.value()))
        continue;
      const ByteOffset offset = offsetInRegion(leaf) - offsetInRegion(arguments_[output.parameter].target.value());
      const auto compare = [&](Op op, std::uint64_t bytes) {
        return binary(op, offset.in(leaf.type->bytes),
                      integerLiteral(static_cast<std::int64_t>(bytes / leaf.type->bytes), offsetType()));
      };
      const Expr isInside = binary(Op::And, compare(Op::GreaterEqual, 0), compare(Op::Less, output.link.type->bytes));
      if (!link) link = literal(0, value->type);
      if (isZero(isInside)) continue;
      link = select(isInside, builder_.load(viewAt(output.link, offset, leaf.type)).scalar, link);
      isCovered = binary(Op::Or, isCovered, isInside);
    }
    if (!link) return value;
    if (isZero(isCovered))
      builder_.refuse("this stores beyond the size that the supplied adjoint gives",
                      "raise its size(...), or give this output a role");
    const Expr why =
        verbatim("\"a function stores beyond the size that its supplied adjoint gives\"", opaqueType("text"));
    builder_.emit(If{
        unary(Op::Not, isCovered), {{Invoke{call("adgen::stop", {why}, intType(), true), {}}, builder_.origin}}, {}});
    return linked(value, link);
  }

  Value importForward() {
    Value result;
    {
      const llvm::SaveAndRestore inactive(builder_.inactive, true);
      const llvm::SaveAndRestore<decltype(builder_.onStore)> onStore(
          builder_.onStore, [this](const Place& leaf, const Expr& value) { return linkStore(leaf, value); });
      result = importer_.inlineOrCall(function_, arguments_);
    }
    if (!outputs_.empty() && outputs_.back().parameter == arguments_.size())
      forEachFloat(result, builder_.load(outputs_.back().link),
                   [](Expr& own, const Expr& link) { own = linked(detach(own), link); });
    builder_.pin(result, function_.getNameAsString() + "_result");
    return result;
  }

  // The floats that the function reads from outside, other than through a parameter with a role.
  std::vector<Expr> otherInputsOf(const Block& forward) {
    VarSet others;
    forEachStmt(forward, [&](const Stmt& stmt) { addOwnReads(stmt, others); });
    forEachStmt(forward, [&](const Stmt& stmt) {
      if (const Var own = declaredBy(stmt)) others.erase(own);
    });
    for (const Var& link : links_) others.erase(link);
    // A helper's own shared array is a place to work in, whatever another call of it left there.
    const VarSet written = writesOf(forward);
    for (const auto& [declaration, place] : importer_.globals_)
      for (const auto& [path, var] : place.object->scalars)
        if (llvm::cast<clang::VarDecl>(declaration)->isStaticLocal() && written.contains(var)) others.erase(var);
    for (const auto& [parameter, argument] : llvm::zip(supplied_.parameters, arguments_)) {
      if (parameter.role == Role::Constant) continue;
      const bool isFixed = argument.target && argument.target->object->fixed;
      if (argument.target && !isFixed)
        for (const Var& var : builder_.variablesAt(*argument.target)) others.erase(var);
      forEachFloat(argument, argument, [&](const Expr& own, const Expr&) {
        if (own->var) others.erase(own->var);
      });
    }
    std::vector<Expr> floats;
    for (const Var& var : others)
      if (var->scalarType()->isFloat()) floats.push_back(refTo(var));
    return floats;
  }

  Importer& importer_;
  Builder& builder_;
  const clang::FunctionDecl& function_;
  SuppliedAdjoint supplied_;
  std::vector<Value> arguments_;
  std::vector<Output> outputs_;
  std::vector<Var> links_;
  Var tie_;
};

std::optional<Value> Importer::callSupplied(const clang::FunctionDecl& function, const Arguments& arguments) {
  if (builder_.inactive) return std::nullopt;
  std::optional<SuppliedAdjoint> supplied = findSuppliedAdjoint(function, context_, builder_.location);
  if (!supplied) return std::nullopt;
  return SuppliedCall(*this, function, std::move(*supplied), operands(function, arguments)).import();
}

}  // namespace adgen
