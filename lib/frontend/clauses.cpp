#include "frontend/clauses.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <map>

namespace adgen {
namespace {

// A parameter, or a member of one at any depth.
struct Nameable {
  std::string name;
  TypePtr type;
  Parameter* parameter;
  TypePtr declared;  // of an untyped pointer
};

void listMembers(const std::string& name, const TypePtr& type, Parameter& parameter, std::vector<Nameable>& found) {
  found.push_back({name, type, &parameter});
  for (const Field& field : type->isStruct() ? type->fields : std::vector<Field>{})
    if (field.isPublic || parameter.opened) listMembers(name + "." + field.name, field.type, parameter, found);
}

bool isMemberOf(const std::string& member, const std::string& whole) { return member.starts_with(whole + "."); }

// `rows * cols` may pass 2^31 where neither factor does. A call's arguments keep their types, which choose its
// overload.
Tokens withWideProducts(Tokens tokens) {
  struct Term {
    bool isArgument = false, isWide = false;
  };
  std::vector<Term> open(1);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    std::string& text = tokens[i].text;
    const auto follows = [&](const char* symbol) { return i > 0 && tokens[i - 1].text == symbol; };
    const bool followsValue = (i > 0 && tokens[i - 1].kind != Token::Kind::Symbol) || follows(")") || follows("]");
    const bool precedesValue =
        i + 1 < tokens.size() && (tokens[i + 1].kind != Token::Kind::Symbol || tokens[i + 1].text == "(");
    if (text == "(" || text == "[" || text == "{") {
      open.push_back({.isArgument = open.back().isArgument || followsValue || follows(">") || text != "("});
    } else if (text == ")" || text == "]" || text == "}") {
      if (open.size() > 1) open.pop_back();
    } else if (text == "*" || text == "<<") {
      if (followsValue && precedesValue && !open.back().isArgument && !open.back().isWide) text.insert(0, "* 1LL ");
      open.back().isWide = text.ends_with('*');
    } else if (tokens[i].kind == Token::Kind::Symbol && !llvm::is_contained({".", "::", "/", "%"}, text)) {
      open.back().isWide = false;
    }
  }
  return tokens;
}

class ClauseApplier {
 public:
  ClauseApplier(Signature& signature, const Pointees& pointees, llvm::function_ref<bool(const std::string&)> isDeclared)
      : signature_(signature), isDeclared_(isDeclared) {
    for (Parameter& parameter : signature.parameters) listMembers(parameter.name, parameter.type, parameter, names_);
    for (Nameable& entry : names_)
      if (const auto given = pointees.find(entry.name); given != pointees.end())
        entry.declared = std::exchange(entry.type, pointerTo(given->second, entry.type->constElement));
  }

  void apply(const FunctionClauses& clauses) {
    std::map<std::string, Role> roles;
    for (const RoleClause& clause : clauses.roles) addRole(clause, roles);
    const bool infers = roles.empty();
    for (const Parameter& parameter : signature_.parameters)
      if (parameter.passing == Passing::Result && holdsFloats(parameter.type->element))
        roles[parameter.name] = Role::Out;
    for (const Nameable& entry : names_) {
      const bool isWhole = entry.name == entry.parameter->name;
      const bool isInferred = infers && isWhole && holdsFloats(entry.type);
      const auto stated = roles.find(entry.name);
      if (!entry.type->isPointer() && !isInferred && stated == roles.end()) continue;
      Argument& argument = entry.parameter->arguments.emplace_back(
          Argument{.name = entry.name,
                   .type = entry.type,
                   .declared = entry.declared,
                   .isVariable = entry.parameter->passing == Passing::Variable,
                   .role = stated == roles.end() ? Role::Constant : stated->second,
                   .mode = signature_.mode});
      const bool isSpelledOut =
          llvm::any_of(clauses.roles, [&](const RoleClause& clause) { return clause.name.text == entry.name; });
      if (solePointerIn(*find(entry.parameter->name)) == &entry && !isSpelledOut)
        argument.alias = entry.parameter->name;
      if (argument.isVariable) addSizeOfVariable(argument);
      if (signature_.isHostFunction && isWhole && entry.parameter->isReference())
        argument.size = {argument.sizeInLauncher = "1", signature_.location};
    }
    for (const SizeClause& size : clauses.sizes) addSize(size);
    // These two mean nothing in forward mode, and are allowed so that one list of clauses serves both.
    const bool isReverse = signature_.mode == Mode::Reverse;
    for (const ClauseText& name : clauses.overwrite) argument(name).overwrite = isReverse;
    for (const ClauseText& name : clauses.saved) array(name, "saved").saved = isReverse;
    for (const ClauseText& name : clauses.optional) argument(name).optional = isReverse || argument(name).isArray();
    if (signature_.isDeviceFunction) refuseLauncherClauses(clauses);
  }

  void requireAnOutput() const {
    const std::vector<const Argument*> arguments = signature_.arguments();
    if (llvm::any_of(arguments, std::mem_fn(&Argument::isInput)) &&
        llvm::none_of(arguments, std::mem_fn(&Argument::isOutput)))
      refuse(signature_.location, "this line names inputs but no output, so every derivative would be zero",
             "add out(...) or inout(...) for what " + quote(signature_.kernelName) + " computes");
  }

 private:
  void refuseLauncherClauses(const FunctionClauses& clauses) const {
    for (const RoleClause& clause : clauses.roles)
      if (lookUp(clause.name).parameter->passing == Passing::Variable)
        refuse(clause.name.location, "a role on a device variable is for kernels",
               "pass " + quote(clause.name.text) + " to the function as a parameter");
    for (const ClauseText& name : clauses.overwrite)
      refuse(name.location,
             "'overwrite' is for kernels: a __device__ function's adjoint can't clear what other threads add to",
             "remove the clause, and clear the adjoint beforehand");
    for (const ClauseText& name : clauses.optional)
      if (!lookUp(name).type->isPointer() || lookUp(name).parameter->isReference())
        refuse(name.location, "the adjoint of " + quote(name.text) + " is a reference, which can't be null",
               "remove it from the clause");
  }

  const Nameable* find(const std::string& name) const {
    const auto found = std::ranges::find(names_, name, &Nameable::name);
    return found == names_.end() ? nullptr : &*found;
  }

  // An accessor or a view stands for the data that it points to.
  const Nameable* solePointerIn(const Nameable& whole) const {
    const Nameable* sole = nullptr;
    if (!whole.type->isStruct() || holdsFloats(whole.type)) return nullptr;
    for (const Nameable& entry : names_) {
      if (!isMemberOf(entry.name, whole.name) || !entry.type->isPointer()) continue;
      if (sole) return nullptr;
      sole = &entry;
    }
    return sole;
  }

  void addSizeOfVariable(Argument& argument) const {
    const auto variable = llvm::find_if(signature_.deviceVariables, [&](const DeviceVariable& own) {
      return own.name == llvm::StringRef(argument.name).ltrim(':');
    });
    argument.size = {std::to_string(variable->type->isArray() ? variable->type->length : 1), signature_.location};
    argument.sizeInLauncher = argument.size->text;
  }

  // What a clause means by a name.
  const Nameable& lookUp(const ClauseText& name) const {
    const Nameable& found = lookUpExactly(name);
    const Nameable* sole = solePointerIn(found);
    return sole ? *sole : found;
  }

  const Nameable& lookUpExactly(const ClauseText& name) const {
    if (const Nameable* found = find(name.text)) return *found;
    const auto isMeant = [&](const Nameable& entry) {
      return entry.parameter->passing == Passing::Variable && entry.name.ends_with("::" + name.text);
    };
    if (llvm::count_if(names_, isMeant) > 1)
      refuse(name.location, "several device variables are named " + quote(name.text), "qualify it with its namespace");
    if (llvm::any_of(names_, isMeant)) return *llvm::find_if(names_, isMeant);
    const std::string whole = name.text.substr(0, name.text.find('.'));
    if (std::ranges::count(signature_.deviceVariables, whole, &DeviceVariable::name) > 0)
      refuse(name.location, "the device variable " + quote(whole) + " needs a role as a whole for this",
             "add in(" + whole + "), and name no member");
    std::vector<std::string> known;
    for (const Parameter& parameter : signature_.parameters) known.push_back(parameter.name);
    refuse(name.location,
           quote(name.text) + " is not a parameter of " + quote(signature_.kernelName) + suggestion(name.text, known),
           "its parameters are " + llvm::join(known, ", "));
  }

  Argument& argument(const ClauseText& name) {
    Argument* found = signature_.findArgument(lookUp(name).name);
    if (!found)
      refuse(name.location, quote(name.text) + " has no adjoint", "add in(" + name.text + "), or drop it here");
    return *found;
  }

  Argument& array(const ClauseText& name, const std::string& clause) {
    if (!lookUp(name).type->isPointer())
      refuse(name.location, quote(name.text) + " is not an array", "only pointers can stand in " + quote(clause));
    return argument(name);
  }

  void addRole(const RoleClause& clause, std::map<std::string, Role>& roles) const {
    const std::string& name = lookUp(clause.name).name;
    const Location& location = clause.name.location;
    const TypePtr& type = lookUp(clause.name).type;
    const TypePtr& data = type->isPointer() ? type->element : type;
    if (!holdsFloats(data) && data->name != "void")  // which the kernel then never touches
      refuse(location,
             quote(name) + " holds no floating-point data (it is " + quote(spell(type)) + "), so it has no gradient",
             data->isStruct() ? "name the pointers inside it one by one, as in(" + name + ".member)"
                              : "remove it from the clause: parameters with no role are constants");
    if (!type->isPointer() && clause.role != Role::In)
      refuse(location, quote(name) + " is passed by value, so the kernel can't hand anything back in it",
             "write in(" + name + ")");
    for (const auto& [other, role] : roles) {
      const bool areValues = !type->isPointer() && !find(other)->type->isPointer();
      if (other == name || (areValues && (isMemberOf(name, other) || isMemberOf(other, name))))
        refuse(location, quote(name) + " has two roles", "keep one; use 'inout' for an array that is read and written");
    }
    roles[name] = clause.role;
  }

  void addSize(const SizeClause& size) {
    Argument& sized = array(size.name, "size");
    if (sized.isVariable) return;  // its declaration says
    if (sized.size) refuse(size.name.location, quote(size.name.text) + " has two sizes", "keep one of them");
    checkSizeExpression(size.expression);
    sized.size = textOf(size.expression);
    sized.sizeInLauncher = textOf(withWideProducts(withDeclaredTypes(size.expression))).text;
    // An untyped pointer's size counts what it was declared to point to, unless that is void.
    if (const std::uint64_t each = sized.declared ? sized.declared->element->bytes : 0)
      for (std::string* text : {&sized.size->text, &sized.sizeInLauncher})
        *text = "(" + *text + ") * " + std::to_string(each) + "LL / " + std::to_string(sized.element()->bytes);
  }

  // An opened parameter has lost its member functions.
  Tokens withDeclaredTypes(Tokens tokens) const {
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Nameable* named = i > 0 && tokens[i - 1].text == "." ? nullptr : find(tokens[i].text);
      std::string path = tokens[i].text;
      for (std::size_t dot = i + 1; dot + 1 < tokens.size() && tokens[dot].text == "."; dot += 2)
        path += "." + tokens[dot + 1].text;
      if (named && named->parameter->opened && named->type->isStruct() && (!find(path) || find(path)->type->isStruct()))
        tokens[i].text = "reinterpret_cast<const " + named->type->name + "&>(" + tokens[i].text + ")";
    }
    return tokens;
  }

  // Catches here what the compiler would otherwise report in the generated launcher.
  void checkSizeExpression(const Tokens& tokens) const {
    const auto isSymbol = [](const Token& token) { return token.kind == Token::Kind::Symbol; };
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Token& token = tokens[i];
      const bool isLast = i + 1 == tokens.size();
      const bool isStray =
          token.text == ";" || token.text == "=" || token.text == "->" ||
          (token.text == "[" && i > 0 && find(tokens[i - 1].text) && find(tokens[i - 1].text)->type->isPointer());
      const bool isUnfinished = isSymbol(token) && token.text != ")" && token.text != "(" && token.text != "]" &&
                                (isLast || tokens[i + 1].text == ")");
      const bool lacksOperator =
          !isLast && !isSymbol(tokens[i + 1]) && (token.kind == Token::Kind::Literal || find(token.text));
      if (isStray || isUnfinished || lacksOperator)
        refuse(token.location, quote(textOf(tokens).text) + " is not a size",
               "write an integer expression in the parameters that are passed by value, such as rows * cols");
      if (token.kind == Token::Kind::Word && (i == 0 || (tokens[i - 1].text != "." && tokens[i - 1].text != "::")))
        checkSizeName(tokens, i);
    }
  }

  void checkSizeName(const Tokens& tokens, std::size_t at) const {
    ClauseText name{tokens[at].text, tokens[at].location};
    const bool isTemplateParameter =
        std::ranges::count(signature_.templateArguments, name.text, &TemplateArgument::parameter) > 0;
    if (!find(name.text) && llvm::is_contained({"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"}, name.text))
      refuse(name.location, "a size can't use " + quote(name.text) + ", which only device code has",
             "give it in the parameters that are passed by value, adding one if need be");
    if (isTemplateParameter || (!find(name.text) && isDeclared_(name.text))) return;
    const auto isMemberAt = [&](std::size_t dot) {
      return dot + 1 < tokens.size() && tokens[dot].text == "." &&
             (dot + 2 == tokens.size() || tokens[dot + 2].text != "(");
    };
    for (++at; isMemberAt(at); at += 2) name.text += "." + tokens[at + 1].text;
    const bool isDereferenced = at >= 2 && tokens[at - 2].text == "*" && (at == 2 || tokens[at - 3].text == "(");
    if (lookUpExactly(name).type->isPointer() && isDereferenced)
      refuse(name.location, "a size can't read " + quote(name.text) + ", which lies in device memory",
             "give an upper bound in the parameters that are passed by value");
  }

  Signature& signature_;
  llvm::function_ref<bool(const std::string&)> isDeclared_;
  std::vector<Nameable> names_;
};

}  // namespace

void applyClauses(const FunctionClauses& clauses, Signature& signature, const Pointees& pointees,
                  llvm::function_ref<bool(const std::string&)> isDeclared) {
  ClauseApplier applier(signature, pointees, isDeclared);
  applier.apply(clauses);
  applier.requireAnOutput();
}

}  // namespace adgen
