#include "derive/helpers.h"

#include <llvm/ADT/STLExtras.h>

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
  if (const auto known = names_.find({helper.get(), activeParameters}); known != names_.end()) return known->second;
  AdjointHelper adjoint{claimName(helper->name + "_grad", takenNames_), helper};
  std::set<std::string> parameterNames;
  for (const Var& parameter : helper->parameters) parameterNames.insert(parameter->name);
  Substitution adjoints;
  for (const auto& [i, parameter] : llvm::enumerate(helper->parameters)) {
    adjoint.parameters.push_back(parameter);
    if (!llvm::is_contained(activeParameters, i)) continue;
    adjoint.parameters.push_back(
        makeParameter("d_" + parameter->name, parameter->type, Storage::Reference, parameterNames));
    adjoints[parameter] = refTo(adjoint.parameters.back());
  }
  adjoint.parameters.push_back(makeParameter("d_result", helper->result->type, Storage::Parameter, parameterNames));

  const auto inputs = llvm::make_first_range(adjoints);
  const Activity activity(helper->body, {{inputs.begin(), inputs.end()}, {helper->result}});
  activity.refuseUnknownDerivatives(helper->body);
  const Selection selection(helper->body, activity, {helper->result});
  adjoint.body = reverse(helper->body,
                         {activity, selection, *this, adjoints, {{helper->result, refTo(adjoint.parameters.back())}}})
                     .body;
  tidy(adjoint.body, {});
  shareSubexpressions(adjoint.body);
  tidy(adjoint.body, {});
  verify(adjoint.body, "reversing a helper");
  adjoints_.push_back(std::move(adjoint));
  return names_[{helper.get(), activeParameters}] = adjoints_.back().name;
}

}  // namespace adgen
