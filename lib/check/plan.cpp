#include "check/plan.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "check/agreement.h"
#include "check/layout.h"
#include "tree/mirrors.h"

namespace adgen::checking {
namespace {

using Kind = Clause::Kind;

bool spellsNull(llvm::StringRef text) { return llvm::is_contained({"nullptr", "NULL", "__null", "0"}, text.trim()); }

class Planner {
 public:
  Planner(const Signature& signature, int number, const CheckCase& check)
      : signature_(signature), check_(check), plan_{&signature, number, check.location} {}

  CasePlan run() {
    for (const Argument* argument : signature_.arguments())
      if (argument->isArray()) plan_.arrays.push_back({{argument}});
    for (const std::vector<ClauseText>& names : check_.aliases) mergeAliases(names);
    for (const Binding& let : check_.lets) addLet(let);
    for (const Binding& fill : check_.fills) addFill(fill);
    requireValues();
    addLaunch();
    addSizes();
    llvm::append_range(plan_.clauses, arrayFills_);
    return std::move(plan_);
  }

 private:
  const Argument& arrayNamed(const ClauseText& name) const {
    const Argument* argument = signature_.findArgument(name.text);
    if (!argument || !argument->isArray())
      refuse(name.location, quote(name.text) + " is not an array parameter of " + quote(signature_.kernelName),
             "alias takes pointer parameters");
    return *argument;
  }

  void mergeAliases(const std::vector<ClauseText>& names) {
    for (const ClauseText& name : names) {
      const Argument &first = arrayNamed(names.front()), &other = arrayNamed(name);
      if (!sameType(first.type, other.type) || first.role != other.role)
        refuse(name.location, quote(first.name) + " and " + quote(other.name) + " differ in type or role",
               "only arrays of one type and one role can share their memory and their adjoint");
      const int kept = plan_.arrayOf(first), merged = plan_.arrayOf(other);
      if (kept == merged) continue;
      llvm::append_range(plan_.arrays[kept].arguments, plan_.arrays[merged].arguments);
      plan_.arrays.erase(plan_.arrays.begin() + merged);
    }
  }

  // The array that a binding names, whole or by a member of its elements. Gives the binding that array's own name.
  const Argument* arrayIn(Binding& binding, bool mayUseAlias) const {
    for (const Argument* argument : signature_.arguments()) {
      if (!argument->isArray()) continue;
      const auto [whole, members] = llvm::StringRef(binding.name).split('.');
      if (argument->isVariable && argument->name.ends_with("::" + whole.str()) && !hasParameter(whole))
        binding.name.replace(0, whole.size(), argument->name);
      if (mayUseAlias && binding.name == argument->alias) binding.name = argument->name;
      if (pathWithin(binding.name, argument->name)) return argument;
    }
    return nullptr;
  }

  bool hasParameter(llvm::StringRef name) const {
    return std::ranges::count(signature_.parameters, name, &Parameter::name) > 0;
  }

  void noteGiven(const Binding& binding) {
    if (!given_.insert(binding.name).second)
      refuse(binding.location, quote(binding.name) + " is given twice", "keep one of its values");
  }

  void addLet(Binding let) {
    const Argument* array = arrayIn(let, spellsNull(let.value.text));
    const auto isReferenceToIt = [&](const Parameter& own) { return own.isReference() && own.name == array->name; };
    if (array && (array->isVariable || llvm::any_of(signature_.parameters, isReferenceToIt))) return addFill(let);
    noteGiven(let);
    if (!array) return addValue(Kind::Let, let);
    if (let.name != array->name || !spellsNull(let.value.text))
      refuse(let.location, quote(array->name) + " is an array, which let can only make null",
             "give its elements with fill(" + let.name + ": ...)");
    plan_.arrays[plan_.arrayOf(*array)].isNull = true;
  }

  void addFill(Binding fill) {
    const Argument* array = arrayIn(fill, true);
    noteGiven(fill);
    if (!array) return addValue(Kind::FillValue, fill);
    const auto [path, type] = resolve(array->type->element, *pathWithin(fill.name, array->name));
    arrayFills_.push_back({Kind::FillArray, fill.value, path, type, plan_.arrayOf(*array)});
    const Parameter& owner = *llvm::find_if(signature_.parameters, [&](const Parameter& parameter) {
      return pathWithin(array->name, parameter.name).has_value();
    });
    if (owner.opened && !path.empty()) arrayFills_.back().opened = opened(array->element());
  }

  // The member's spelling in C++ and its type. What the tree doesn't list, such as a union's other members, is left for
  // the compiler to find or to report.
  static std::pair<std::string, TypePtr> resolve(TypePtr type, llvm::StringRef path) {
    std::string spelled;
    for (const llvm::StringRef step : llvm::drop_begin(llvm::split(path, '.'))) {
      const auto field = std::ranges::find(type->fields, step, &Field::name);
      const bool isListed = field != type->fields.end();
      const bool isElement =
          !isListed && step.size() > 2 && step.starts_with("at") && llvm::all_of(step.drop_front(2), llvm::isDigit);
      spelled += isElement ? "[" + step.drop_front(2).str() + "]" : "." + step.str();
      type = isListed ? field->type : isElement && type->isArray() ? type->element : intType();
    }
    return {spelled, type};
  }

  void addValue(Kind kind, const Binding& binding) {
    for (const auto [number, parameter] : llvm::enumerate(signature_.parameters)) {
      const std::optional<llvm::StringRef> within = pathWithin(binding.name, parameter.name);
      if (!within) continue;
      const auto [path, type] = resolve(parameter.type, *within);
      const std::string whole = parameter.opened && !path.empty()
                                    ? "reinterpret_cast<" + spell(parameter.opened) + "&>(" + parameter.name + ")"
                                    : parameter.name;
      return plan_.clauses.push_back({kind, binding.value, whole + path, type, static_cast<int>(number)});
    }
    const llvm::StringRef root = llvm::StringRef(binding.name).split('.').first;
    for (const DeviceVariable& variable : signature_.deviceVariables) {
      if (!globalName(variable).ends_with("::" + root.ltrim(':').str())) continue;
      const auto [path, type] = resolve(variable.type, llvm::StringRef(binding.name).drop_front(root.size()));
      return plan_.clauses.push_back({kind, binding.value, globalName(variable) + path, type});
    }
    refuseUnknown(binding);
  }

  [[noreturn]] void refuseUnknown(const Binding& binding) const {
    std::vector<std::string> names;
    for (const Parameter& parameter : signature_.parameters)
      if (!parameter.name.empty()) names.push_back(parameter.name);
    for (const DeviceVariable& variable : signature_.deviceVariables) names.push_back(variable.name);
    refuse(binding.location,
           quote(binding.name) + " is neither a parameter of " + quote(signature_.kernelName) +
               " nor a device variable that it uses",
           "the names are: " + llvm::join(names, ", "));
  }

  void requireValues() const {
    std::vector<std::string> missing;
    for (const Parameter& parameter : signature_.parameters) {
      const bool isEmpty = parameter.name.empty() || (parameter.type->isStruct() && parameter.type->fields.empty());
      if (isEmpty || parameter.type->isPointer() || parameter.type->isAddress() ||
          llvm::any_of(parameter.arguments, std::mem_fn(&Argument::isArray)))
        continue;
      if (llvm::none_of(given_, [&](const std::string& name) { return pathWithin(name, parameter.name).has_value(); }))
        missing.push_back(parameter.name);
    }
    if (!missing.empty())
      refuse(check_.location, "this case gives no value for " + quote(llvm::join(missing, "', '")),
             "add let(" + llvm::join(missing, " = ..., ") + " = ...)");
  }

  void addLaunch() {
    if (signature_.isHostFunction) {
      if (!check_.grid.empty() || !check_.block.empty() || check_.sharedBytes)
        refuse(check_.location, "a host function chooses its own launches", "remove grid, block and shared");
      return;
    }
    for (const auto& [kind, name, extent] :
         {std::tuple{Kind::Grid, "grid", &check_.grid}, {Kind::Block, "block", &check_.block}}) {
      if (extent->empty())
        refuse(check_.location, std::string("this case has no ") + name, std::string("add ") + name + "(...)");
      for (const auto [axis, size] : llvm::enumerate(*extent))
        plan_.clauses.push_back({.kind = kind, .value = size, .position = static_cast<int>(axis)});
    }
    if (check_.sharedBytes) plan_.clauses.push_back({Kind::SharedBytes, *check_.sharedBytes});
  }

  void addSizes() {
    for (const auto [number, array] : llvm::enumerate(plan_.arrays)) {
      if (array.isNull) continue;
      for (const Argument* argument : array.arguments) {
        if (argument->size)
          plan_.clauses.push_back(
              {Kind::Size, *argument->size, argument->name, array.element(), static_cast<int>(number)});
        else if (argument->read || argument->written)
          refuse(signature_.location, "a check needs the size of " + quote(argument->name),
                 "add size(" + argument->name + ": ...) here, or let(" + argument->name + " = nullptr) to the case");
      }
    }
  }

  const Signature& signature_;
  const CheckCase& check_;
  CasePlan plan_;
  std::vector<Clause> arrayFills_;  // they wait for the sizes
  std::set<std::string> given_;
};

}  // namespace

std::string CasePlan::title() const { return citation(location) + " " + signature->qualify(signature->launcherName); }

int CasePlan::arrayOf(const Argument& argument) const {
  const auto holdsIt = [&](const Array& array) { return llvm::is_contained(array.arguments, &argument); };
  return static_cast<int>(llvm::find_if(arrays, holdsIt) - arrays.begin());
}

std::string globalName(const DeviceVariable& variable) {
  return variable.name.starts_with("::") ? variable.name : "::" + variable.name;
}

std::vector<CasePlan> planCases(const std::vector<Signature>& signatures) {
  std::vector<CasePlan> plans;
  for (const auto [number, signature] : llvm::enumerate(signatures))
    for (const CheckCase& check : signature.checks)
      plans.push_back(Planner(signature, static_cast<int>(number), check).run());
  for (CasePlan& plan : plans) {
    plan.partnerNumber = reverseOf(*plan.signature, signatures);
    if (plan.partnerNumber >= 0) plan.partner = &signatures[plan.partnerNumber];
  }
  if (plans.empty())
    refuse(
        signatures.empty() ? Location{} : signatures.front().location, "there is no check case to run",
        "add `#pragma adgen check grid(...) block(...) let(...)` below a `reverse` or `forward` line, or pass --check");
  return plans;
}

}  // namespace adgen::checking
