#include "frontend/clang/reach.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

namespace adgen {
namespace {

using llvm::dyn_cast;

// Without it the class would be laid out, made or passed differently.
bool shapesClass(const clang::Decl& member) {
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&member))
    return constructor->isDefaultConstructor() || constructor->isCopyOrMoveConstructor();
  if (const auto* method = dyn_cast<clang::CXXMethodDecl>(&member))
    return method->isVirtual() || llvm::isa<clang::CXXDestructorDecl>(method) || method->isCopyAssignmentOperator() ||
           method->isMoveAssignmentOperator();
  return llvm::isa<clang::FieldDecl>(member);
}

const clang::NamedDecl* befriendedBy(const clang::FriendDecl& friendship) {
  if (!friendship.getFriendType()) return friendship.getFriendDecl();
  const clang::QualType type = friendship.getFriendType()->getType();
  if (const auto* instance = type->getAs<clang::TemplateSpecializationType>())
    return instance->getTemplateName().getAsTemplateDecl();
  return type->getAsTagDecl();
}

bool wasConsulted(const clang::CXXRecordDecl& instance) { return instance.isCompleteDefinitionRequired(); }
bool wasConsulted(const clang::VarDecl& instance) { return instance.isReferenced(); }

}  // namespace

void Reach::add(llvm::ArrayRef<const clang::Decl*> roots) {
  for (const clang::Decl* root : roots) insert(root);
  close();
}

void Reach::addWords(const std::set<std::string>& words) {
  llvm::SetVector<const clang::DeclContext*> scopes = namespaces_;
  for (std::size_t next = 0; next < scopes.size(); ++next) {
    for (const clang::UsingDirectiveDecl* directive : scopes[next]->using_directives())
      scopes.insert(directive->getNominatedNamespace());
    for (const std::string& word : words) {
      const clang::DeclarationName name(&ast_.Idents.get(word));
      memberNames_.insert(name);
      if (isLocalName(word)) continue;
      for (const clang::NamedDecl* found : scopes[next]->lookup(name)) {
        if (const auto* space = dyn_cast<clang::NamespaceDecl>(found)) scopes.insert(space);
        if (const auto* alias = dyn_cast<clang::NamespaceAliasDecl>(found)) scopes.insert(alias->getNamespace());
        if (const clang::FunctionDecl* function = found->getUnderlyingDecl()->getAsFunction()) insertCallee(*function);
        if (!llvm::isa<clang::NamespaceDecl>(found)) insert(found);
      }
    }
  }
  close();
}

bool Reach::launchesKernels() const {
  return llvm::any_of(names_, [](clang::DeclarationName name) {
    return llvm::is_contained({"__cudaPushCallConfiguration", "cudaConfigureCall", "cudaLaunchKernel"},
                              name.getAsString());
  });
}

void Reach::insert(const clang::Decl* declaration) {
  if (!declaration || contains(*declaration)) return;
  // What a function declares is followed with it, but for the instances of a generic lambda.
  if (isLocal(*declaration) && !llvm::isa<clang::FunctionDecl>(declaration)) return;
  declarations_.insert(declaration);
  if (llvm::isa<clang::NamespaceDecl>(declaration)) return;
  for (const clang::Decl* other : declaration->redecls()) declarations_.insert(other);
  if (const auto* named = dyn_cast<clang::NamedDecl>(declaration)) names_.insert(named->getDeclName());
}

void Reach::insertCallee(const clang::FunctionDecl& function) {
  const clang::FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  for (const clang::FunctionDecl* written : (pattern ? pattern : &function)->redecls())
    if (written->hasSkippedBody() && !isStandard(*written)) skippedCallees_.insert(written->getNameAsString());
}

void Reach::insertSurroundings(const clang::Decl& declaration) {
  insert(dyn_cast<clang::TagDecl>(declaration.getDeclContext()));
  insert(dyn_cast<clang::TagDecl>(declaration.getLexicalDeclContext()));
  for (const clang::DeclContext* around = declaration.getDeclContext(); around; around = around->getParent())
    if (around->isFileContext()) namespaces_.insert(around->getPrimaryContext());
  if (const auto* shadow = dyn_cast<clang::UsingShadowDecl>(&declaration)) {
    insert(shadow->getIntroducer());
    insert(shadow->getTargetDecl());
  }
  if (const auto* friendship = dyn_cast<clang::FriendDecl>(&declaration)) insert(friendship->getFriendDecl());
}

// From an instance to the text that it was made from.
void Reach::insertPatterns(const clang::Decl& declaration) {
  insert(declaration.getDescribedTemplate());
  if (const auto* generic = dyn_cast<clang::TemplateDecl>(&declaration)) insert(generic->getTemplatedDecl());
  if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration)) {
    insert(function->getPrimaryTemplate());
    insert(function->getInstantiatedFromMemberFunction());
    insert(function->getTemplateInstantiationPattern());
  }
  if (const auto* variable = dyn_cast<clang::VarDecl>(&declaration))
    insert(variable->getTemplateInstantiationPattern());
  if (const auto* record = dyn_cast<clang::CXXRecordDecl>(&declaration))
    insert(record->getTemplateInstantiationPattern());
  if (const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&declaration))
    insert(instance->getSpecializedTemplate());
  if (const auto* instance = dyn_cast<clang::VarTemplateSpecializationDecl>(&declaration))
    insert(instance->getSpecializedTemplate());
  const auto* owner = dyn_cast<clang::CXXRecordDecl>(declaration.getDeclContext());
  if (const clang::CXXRecordDecl* pattern = owner ? owner->getTemplateInstantiationPattern() : nullptr)
    for (const clang::Decl* member : pattern->decls())
      if (member->getLocation() == declaration.getLocation()) insert(member);
}

void Reach::insertReferences(const clang::Decl& declaration) {
  // A standard template is included and not copied, so only its instances matter.
  if (llvm::isa<clang::NamespaceDecl>(declaration) || (isStandard(declaration) && declaration.isTemplated())) return;
  References found = referencesOf(declaration);
  for (const clang::Decl* referenced : found.declarations) insert(referenced);
  for (const clang::FunctionDecl* function : found.called) insertCallee(*function);
  if (found.holdsErrors || declaration.isInvalidDecl()) unsound_.push_back(&declaration);
  for (const clang::OverloadedOperatorKind kind : found.operators)
    if (kind != clang::OO_None) operatorNames_.insert(std::string("operator") + clang::getOperatorSpelling(kind));
  if (const auto* field = dyn_cast<clang::FieldDecl>(&declaration)) localNames_.insert(field->getName());
  if (isStandard(declaration)) return;
  for (const clang::NamedDecl* local : found.locals) {
    if (local->getIdentifier() && !llvm::isa<clang::BaseUsingDecl, clang::UsingShadowDecl>(local))
      localNames_.insert(local->getName());
    if (const auto* variable = dyn_cast<clang::VarDecl>(local); variable && variable->isStaticLocal())
      staticLocals_.push_back(variable);
  }
  llvm::append_range(overloadSets_, found.overloadSets);
  memberNames_.insert(found.memberNames.begin(), found.memberNames.end());
  traits_.insert(found.traits.begin(), found.traits.end());
}

bool Reach::isNeeded(const clang::Decl& member) const {
  if (const auto* friendship = dyn_cast<clang::FriendDecl>(&member)) {
    const clang::NamedDecl* befriended = befriendedBy(*friendship);
    if (!befriended || contains(*befriended)) return true;
    // Inside a template, a friend is not yet tied to what it declares.
    const clang::FunctionDecl* function = befriended->getAsFunction();
    return member.isTemplated() && !(function && function->isThisDeclarationADefinition()) &&
           names_.contains(befriended->getDeclName());
  }
  const auto* named = dyn_cast<clang::NamedDecl>(&member);
  if (!named) return false;
  const clang::DeclarationName name = named->getDeclName();
  if (llvm::isa<clang::UsingDecl, clang::UnresolvedUsingValueDecl>(member))
    return name.getNameKind() == clang::DeclarationName::CXXConstructorName || names_.contains(name);
  // A trait may test for a member that nothing else uses.
  return memberNames_.contains(name) && !(member.getAsFunction() && names_.contains(name));
}

void Reach::insertMembers(const clang::CXXRecordDecl& record) {
  for (const clang::Decl* member : record.decls())
    if (llvm::isa<clang::FieldDecl>(member) ||
        (!isStandard(record) && !member->isImplicit() && (shapesClass(*member) || isNeeded(*member))))
      insert(member);
}

bool Reach::isReached(const clang::TemplateArgument& argument) const {
  if (argument.getKind() != clang::TemplateArgument::Type) return true;
  const clang::TagDecl* tag = argument.getAsType()->getPointeeOrArrayElementType()->getAsTagDecl();
  return !tag || contains(*tag);
}

void Reach::insertInstances(const clang::TemplateDecl& trait) {
  const auto insertAll = [&](const auto* generic) {
    if (!generic) return;
    for (const auto* instance : generic->specializations())
      if (wasConsulted(*instance) &&
          llvm::all_of(instance->getTemplateArgs().asArray(), [&](const auto& given) { return isReached(given); }) &&
          (!isStandard(trait) || !isStandard(*instance)))
        insert(instance);
  };
  insertAll(dyn_cast<clang::ClassTemplateDecl>(&trait));
  insertAll(dyn_cast<clang::VarTemplateDecl>(&trait));
}

// What is only guessed at waits until all that is certain has been added, which often makes the guess needless.
void Reach::close() {
  do {
    for (; followed_ < declarations_.size(); ++followed_) {
      const clang::Decl& declaration = *declarations_[followed_];
      insertSurroundings(declaration);
      insertPatterns(declaration);
      insertReferences(declaration);
    }
    for (std::size_t next = 0; next < followed_; ++next)
      if (const auto* record = dyn_cast<clang::CXXRecordDecl>(declarations_[next])) insertMembers(*record);
    if (followed_ < declarations_.size()) continue;
    for (const clang::TemplateDecl* trait : traits_) insertInstances(*trait);
    for (const std::vector<const clang::NamedDecl*>& candidates : std::exchange(overloadSets_, {}))
      if (llvm::none_of(candidates, [&](const clang::NamedDecl* candidate) { return contains(*candidate); }))
        for (const clang::NamedDecl* candidate : candidates)
          if (!candidate->isInvalidDecl()) insert(candidate);
  } while (followed_ < declarations_.size());
}

}  // namespace adgen
