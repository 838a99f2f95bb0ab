#include "derive/helpers.h"

#include <llvm/ADT/STLExtras.h>

#include "derive/forward.h"
#include "derive/reverse.h"
#include "tidy/tidy.h"
#include "tree/verify.h"

namespace adgen {
namespace {

Var makeParameter(std::string name, const TypePtr& type, Storage storage, std::set<std::string>& taken) {
  name = claimName(name, taken);
  return makeVariable({.name = name,
                       .type = type,
                       .storage = storage,
                       .isAdjoint = true,
                       .root = std::make_shared<const Root>(Root{name, type})});
}

}  // namespace

std::string HelperAdjoints::adjointOf(const std::shared_ptr<const Function>& helper,
                                      const std::vector<std::size_t>& activeParameters) {
  return derivativeOf(Mode::Reverse, helper, activeParameters);
}

std::string HelperAdjoints::tangentOf(const std::shared_ptr<const Function>& helper,
                                      const std::vector<std::size_t>& activeParameters) {
  return derivativeOf(Mode::Forward, helper, activeParameters);
}

std::string HelperAdjoints::derivativeOf(Mode mode, const std::shared_ptr<const Function>& helper,
                                         const std::vector<std::size_t>& activeParameters) {
  if (const auto known = names_.find({mode, helper.get(), activeParameters}); known != names_.end())
    return known->second;
  const bool isReverse = mode == Mode::Reverse;
  AdjointHelper derived{claimName(helper->name + (isReverse ? "_grad" : "_tangent"), takenNames_), helper};
  std::set<std::string> parameterNames;
  for (const Var& parameter : helper->parameters) parameterNames.insert(parameter->name);
  Substitution derivatives;
  VarSet inputs;
  for (const auto& [i, parameter] : llvm::enumerate(helper->parameters)) {
    derived.parameters.push_back(parameter);
    if (!llvm::is_contained(activeParameters, i)) continue;
    derived.parameters.push_back(makeParameter("d_" + parameter->name, parameter->type,
                                               isReverse ? Storage::Reference : Storage::Parameter, parameterNames));
    derivatives[parameter] = refTo(derived.parameters.back());
    inputs.insert(parameter);
  }

  const Activity activity(helper->body, {inputs, {helper->result}});
  activity.refuseUnknownDerivatives(helper->body);
  Results results;
  if (isReverse) {
    derived.parameters.push_back(makeParameter("d_result", helper->result->type, Storage::Parameter, parameterNames));
    const Selection selection(helper->body, activity, {helper->result});
    const Substitution seeds = {{helper->result, refTo(derived.parameters.back())}};
    derived.body = reverse(helper->body, {activity, selection, *this, derivatives, seeds}).body;
  } else {
    Linearized linearized = forward(helper->body, {activity, *this, derivatives, {}, inputs});
    derived.body = std::move(linearized.body);
    derived.result = linearized.tangents.at(helper->result);
    results.variables = {derived.result};
  }
  tidy(derived.body, results);
  shareSubexpressions(derived.body);
  tidy(derived.body, results);
  verify(derived.body, "differentiating a helper");
  adjoints_.push_back(std::move(derived));
  return names_[{mode, helper.get(), activeParameters}] = adjoints_.back().name;
}

}  // namespace adgen
