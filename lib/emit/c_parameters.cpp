#include "emit/c_parameters.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "emit/dispatch.h"

namespace adgen {
namespace {

using Kind = CParameter::Kind;

// C has no 16-bit floats, and needn't know the source's enumerations and structs.
std::string inC(const TypePtr& type) {
  if (type->isPointer()) {
    const TypePtr& element = type->element;
    const bool isPlain = element->isScalar() && !element->isNarrow();
    return (type->constElement ? "const " : "") + (isPlain ? inC(element) : "void") + "*";
  }
  return type->isScalar() ? arithmeticType(type)->name : "void*";
}

class Flattener {
 public:
  Flattener(const Signature& signature, std::set<std::string> taken) : signature_(signature), taken_(std::move(taken)) {
    // The wrappers have locals of these names, and C has one more keyword.
    taken_.insert({"launch", "call", "sizes", "restrict"});
  }

  std::vector<CParameter> run() {
    for (const Parameter& parameter : signature_.parameters) {
      if (parameter.passing == Passing::Variable) continue;
      whole_ = &parameter;
      if (parameter.passing == Passing::Result && !parameter.type->element->isScalar()) reject("the result");
      addLeaves(parameter.name, parameter.type, 0, nullptr, 0);
      addAdjoints();
    }
    std::map<unsigned, const DeviceVariable*> inOrder;
    for (const DeviceVariable& variable : signature_.deviceVariables)
      if (!variable.isConstant) inOrder[variable.position] = &variable;
    for (const auto& [position, variable] : inOrder) addVariable(*variable);
    return std::move(list_);
  }

 private:
  [[noreturn]] void reject(const std::string& what) const {
    refuse(signature_.kernelLocation, what + " of " + quote(signature_.kernelName) + " has no form in C",
           "differentiate a wrapper that takes numbers, pointers to data, and structs of these");
  }

  CParameter& add(Kind kind, const std::string& path, const TypePtr& type) {
    static const llvm::Regex kPunctuation("[].:[]+");
    std::string name = llvm::StringRef(path).rtrim(']').ltrim(':').str();
    while (kPunctuation.match(name)) name = kPunctuation.sub("_", name);
    return list_.emplace_back(CParameter{kind, claimName(name, taken_), path, type, whole_});
  }

  // `active` is the argument that this lies in, which starts at `start`.
  void addLeaves(const std::string& path, const TypePtr& type, std::uint64_t offset, const Argument* active,
                 std::uint64_t start) {
    const auto own = std::ranges::find(whole_->arguments, path, &Argument::name);
    if (own != whole_->arguments.end()) std::tie(active, start) = std::pair(&*own, offset);
    if (type->isStruct()) {
      for (const Field& field : type->fields)
        addLeaves(path + (field.name.starts_with('[') ? "" : ".") + field.name, field.type, offset + field.offset,
                  active, start);
    } else if (type->isArray()) {
      for (std::uint64_t i = 0; i < type->length; ++i)
        addLeaves(path + "[" + std::to_string(i) + "]", type->element, offset + i * type->element->bytes, active,
                  start);
    } else if (type->isScalar() || type->isAddress() || (type->isPointer() && !type->element->isPointer())) {
      if (isStream(type) && path == whole_->name) return;
      CParameter& leaf = add(type->isScalar()    ? Kind::Value
                             : type->isPointer() ? Kind::Array
                                                 : Kind::Handle,
                             path, type);
      leaf.offset = offset;
      const bool belongs = active && (type->isPointer() ? active->name == path : type->isFloat());
      leaf.argument = belongs ? active : nullptr;
      leaf.offsetInArgument = offset - start;
    } else {
      reject(quote(path) + ", a parameter");
    }
  }

  void addAdjoints() {
    for (const Argument& argument : whole_->arguments) {
      if (argument.adjointName.empty()) continue;
      const bool isSeed = whole_->passing == Passing::Result;
      add(isSeed ? Kind::Seed : Kind::Adjoint, argument.adjointName,
          isSeed ? argument.element() : argument.adjointType())
          .argument = &argument;
    }
  }

  void addVariable(const DeviceVariable& variable) {
    const auto own = llvm::find_if(signature_.parameters, [&](const Parameter& parameter) {
      return parameter.passing == Passing::Variable && llvm::StringRef(parameter.name).ltrim(':') == variable.name;
    });
    whole_ = own == signature_.parameters.end() ? nullptr : &*own;
    const Argument* argument = whole_ ? &whole_->arguments.front() : nullptr;
    if (variable.position == 0) reject(quote(variable.name) + ", a device variable inside a class or a function");
    if (argument && argument->isOutput()) reject(quote(variable.name) + ", an output in a device variable");
    if (variable.type->isPointer()) reject(quote(variable.name) + ", a pointer in a device variable");
    CParameter& value = add(Kind::Array, variable.name,
                            pointerTo(variable.type->isArray() ? variable.type->element : variable.type, true));
    value.argument = argument;
    value.variable = &variable;
    if (whole_) addAdjoints();
  }

  const Signature& signature_;
  std::set<std::string> taken_;
  const Parameter* whole_ = nullptr;
  std::vector<CParameter> list_;
};

}  // namespace

std::string CParameter::declaration() const { return inC(type) + " " + name; }

bool hasCInterface(const Signature& signature) {
  return signature.mode == Mode::Reverse && !signature.isDeviceFunction;
}

bool isStream(const TypePtr& type) { return type->isAddress() && llvm::StringRef(type->name).contains("CUstream_st"); }

std::vector<CParameter> cParametersOf(const Signature& signature, const std::set<std::string>& macroNames) {
  return Flattener(signature, macroNames).run();
}

std::string cStemOf(const Signature& signature) {
  Signature plain = signature;
  if (plain.launcherName.ends_with("_grad")) plain.launcherName.resize(plain.launcherName.size() - 5);
  std::string stem = "adgen_";
  for (const std::string& space : signature.namespaces) stem += space + "_";
  return stem + stemOf(plain);
}

}  // namespace adgen
