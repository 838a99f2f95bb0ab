#include "emit/c_interface.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include "emit/c_parameters.h"
#include "emit/declarations.h"
#include "emit/dispatch.h"
#include "emit/local_types.h"
#include "emit/print_body.h"
#include "support/resources.h"

namespace adgen {
namespace {

using Kind = CParameter::Kind;

constexpr const char* kExported = "extern \"C\" __attribute__((visibility(\"default\"))) ";

// From its C type to the one that C++ has.
std::string converted(const CParameter& parameter) {
  const TypePtr& type = parameter.type;
  if (type->isNarrow()) return narrowerOf(type) + "(" + parameter.name + ")";
  const bool isSame = parameter.declaration() == spell(type, parameter.name);
  return isSame ? parameter.name
                : llvm::formatv("{0}_cast<{1}>({2})", type->isScalar() ? "static" : "reinterpret", spell(type),
                                parameter.name)
                      .str();
}

class WrapperPrinter {
 public:
  WrapperPrinter(const Signature& signature, const std::set<std::string>& macroNames)
      : signature_(signature), parameters_(cParametersOf(signature, macroNames)), stem_(cStemOf(signature)) {}

  void addTo(CInterface& interface) const {
    const std::string launch = "const adgen_launch* launch", launcher = signature_.launcherName;
    const std::string setting = signature_.isHostFunction ? "call.context()" : "call.launch()";
    const std::string passed = signature_.templateSuffix() + "(" + setting + argumentsOf(true) + ");\n";
    const std::array<std::pair<std::string, std::string>, 4> functions = {{
        {head("int", "_forward", launch, false), opening("_forward") + forward()},
        {head("int", "_grad", launch, true),
         opening("_grad") + "if (call.status() != cudaSuccess) return call.status();\nreturn " + launcher + passed},
        {head("size_t", "_grad_workspace", launch, true), opening("_grad_workspace") +
                                                              "if (call.status() != cudaSuccess) return 0;\nreturn " +
                                                              launcher + "_workspace" + passed},
        {head("void", "_sizes", "long long* sizes", false), sizes()},
    }};
    std::string definitions = "// " + describe(signature_) + ", for C.\n";
    interface.declarations += "\n" + contract();
    for (const auto& [declaration, body] : functions) {
      interface.declarations += declaration + ";\n";
      definitions += kExported + withoutUnusedNames(declaration, body) + " {\n" + body + "}\n\n";
    }
    interface.definitions += "\n" + inNamespace(signature_, sizer() + definitions);
  }

 private:
  auto listFor(bool isGradient) const {
    return llvm::make_filter_range(
        parameters_, [=](const CParameter& own) { return isGradient ? !own.isResult() : !own.isDerivative(); });
  }

  auto sizedArrays() const {
    return llvm::make_filter_range(parameters_, [](const CParameter& own) {
      return own.kind == Kind::Array && own.argument && own.argument->size;
    });
  }

  std::string head(const std::string& result, const char* suffix, const std::string& first, bool isGradient) const {
    std::string text = result + " " + stem_ + suffix + "(" + first;
    for (const CParameter& parameter : listFor(isGradient)) text += ", " + parameter.declaration();
    return text + ")";
  }

  static std::string withoutUnusedNames(llvm::StringRef declaration, const std::string& body) {
    const auto [start, list] = declaration.drop_back().split('(');
    std::vector<std::string> parameters;
    for (const llvm::StringRef parameter : llvm::split(list, ", ")) {
      const auto [type, name] = parameter.rsplit(' ');
      parameters.push_back(mentionsWord(body, name) ? parameter.str() : (type + " /*" + name + "*/").str());
    }
    return start.str() + "(" + llvm::join(parameters, ", ") + ")";
  }

  std::string contract() const {
    std::vector<std::string> sized;
    for (const CParameter& array : sizedArrays()) sized.push_back(array.name);
    return "// " + describe(signature_) + ", as " + signature_.launcherName + ". Each int is 0 or a CUDA error.\n" +
           (sized.empty() ? "" : "// The sizes are the element counts of " + llvm::join(sized, ", ") + ".\n");
  }

  std::string opening(const char* suffix) const {
    std::string text = "adgen::CCall call(\"" + stem_ + suffix + "\", launch);\n";
    for (const CParameter& parameter : parameters_)
      if (parameter.variable) text += "call.set(::" + parameter.variable->name + ", " + parameter.name + ");\n";
    return text;
  }

  // A parameter of the C++ function, from its parts.
  std::string valueOf(const Parameter& whole, const char* stream) const {
    if (isStream(whole.type)) return stream;
    std::vector<std::string> members;
    for (const CParameter& part : parameters_) {
      if (part.whole != &whole || part.isDerivative()) continue;
      if (!whole.type->isStruct() && !whole.type->isArray()) return (whole.isReference() ? "*" : "") + converted(part);
      const bool isCast = part.type->isScalar();  // a pointer's own type may be private
      members.push_back(llvm::formatv("adgen::member({0}, {1})", part.offset,
                                      isCast && !part.type->isEnum ? converted(part) : part.name));
    }
    return "adgen::assemble<" + spell(whole.type) + ">(" + llvm::join(members, ", ") + ")";
  }

  // Each after a comma.
  std::string argumentsOf(bool withAdjoints) const {
    std::string text;
    for (const Parameter& whole : signature_.parameters) {
      if (whole.passing != Passing::Result && whole.passing != Passing::Variable)
        text += ", " + valueOf(whole, "call.launch().stream");
      for (const Argument& argument : whole.arguments)
        for (const CParameter& part : parameters_)
          if (withAdjoints && part.argument == &argument && part.isDerivative())
            text += (whole.passing == Passing::Reference ? ", *" : ", ") + converted(part);
    }
    return text;
  }

  std::string forward() const {
    const std::string arguments = argumentsOf(false);
    if (!signature_.isHostFunction) {
      std::vector<std::string> types;
      for (const Parameter& whole : signature_.parameters)
        if (whole.passing != Passing::Variable) types.push_back(spell(whole.type));
      return llvm::formatv("return call.run_kernel(static_cast<void (*)({0})>(::{1}){2});\n", llvm::join(types, ", "),
                           signature_.qualify(signature_.kernelName), arguments);
    }
    const auto result = llvm::find_if(parameters_, std::mem_fn(&CParameter::isResult));
    const bool takesStream =
        llvm::any_of(signature_.parameters, [](const Parameter& own) { return isStream(own.type); });
    std::string locals, passed;
    for (const Parameter& whole : signature_.parameters) {
      if (whole.passing == Passing::Result || whole.passing == Passing::Variable) continue;
      // The function may take a struct by a reference that isn't const.
      const bool isLocal = whole.type->isStruct();
      if (isLocal) locals += "auto adgen_" + whole.name + " = " + valueOf(whole, "") + ";\n";
      passed +=
          (passed.empty() ? "" : ", ") + (isLocal ? "adgen_" + whole.name : valueOf(whole, "call.launch().stream"));
    }
    return llvm::formatv("{0}return call.run_function({1}, [&] {{ return {2}::{3}({4}); });\n", locals,
                         takesStream ? "true" : "false",
                         result == parameters_.end() ? "" : "*" + converted(*result) + " = ",
                         signature_.qualify(signature_.kernelName), passed);
  }

  // The C++ function's parameters, which `size` clauses are written in.
  std::vector<AdjointParameter> sizerParameters() const {
    std::vector<AdjointParameter> list;
    for (const Parameter& whole : signature_.parameters)
      if (!whole.isReference() && whole.passing != Passing::Variable)
        list.push_back({whole.name, whole.type, whole.passing, whole.opened});
    return list;
  }

  std::string sizer() const {
    std::string body;
    for (const auto [number, array] : llvm::enumerate(sizedArrays()))
      body += llvm::formatv("adgen_sizes[{0}] = {1};\n", number, array.argument->sizeInLauncher);
    if (body.empty()) return "";
    return printDispatch(signature_, stem_ + "_count", "long long* adgen_sizes", sizerParameters(), body) + "\n";
  }

  std::string sizes() const {
    if (sizedArrays().empty()) return "";
    std::string locals, passed;
    for (const Parameter& whole : signature_.parameters) {
      if (whole.isReference() || whole.passing == Passing::Variable) continue;
      std::string value = valueOf(whole, "nullptr");
      if (whole.opened && !whole.type->isPointer())
        locals += "const auto adgen_" + whole.name + " = " + std::exchange(value, "adgen_" + whole.name) + ";\n";
      passed += ", " + (whole.opened ? asOpened(value, whole.type, whole.opened, true) : value);
    }
    return locals + stem_ + "_count(sizes" + passed + ");\n";
  }

  const Signature& signature_;
  std::vector<CParameter> parameters_;
  std::string stem_;
};

}  // namespace

CInterface printCInterface(const AdjointModule& module) {
  const std::string common(resource("templates/runtime/c_interface.h"));
  CInterface interface{
      "#include <stdbool.h>\n#include <stddef.h>\n\n" + common +
          "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
          "// Why this thread's last call failed. Empty if it succeeded.\nconst char* adgen_last_error(void);\n",
      "\n" + common + "\n" + kExported +
          "__attribute__((weak)) const char* adgen_last_error() { return adgen::last_error(); }\n"};
  std::set<std::string> stems;
  for (const Adjoint& adjoint : module.adjoints) {
    const Signature& signature = adjoint.signature;
    if (!hasCInterface(signature)) continue;
    if (!stems.insert(cStemOf(signature)).second)
      refuse(signature.location, "two functions would be named " + quote(cStemOf(signature) + "_grad") + " in C",
             "give this one another name with name(...)");
    WrapperPrinter(signature, module.macroNames).addTo(interface);
  }
  if (stems.empty())
    refuse(module.adjoints.front().signature.location,
           "only the gradients of kernels and host functions have a C interface",
           "put '#pragma adgen reverse' before one of those");
  interface.declarations += "\n#ifdef __cplusplus\n}\n#endif\n";
  return interface;
}

}  // namespace adgen
