#include "check/harness.h"

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <set>

#include "support/fill_template.h"
#include "support/resources.h"

namespace adgen::checking {
namespace {

namespace json = llvm::json;
using Kind = Clause::Kind;

// Clause texts have had their macros expanded, so any that the user's file leaves defined could only do harm.
std::string withoutMacros(const std::string& code) {
  static const std::set<llvm::StringRef> kNeverMacros = {"defined", "and",    "and_eq", "bitand", "bitor", "compl",
                                                         "not",     "not_eq", "or",     "or_eq",  "xor",   "xor_eq"};
  const auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  std::set<llvm::StringRef> words;
  for (llvm::StringRef rest = code; !(rest = rest.drop_until(isWordCharacter)).empty();) {
    const llvm::StringRef word = rest.take_while(isWordCharacter);
    rest = rest.drop_front(word.size());
    if (llvm::isAlpha(word.front()) && !kNeverMacros.contains(word)) words.insert(word);
  }
  std::string text;
  for (const llvm::StringRef word : words) text += "#undef " + word.str() + "\n";
  return text + code;
}

json::Object describeCalls(const Signature& signature, std::size_t number) {
  std::vector<std::string> types, forward;
  std::string adjoint;
  int position = 0;
  const auto argument = [](const TypePtr& type, std::size_t at) {
    return "adgen_check::argument<" + spell(type) + ">(call, " + std::to_string(at) + ")";
  };
  std::string result;
  for (const auto [own, parameter] : llvm::enumerate(signature.parameters)) {
    const std::string follow = parameter.isReference() ? "*" : "";
    if (parameter.passing == Passing::Result) {
      result = follow + argument(parameter.type, own) + " = ";
    } else if (parameter.passing != Passing::Variable) {
      types.push_back(spell(parameter.type));
      forward.push_back(follow + argument(parameter.type, own));
    }
    if (parameter.passing != Passing::Variable &&
        (parameter.passing != Passing::Result || signature.mode == Mode::Forward))
      adjoint += ", " + follow + argument(parameter.type, position);
    ++position;
    for (const Argument& active : parameter.arguments)
      if (!active.adjointName.empty()) adjoint += ", " + follow + argument(active.adjointType(), position++);
  }
  json::Array variables;
  for (const auto [variable, description] : llvm::enumerate(signature.deviceVariables))
    variables.push_back(json::Object{{"variable", std::to_string(variable)}, {"name", globalName(description)}});
  return json::Object{
      {"number", std::to_string(number)},
      {"kernel", signature.qualify(signature.kernelName)},
      {"launcher", signature.qualify(signature.launcherName)},
      {"sizer", signature.qualify(signature.launcherName + "_workspace")},
      {"isHost", signature.isHostFunction},
      {"hasWorkspace", signature.hasWorkspace()},
      {"setting", signature.isHostFunction ? "{nullptr, call.workspace, call.workspaceBytes}" : "launch"},
      {"result", std::move(result)},
      {"parameterTypes", llvm::join(types, ", ")},
      {"forwardArguments", llvm::join(forward, ", ")},
      {"adjointArguments", std::move(adjoint)},
      {"variables", std::move(variables)}};
}

std::string originOf(std::size_t plan, std::size_t clause) {
  return "check case " + std::to_string(plan) + ", clause " + std::to_string(clause);
}

const char* sectionFor(Kind kind) {
  switch (kind) {
    case Kind::Let: return "let";
    case Kind::FillValue: return "fillValue";
    case Kind::Size: return "size";
    case Kind::FillArray: return "fillArray";
    default: return "number";
  }
}

std::string elementType(const Array& array) {
  return array.element()->name == "void" ? "char" : spell(array.element());
}

json::Object describeClause(const CasePlan& plan, std::size_t planNumber, std::size_t number) {
  const Clause& clause = plan.clauses[number];
  const bool isBraced = clause.type && llvm::StringRef(clause.value.text).ltrim().starts_with("{");
  json::Object step{{"origin", originOf(planNumber, number)},
                    {"clause", std::to_string(number)},
                    {"target", clause.target},
                    {"expression", (isBraced ? spell(innermostElement(clause.type)) : "") + clause.value.text}};
  if (clause.kind == Kind::Size || clause.kind == Kind::FillArray)
    step["type"] = clause.opened ? spell(clause.opened) : elementType(plan.arrays[clause.position]);
  return json::Object{{sectionFor(clause.kind), std::move(step)}};
}

json::Object describeParameter(const char* section, const CasePlan& plan, std::size_t number) {
  const Parameter& parameter = plan.signature->parameters[number];
  const std::string name = parameter.name.empty() ? "adgen_unnamed_" + std::to_string(number) : parameter.name;
  return json::Object{
      {section, json::Object{{"type", spell(parameter.type)}, {"parameter", std::to_string(number)}, {"name", name}}}};
}

// A parameter is declared just before it is first set, so that an earlier use of it is an error and not a zero.
json::Array describeSteps(const CasePlan& plan, std::size_t planNumber) {
  json::Array steps;
  std::set<std::size_t> declared;
  const auto declare = [&](std::size_t parameter) {
    if (!plan.signature->parameters[parameter].type->isPointer() && declared.insert(parameter).second)
      steps.push_back(describeParameter("declare", plan, parameter));
  };
  for (const auto [number, clause] : llvm::enumerate(plan.clauses)) {
    if (clause.kind > Kind::FillValue)
      llvm::for_each(llvm::seq(plan.signature->parameters.size()), declare);
    else if (clause.position >= 0)
      declare(clause.position);
    steps.push_back(describeClause(plan, planNumber, number));
  }
  llvm::for_each(llvm::seq(plan.signature->parameters.size()), declare);
  for (const std::size_t parameter : declared) steps.push_back(describeParameter("pass", plan, parameter));
  return steps;
}

json::Object describeCase(const CasePlan& plan, std::size_t number) {
  json::Array templateArguments;
  for (const TemplateArgument& argument : plan.signature->templateArguments)
    if (argument.kind == "class" || argument.type->isScalar())
      templateArguments.push_back(json::Object{{"declaration", argument.declaration()}});
  std::vector<std::string> spaces = plan.signature->namespaces;  // so that expressions see what the kernel sees
  spaces.emplace_back("adgen_cases");
  return json::Object{{"space", llvm::join(spaces, "::")},
                      {"function", caseFunction(number)},
                      {"templateArguments", std::move(templateArguments)},
                      {"steps", describeSteps(plan, number)}};
}

std::string callsCode(const std::vector<Signature>& signatures) {
  json::Array described;
  for (const auto [number, signature] : llvm::enumerate(signatures))
    if (!signature.checks.empty()) described.push_back(describeCalls(signature, number));
  return fillTemplate("templates/check/calls.cu.in", json::Object{{"signatures", std::move(described)}});
}

std::string include(llvm::StringRef name) { return "#include \"" + name.str() + "\"\n"; }

const Clause* clauseBehind(const CompileError& error, const std::vector<CasePlan>& plans) {
  for (const auto [planNumber, plan] : llvm::enumerate(plans))
    for (const auto [number, clause] : llvm::enumerate(plan.clauses))
      if (llvm::is_contained(error.origins, originOf(planNumber, number))) return &clause;
  return nullptr;
}

}  // namespace

std::string caseFunction(std::size_t plan) { return "adgen_check_case_" + std::to_string(plan); }

std::string callsText(const std::string& generatedPath, const std::vector<Signature>& signatures) {
  return include("adgen_call.h") + include(generatedPath) + withoutMacros(callsCode(signatures));
}

Unit harnessUnit(const Request& request, const Generated& generated, const std::vector<CasePlan>& plans) {
  json::Array cases;
  for (const auto [number, plan] : llvm::enumerate(plans)) cases.push_back(describeCase(plan, number));
  const std::string code = callsCode(generated.signatures) +
                           fillTemplate("templates/check/cases.cu.in", json::Object{{"cases", std::move(cases)}});

  llvm::SmallString<128> path = llvm::sys::path::parent_path(request.outputPath);
  llvm::sys::path::append(path, "adgen_harness.cu");
  if (path.starts_with("-")) path = "./" + path.str().str();
  const std::string text =
      include("adgen_setup.h") + include(llvm::sys::path::filename(request.outputPath)) + withoutMacros(code);
  return {.path = path.str().str(),
          .options = request.compiler,
          .memoryFiles = {{path.str().str(), text},
                          {request.outputPath, generated.source},
                          {generated.headerName, generated.header},
                          {"adgen_call.h", std::string(resource("templates/check/adgen_call.h"))},
                          {"adgen_setup.h", std::string(resource("templates/check/adgen_setup.h"))}},
          .onlyReached = true,
          .reachesHostCode = llvm::any_of(generated.signatures, std::mem_fn(&Signature::isHostFunction))};
}

std::vector<Diagnostic> explainErrors(const std::vector<CompileError>& errors, const std::vector<CasePlan>& plans) {
  std::vector<Diagnostic> diagnostics;
  std::set<std::string> explained;
  for (const CompileError& error : errors) {
    const Clause* clause = clauseBehind(error, plans);
    if (!clause) {
      diagnostics.push_back(error.diagnostic);
    } else if (const Location& at = clause->value.location;
               explained.insert(citation(at) + ":" + std::to_string(at.column)).second) {
      diagnostics.push_back({at, error.diagnostic.message,
                             "write a C++ expression in template parameters, constants and the names that let has set "
                             "so far; fill also has index() and random(LO, HI)"});
    }
  }
  if (diagnostics.back().remedy.empty()) diagnostics.back().remedy = kCompileItRemedy;
  return diagnostics;
}

}  // namespace adgen::checking
