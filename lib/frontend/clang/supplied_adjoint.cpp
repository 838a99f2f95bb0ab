#include "frontend/clang/supplied_adjoint.h"
#include "frontend/clang/declarations.h"

#include <clang/AST/DeclTemplate.h>
#include <llvm/ADT/StringExtras.h>

namespace adgen {
namespace {

constexpr std::int64_t kLargestOutput = 4096;  // in elements, each thread's seeds being a local array

// Sums and products of numbers, template parameters and constants.
class SizeReader {
 public:
  SizeReader(const Tokens& tokens, const clang::FunctionDecl& adjoint, const ImportContext& context)
      : rest_(tokens), whole_(textOf(tokens)), adjoint_(adjoint), context_(context) {}

  std::uint64_t read() {
    const std::int64_t size = sum();
    if (!rest_.empty() || size < 1 || size > kLargestOutput) fail();
    return size;
  }

 private:
  [[noreturn]] void fail() const {
    refuse(whole_.location, quote(whole_.text) + " is not a constant from 1 to " + std::to_string(kLargestOutput),
           "give the most elements that the function can store, with numbers, constants, template parameters, + and *");
  }

  const Token& takeNext() { return std::exchange(rest_, rest_.drop_front()).front(); }

  bool takes(const char* symbol) { return !rest_.empty() && rest_.front().text == symbol && (takeNext(), true); }

  std::int64_t sum() {
    const std::int64_t left = product();
    return takes("+") ? left + sum() : left;
  }

  std::int64_t product() {
    const std::int64_t left = std::min(factor(), kLargestOutput + 1);
    return takes("*") ? std::min(left * product(), kLargestOutput + 1) : left;
  }

  std::int64_t factor() {
    if (takes("(")) {
      const std::int64_t inner = sum();
      if (!takes(")")) fail();
      return inner;
    }
    if (rest_.empty()) fail();
    const std::string word = takeNext().text;
    if (std::int64_t number = 0; !llvm::StringRef(word).rtrim("uUlL").getAsInteger(0, number)) return number;
    if (const clang::FunctionTemplateDecl* generic = adjoint_.getPrimaryTemplate())
      for (const auto& [parameter, argument] :
           llvm::zip(*generic->getTemplateParameters(), adjoint_.getTemplateSpecializationArgs()->asArray()))
        if (parameter->getName() == word && argument.getKind() == clang::TemplateArgument::Integral)
          return argument.getAsIntegral().getExtValue();
    for (std::vector<std::string> spaces = namespacesOf(adjoint_);; spaces.pop_back()) {
      for (const clang::NamedDecl* found : context_.lookUp(llvm::join(spaces, "::") + "::" + word))
        if (const auto* constant = llvm::dyn_cast<clang::VarDecl>(found);
            constant && constant->isUsableInConstantExpressions(context_.ast))
          if (const clang::APValue* value = constant->evaluateValue(); value && value->isInt())
            return value->getInt().getExtValue();
      if (spaces.empty()) fail();
    }
  }

  llvm::ArrayRef<Token> rest_;
  ClauseText whole_;
  const clang::FunctionDecl& adjoint_;
  const ImportContext& context_;
};

// What the adjoint parameter of a parameter of this type and role must be.
clang::QualType adjointTypeOf(clang::QualType type, Role role, const clang::ASTContext& ast) {
  clang::Qualifiers dropped;
  clang::QualType element =
      ast.getUnqualifiedArrayType(type->getPointeeType().isNull() ? type : type->getPointeeType(), dropped);
  if (role == Role::Out) element.addConst();
  return type->isPointerType() ? ast.getPointerType(element) : ast.getLValueReferenceType(element);
}

void checkRole(const RoleClause& clause, const clang::ParmVarDecl& parameter, ImportContext& context) {
  const clang::QualType type = parameter.getType(), pointee = type->getPointeeType();
  const auto& [name, location] = clause.name;
  if (!holdsFloats(context.types.import(pointee.isNull() ? type : pointee)))
    refuse(location, quote(name) + " holds no floating-point data, so it has no gradient", "remove it from the clause");
  if (clause.role != Role::In && (pointee.isNull() || pointee.isConstant(context.ast)))
    refuse(location, "the function can't hand anything back in " + quote(name), "write in(" + name + ")");
}

// The parameters that the adjoint should have are added to `wanted`, as far as they can be told.
std::optional<SuppliedAdjoint> match(const clang::FunctionDecl& function, const clang::FunctionDecl& adjoint,
                                     const FunctionClauses& clauses, ImportContext& context,
                                     std::vector<clang::QualType>& wanted) {
  SuppliedAdjoint supplied{&adjoint};
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    const std::string name =
        (wanted.size() < adjoint.getNumParams() ? adjoint.getParamDecl(wanted.size()) : parameter)->getNameAsString();
    const auto clause = llvm::find_if(clauses.roles, [&](const RoleClause& role) { return role.name.text == name; });
    supplied.parameters.push_back({name, clause == clauses.roles.end() ? Role::Constant : clause->role});
    wanted.push_back(parameter->getType());
    if (clause != clauses.roles.end()) wanted.push_back(adjointTypeOf(parameter->getType(), clause->role, context.ast));
  }
  if (holdsFloats(context.types.import(function.getReturnType()))) wanted.push_back(function.getReturnType());
  const auto fits = [&](clang::QualType type, const clang::ParmVarDecl* given) {
    return context.ast.hasSameUnqualifiedType(type, given->getType());
  };
  if (!std::ranges::equal(wanted, adjoint.parameters(), fits)) return std::nullopt;

  for (const RoleClause& clause : clauses.roles) {
    const auto own = std::ranges::find(supplied.parameters, clause.name.text, &SuppliedAdjoint::Parameter::name);
    if (own == supplied.parameters.end() || own->role != clause.role)
      refuse(clause.name.location,
             quote(clause.name.text) + " is no parameter that the function and its adjoint share, or has two roles",
             "name each parameter once, as the adjoint does");
    const clang::ParmVarDecl& parameter = *function.getParamDecl(own - supplied.parameters.begin());
    checkRole(clause, parameter, context);
    if (clause.role == Role::In || !parameter.getType()->isPointerType()) continue;
    const auto size =
        llvm::find_if(clauses.sizes, [&](const SizeClause& given) { return given.name.text == own->name; });
    if (size == clauses.sizes.end())
      refuse(clause.name.location, "adgen needs the size of " + quote(own->name) + ", to hold its seeds",
             "add size(" + own->name + ": COUNT)");
    own->size = SizeReader(size->expression, adjoint, context).read();
  }
  return supplied;
}

}  // namespace

std::optional<SuppliedAdjoint> findSuppliedAdjoint(const clang::FunctionDecl& function, ImportContext& context,
                                                   const Location& call) {
  // An overload for integers has no need of one.
  const auto takesFloats = [&](const clang::ParmVarDecl* parameter) {
    return holdsFloats(innermostElement(context.types.import(parameter->getType())));
  };
  if (llvm::none_of(function.parameters(), takesFloats)) return std::nullopt;
  std::vector<clang::QualType> wanted;
  std::optional<SuppliedAdjoint> found;
  const Target* named = nullptr;
  for (const Target& target : context.annotations.adjoints()) {
    if (fullNameOf(function) != target.directive.of.value().text || isHostFunction(*target.function)) continue;
    named = &target;
    for (const clang::FunctionDecl* adjoint : context.annotations.instancesOf(target)) {
      wanted.clear();
      // One template serves another with the same arguments, which their parameters' types needn't show.
      const auto *own = function.getTemplateSpecializationArgs(), *given = adjoint->getTemplateSpecializationArgs();
      std::optional<SuppliedAdjoint> fitting = match(function, *adjoint, target.directive.clauses, context, wanted);
      const bool isOtherInstance = own && given &&
                                   !std::ranges::equal(own->asArray(), given->asArray(),
                                                       std::mem_fn(&clang::TemplateArgument::structurallyEquals));
      if (!fitting || isOtherInstance) continue;
      if (found)
        refuse(target.directive.location, quote(function.getNameAsString()) + " has two supplied adjoints",
               "remove one of them");
      found = std::move(fitting);
    }
  }
  const std::string name = quote(function.getNameAsString());
  if (named && !found) {
    std::vector<std::string> spelled;
    for (const clang::QualType type : wanted) spelled.push_back(context.types.spell(type));
    refuse(
        call,
        "the adjoint that " + citation(named->directive.location) + " supplies for " + name + " doesn't fit this call",
        "it needs the parameters (" + llvm::join(spelled, ", ") + ")" +
            (function.getPrimaryTemplate() ? ", and the call's template arguments in instantiate(...)" : ""));
  }
  if (const Rule* rule = found ? context.rules.find(fullNameOf(function).substr(2), function.getNumParams()) : nullptr;
      rule && !rule->builtIn)
    refuse(call, name + " has both a rule and a supplied adjoint", "remove one of them");
  if (found && !function.getReturnType()->getPointeeType().isNull())
    refuse(call, name + " returns a pointer or a reference, which has no seed", "return the value itself");
  return found;
}

}  // namespace adgen
