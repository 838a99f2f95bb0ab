#include "frontend/clang/import_module.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "frontend/clang/declarations.h"
#include "frontend/clang/hiding_names.h"
#include "frontend/clang/importer.h"
#include "frontend/clauses.h"
#include "tree/uses.h"

namespace adgen {
namespace {

void addTemplateArgument(const clang::NamedDecl& parameter, const clang::TemplateArgument& argument,
                         ImportContext& context, std::vector<TemplateArgument>& into) {
  if (argument.getKind() == clang::TemplateArgument::Pack) {
    for (const clang::TemplateArgument& each : argument.pack_elements())
      addTemplateArgument(parameter, each, context, into);
    return;
  }
  TemplateArgument& entry = into.emplace_back();
  const bool isNamed = !parameter.getName().empty() && !parameter.isParameterPack();
  entry.parameter = isNamed ? parameter.getNameAsString() : "Unnamed" + std::to_string(into.size());
  llvm::raw_string_ostream value(entry.value);
  if (argument.getKind() == clang::TemplateArgument::Type) {
    entry.kind = "class";
    entry.type = context.types.import(argument.getAsType());
    value << context.types.spell(argument.getAsType());
  } else if (argument.getKind() == clang::TemplateArgument::Integral) {
    entry.type = context.types.import(argument.getIntegralType());
    entry.kind = entry.type->name;
    argument.print(context.types.policy(), value, /*IncludeType=*/false);
  } else if (argument.getKind() == clang::TemplateArgument::Declaration &&
             llvm::isa<clang::FunctionDecl>(argument.getAsDecl())) {
    entry.kind = "auto";
    value << "&" << context.spell(*argument.getAsDecl());
  } else if (argument.getKind() == clang::TemplateArgument::Template) {
    entry.kind = "template <class...> class";
    argument.getAsTemplate().getAsTemplateDecl()->printQualifiedName(value, context.types.policy());
  } else {
    refuse(context.sources.locate(parameter.getLocation()), "this kind of template parameter is not supported",
           "wrap the kernel's body in a kernel whose template parameters are types, integers, functions and templates");
  }
  // Only the user's own declaration of a function or a template will do.
  if (!entry.type)
    entry.type = std::make_shared<const Type>(Type{.name = entry.value, .forwardDeclaration = std::nullopt});
}

std::vector<TemplateArgument> templateArgumentsOf(const clang::FunctionDecl& kernel, ImportContext& context) {
  std::vector<TemplateArgument> result;
  if (!kernel.getPrimaryTemplate()) return result;
  const clang::FunctionDecl* pattern = kernel.getTemplateInstantiationPattern();
  const clang::FunctionTemplateDecl* generic =
      pattern ? pattern->getDescribedFunctionTemplate() : kernel.getPrimaryTemplate();
  for (const auto& [parameter, argument] :
       llvm::zip(*generic->getTemplateParameters(), kernel.getTemplateSpecializationArgs()->asArray()))
    addTemplateArgument(*parameter, argument, context, result);
  return result;
}

TypeImporter& typesFor(const Signature& signature, ImportContext& context) {
  return signature.isHostFunction ? context.hostTypes : context.types;
}

// A host function's status is none: its derivative returns one of its own.
void addResult(const clang::FunctionDecl& function, Signature& signature, ImportContext& context) {
  const clang::QualType type = function.getReturnType();
  const TypePtr result = typesFor(signature, context).import(type);
  if (!type->getPointeeType().isNull())
    refuse(signature.kernelLocation,
           quote(signature.kernelName) + " returns a pointer or a reference, which has no seed",
           "return the value itself");
  if (type->isVoidType() || (signature.mode == Mode::Reverse && !holdsFloats(result)) ||
      (signature.isHostFunction && result->isEnum))
    return;
  std::set<std::string> taken = context.module.macroNames;
  for (const Parameter& parameter : signature.parameters) taken.insert(parameter.name);
  signature.parameters.push_back({claimName("result", taken), pointerTo(result), {}, Passing::Result});
}

bool holdsAddresses(const TypePtr& type) {
  return type->isPointer() || type->isAddress() || type->isForeign ||
         llvm::any_of(type->fields, [](const Field& field) { return holdsAddresses(field.type); });
}

Signature signatureOf(const Target& target, const clang::FunctionDecl& kernel, ImportContext& context) {
  const std::optional<ClauseText>& launcher = target.directive.clauses.name;
  const Mode mode = target.directive.mode;
  Signature signature{.location = target.directive.location,
                      .kernelLocation = context.sources.locate(kernel.getLocation()),
                      .namespaces = namespacesOf(kernel),
                      .kernelName = kernel.getNameAsString(),
                      .launcherName = launcher
                                          ? launcher->text
                                          : kernel.getNameAsString() + (mode == Mode::Reverse ? "_grad" : "_tangent"),
                      .templateArguments = templateArgumentsOf(kernel, context),
                      .checks = target.checks,
                      .isDeviceFunction = kernel.hasAttr<clang::CUDADeviceAttr>(),
                      .isHostFunction = isHostFunction(kernel),
                      .mode = mode};
  for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
    std::string name = parameter->getNameAsString();
    if (name.empty() || parameter->isParameterPack()) name = "unnamed_" + std::to_string(signature.parameters.size());
    if (context.module.macroNames.contains(name))
      refuse(context.sources.locate(parameter->getLocation()),
             "the parameter " + quote(name) + " has the name of a macro, which would replace it in the adjoint",
             "#undef the macro at the end of the file, or rename one of them");
    const clang::QualType type = parameter->getType().getNonReferenceType();
    if (parameter->getType()->isReferenceType() && kernel.hasAttr<clang::CUDAGlobalAttr>())
      refuse(context.sources.locate(parameter->getLocation()), "a kernel's reference parameter is not supported",
             "pass " + quote(name) + " by value or as a pointer");
    const TypePtr imported = typesFor(signature, context).import(type);
    // Host code hands over its buffers and settings in structs, which its derivative only reads.
    const bool isContainer = signature.isHostFunction && holdsAddresses(imported);
    const Passing passing = !parameter->getType()->isReferenceType()      ? Passing::Value
                            : type.isConstant(context.ast) || isContainer ? Passing::ConstReference
                                                                          : Passing::Reference;
    signature.parameters.push_back({name, passing == Passing::Reference ? pointerTo(imported) : imported, {}, passing});
  }
  addResult(kernel, signature, context);
  return signature;
}

// Whether a name means something to code that stands beside the kernel.
bool isDeclaredNear(const Signature& signature, const std::string& name, const ImportContext& context) {
  const auto identifier = context.ast.Idents.find(name);
  if (identifier != context.ast.Idents.end() && identifier->second->isKeyword(context.ast.getLangOpts())) return true;
  std::string prefix;
  for (const std::string& space : signature.namespaces) {
    prefix += space + "::";
    if (!context.lookUp(prefix + name).empty()) return true;
  }
  return !context.lookUp(name).empty();
}

// The compiler may put a constant's value in place of any read of it.
void refuseRoleOnConstant(const ClauseText& name, const Signature& signature, const ImportContext& context) {
  if (std::ranges::count(signature.parameters, name.text.substr(0, name.text.find('.')), &Parameter::name) > 0) return;
  forEachDeclaration(*context.ast.getTranslationUnitDecl(), [&](const clang::DeclaratorDecl& declaration) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration);
    if (variable && context.sources.isUserCode(variable->getLocation()) && variable->hasInit() &&
        variable->getType().isConstant(context.ast) &&
        ("::" + variable->getQualifiedNameAsString()).ends_with("::" + name.text))
      refuse(name.location, quote(name.text) + " is a compile-time constant, so it can't have a role",
             "declare it without 'const'");
  });
}

void noteDeclaration(DeviceVariable& variable, const ImportContext& context) {
  unsigned position = 0;
  forEachDeclaration(*context.ast.getTranslationUnitDecl(), [&](const clang::DeclaratorDecl& declaration) {
    const auto* own = llvm::dyn_cast<clang::VarDecl>(&declaration);
    ++position;
    if (!own || !context.sources.isUserCode(own->getLocation()) ||
        llvm::StringRef(context.spell(*own)).ltrim(':') != variable.name)
      return;
    variable.position = position;
    if (!own->hasInit()) return;
    const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(own->getInit());
    variable.isInitialized = !construction || construction->getParenOrBraceRange().isValid();
    variable.isConstant = variable.isInitialized && own->getType().isConstant(context.ast);
  });
}

// Those that have a role become parameters, in the order of their clauses, and then those that the kernel changes.
void addDeviceVariables(Kernel& kernel, std::vector<std::pair<DeviceVariable, RootPtr>> variables,
                        const std::vector<RoleClause>& roles) {
  std::set<RootPtr> changed;
  for (const auto& [variable, root] : variables)
    if (kernel.signature.isInternal) changed.insert(root);
  forEachStmt(kernel.body, [&](const Stmt& stmt) {
    for (const Var& var : ownWrites(stmt)) changed.insert(var->root);
  });
  const std::vector<Parameter> own = kernel.signature.parameters;
  const auto clauseOf = [&](const DeviceVariable& variable) {
    return llvm::find_if(roles, [&](const RoleClause& clause) {
      return std::ranges::count(own, clause.name.text, &Parameter::name) == 0 &&
             ("::" + variable.name).ends_with("::" + clause.name.text);
    });
  };
  std::ranges::sort(variables, {},
                    [&](const auto& entry) { return std::pair(clauseOf(entry.first), entry.first.name); });
  for (const auto& [variable, root] : variables) {
    kernel.signature.deviceVariables.push_back(variable);
    if (clauseOf(variable) == roles.end() && (!changed.contains(root) || kernel.signature.isDeviceFunction)) continue;
    kernel.signature.parameters.push_back({root->name, root->type, {}, Passing::Variable});
    kernel.roots.push_back(root);
  }
}

Kernel importKernel(const Target& target, const clang::FunctionDecl& declared, ImportContext& context,
                    bool isLaunched = false) {
  const clang::FunctionDecl* function = declared.getDefinition();
  context.errors.refuseErrorsIn(function ? *function : declared);
  if (!function)
    refuse(context.sources.locate(declared.getLocation()),
           quote(declared.getNameAsString()) + " has no body in this file", "give adgen the file that defines it");
  Kernel kernel{signatureOf(target, *function, context), target.directive.clauses.roles.empty()};
  kernel.signature.isInternal = isLaunched;
  for (const Parameter& parameter : kernel.signature.parameters) {
    kernel.roots.push_back(std::make_shared<const Root>(
        Root{.name = parameter.name, .type = parameter.type, .isReference = parameter.isReference()}));
    context.hidingNames.insert(parameter.name);
  }

  const FunctionClauses& clauses = target.directive.clauses;
  std::set<std::string> namesWithRoles;
  for (const RoleClause& clause : clauses.roles) {
    namesWithRoles.insert(clause.name.text);
    refuseRoleOnConstant(clause.name, kernel.signature, context);
  }
  Findings findings;
  std::vector<std::pair<DeviceVariable, RootPtr>> variables;
  Importer::settle(context, [&](Importer& importer) {
    kernel.body = importer.importKernel(*function, kernel.roots, namesWithRoles, kernel.signature);
    kernel.regions.assign(importer.regions().begin(), importer.regions().end());
    kernel.volatileReads = importer.volatileReads();
    variables = importer.deviceVariables();
    findings = importer.findings();
    kernel.signature.doubt = importer.doubt();
  });

  for (const auto [own, parameter] : llvm::zip(function->parameters(), kernel.signature.parameters))
    if (kernel.signature.mode == Mode::Forward && parameter.passing == Passing::ConstReference &&
        findings.assignedParameters.contains(parameter.name))
      refuse(context.sources.locate(own->getLocation()),
             "the function changes " + quote(parameter.name) + ", which its tangent can't hand back",
             "pass its pointers by value, and each number that changes by a reference of its own");
  for (Parameter& parameter : kernel.signature.parameters) {
    const auto isItOrMember = [&](const std::string& name) {
      return name == parameter.name || name.starts_with(parameter.name + ".");
    };
    const bool mustOpen = findings.openedParameters.contains(parameter.name) ||
                          llvm::any_of(llvm::make_first_range(findings.pointees), isItOrMember) ||
                          (parameter.type->isStruct() && llvm::any_of(namesWithRoles, isItOrMember));
    if (const TypePtr type = opened(parameter.type, parameter.name, findings.pointees);
        mustOpen && type != parameter.type)
      parameter.opened = type;
  }
  for (auto& [variable, root] : variables) noteDeclaration(variable, context);
  addDeviceVariables(kernel, std::move(variables), clauses.roles);
  applyClauses(clauses, kernel.signature, findings.pointees,
               [&](const std::string& name) { return isDeclaredNear(kernel.signature, name, context); });
  return kernel;
}

void addDeclarations(const clang::DeclContext& scope, clang::DeclarationName name,
                     std::vector<const clang::NamedDecl*>& found) {
  for (const clang::NamedDecl* declaration : scope.lookup(name)) found.push_back(declaration->getUnderlyingDecl());
  if (!found.empty() || !scope.isFileContext()) return;
  for (const clang::UsingDirectiveDecl* directive : scope.using_directives())
    for (const clang::NamedDecl* declaration : directive->getNominatedNamespace()->lookup(name))
      found.push_back(declaration->getUnderlyingDecl());
}

}  // namespace

const LaunchedKernel& importLaunched(const clang::FunctionDecl& kernel, Mode mode, ImportContext& context) {
  LaunchedKernel& launched = context.launched[{kernel.getCanonicalDecl(), mode}];
  if (launched.kernel) return launched;
  const Target target{{.mode = mode, .location = context.sources.locate(kernel.getLocation())}};
  try {
    launched.kernel = std::make_shared<const Kernel>(importKernel(target, kernel, context, /*isLaunched=*/true));
  } catch (const Refusal& refusal) {
    Kernel unread{signatureOf(target, kernel, context)};
    applyClauses({}, unread.signature, {}, [](const std::string&) { return true; });
    launched = {std::make_shared<const Kernel>(std::move(unread)), refusal.first()};
  }
  return launched;
}

Signature suppliedSignature(const clang::FunctionDecl& function, const Target& line,
                            const std::vector<std::string>& names, ImportContext& context) {
  Signature signature{.location = line.directive.location,
                      .kernelLocation = line.directive.location,
                      .namespaces = namespacesOf(*line.function),
                      .kernelName = function.getNameAsString(),
                      .isHostFunction = true,
                      .mode = Mode::Forward};  // which has a parameter for any result
  for (const auto [parameter, name] : llvm::zip_equal(function.parameters(), names))
    signature.parameters.push_back({name, context.hostTypes.import(parameter->getType().getNonReferenceType())});
  addResult(function, signature, context);
  signature.mode = line.directive.mode;
  applyClauses(line.directive.clauses, signature, {},
               [&](const std::string& name) { return isDeclaredNear(signature, name, context); });
  return signature;
}

std::string ImportContext::spell(const clang::NamedDecl& declaration) const {
  std::string name;
  llvm::raw_string_ostream out(name);
  // The toolkit's templates differ between Clang and nvcc, so their arguments are left to be deduced.
  if (sources.isUserCode(declaration.getLocation()))
    declaration.getNameForDiagnostic(out, types.policy(), /*Qualified=*/true);
  else
    declaration.printQualifiedName(out, types.policy());
  const std::string first = name.substr(0, name.find_first_of(":<"));
  return hidingNames.contains(first) || isGeneratedName(first) ? "::" + name : name;
}

bool ImportContext::isSpelledSurely(const clang::NamedDecl& declaration) const {
  const std::string name = spell(declaration);
  const llvm::StringRef arguments = llvm::StringRef(name).split('<').second;
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(arguments, words, "<>,:*[] ");
  // An address or a lambda is printed for people, and may lack its own arguments.
  return !module.macroNames.contains(declaration.getNameAsString()) &&
         !functionMacros.contains(declaration.getNameAsString()) &&
         arguments.find_first_of("&(") == llvm::StringRef::npos &&
         llvm::none_of(words, [&](llvm::StringRef word) { return hidingNames.contains(word.str()); });
}

std::vector<const clang::NamedDecl*> ImportContext::lookUp(llvm::StringRef name) const {
  const clang::DeclContext* scope = ast.getTranslationUnitDecl();
  std::vector<const clang::NamedDecl*> found;
  for (const llvm::StringRef part : llvm::split(name, "::")) {
    if (part.empty()) continue;
    found.clear();
    const auto identifier = ast.Idents.find(part);
    if (scope && identifier != ast.Idents.end()) addDeclarations(*scope, identifier->second, found);
    scope = found.empty() ? nullptr : llvm::dyn_cast<clang::NamespaceDecl>(found.front());
  }
  return found;
}

Module importTargets(const clang::ASTContext& ast, const clang::Preprocessor& preprocessor, SourceMap& sources,
                     SourceErrors& errors, const Annotations& annotations, const RuleSet& rules,
                     bool isForHostCompiler) {
  ImportContext context{ast, sources, errors, annotations, rules, TypeImporter(ast, false), TypeImporter(ast, true)};
  context.isForHostCompiler = isForHostCompiler;
  context.hidingNames = hidingNamesIn(*ast.getTranslationUnitDecl(), sources);
  for (const auto& [identifier, state] : preprocessor.macros())
    if (const clang::MacroInfo* macro = preprocessor.getMacroInfo(identifier); macro)
      (macro->isObjectLike() ? context.module.macroNames : context.functionMacros).insert(identifier->getName().str());
  for (const auto& [name, identifier] : preprocessor.getIdentifierTable())
    if (identifier->isKeyword(ast.getLangOpts()) || identifier->isCPlusPlusOperatorKeyword())
      context.module.macroNames.insert(name.str());
  forEachDeclaration(*ast.getTranslationUnitDecl(), [&](const clang::DeclaratorDecl& declaration) {
    if (declaration.getIdentifier() && sources.isUserCode(declaration.getLocation()))
      context.module.globalNames.insert(declaration.getName().str());
  });
  for (const Target& target : annotations.targets())
    for (const clang::FunctionDecl* instance : annotations.instancesOf(target))
      context.module.kernels.push_back(importKernel(target, *instance, context));
  return std::move(context.module);
}

}  // namespace adgen
