#include "frontend/clang/declarations.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

namespace adgen {

// False for a constexpr function, which Clang gives to the device too.
bool isHostFunction(const clang::FunctionDecl& function) {
  return !function.hasAttr<clang::CUDAGlobalAttr>() && !function.hasAttr<clang::CUDADeviceAttr>();
}

bool isOverloaded(const clang::FunctionDecl& function) {
  return std::ranges::distance(function.getDeclContext()->getRedeclContext()->lookup(function.getDeclName())) > 1;
}

const clang::FunctionDecl* templateInstanceAmongArgumentsOf(const clang::FunctionDecl& function) {
  const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs();
  if (!arguments) return nullptr;
  for (const clang::TemplateArgument& argument : arguments->asArray()) {
    if (argument.getKind() != clang::TemplateArgument::Declaration) continue;
    const clang::FunctionDecl* passed = argument.getAsDecl()->getAsFunction();
    if (passed && passed->isFunctionTemplateSpecialization()) return passed;
  }
  return nullptr;
}

std::string fullNameOf(const clang::FunctionDecl& function) {
  std::string name = "::" + function.getNameAsString();
  for (const clang::DeclContext* around = function.getDeclContext(); around; around = around->getParent())
    if (const auto* named = llvm::dyn_cast<clang::NamedDecl>(around);
        named && named->getIdentifier() && !around->isInlineNamespace())
      name.insert(0, "::" + named->getNameAsString());
  return name;
}

std::vector<std::string> namespacesOf(const clang::Decl& declaration) {
  std::vector<std::string> names;
  for (const clang::DeclContext* context = declaration.getDeclContext(); context; context = context->getParent())
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(context); space && !space->isAnonymousNamespace())
      names.insert(names.begin(), space->getNameAsString());
  return names;
}

void forEachDeclaration(const clang::DeclContext& context,
                        llvm::function_ref<void(const clang::DeclaratorDecl&)> visit) {
  for (const clang::Decl* declaration : context.decls()) {
    if (const auto* befriended = llvm::dyn_cast<clang::FriendDecl>(declaration))
      declaration = befriended->getFriendDecl();
    if (const auto* generic = llvm::dyn_cast_or_null<clang::TemplateDecl>(declaration))
      declaration = generic->getTemplatedDecl();
    if (llvm::isa_and_nonnull<clang::FunctionDecl, clang::VarDecl>(declaration))
      visit(*llvm::cast<clang::DeclaratorDecl>(declaration));
    else if (const auto* inner = llvm::dyn_cast_or_null<clang::DeclContext>(declaration))
      forEachDeclaration(*inner, visit);
  }
}

}  // namespace adgen
