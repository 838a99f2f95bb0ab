#include "emit/print_body.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Unicode.h>

#include "emit/print_expr.h"
#include "support/names.h"
#include "support/scope_exit.h"
#include "tree/uses.h"

namespace adgen {
namespace {

constexpr std::size_t kLongestLineWithNote = 108;  // leaves room for indentation

// The first word of a name that code refers to, which a local would hide.
std::string leadingName(llvm::StringRef name) {
  return name.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; }).str();
}

// A struct of shared memory is adgen's own, and has no name.
std::string declarationOf(const Root& shared) {
  const TypePtr& type = innermostElement(shared.type);
  if (!type->isStruct()) return spell(shared.type, shared.name);
  std::string text = "struct alignas(" + std::to_string(type->alignment) + ") {\n";
  for (const Field& field : type->fields) text += spell(field.type, field.name) + ";\n";
  return text + "} " + shared.name + (shared.type->isArray() ? "[" + std::to_string(shared.type->length) + "]" : "");
}

class BodyPrinter {
 public:
  BodyPrinter(const AdjointKernel& kernel, std::set<std::string> parameters, const std::set<std::string>& macroNames)
      : macroNames_(macroNames),
        visible_(std::move(parameters)),
        expressions_([this](const Var& var) { return var->root ? var->root->name : names_.at(var); }) {
    if (kernel.block) visible_.insert(kernel.block->name);
    for (const Block* block : {&kernel.prologue, &kernel.body, &kernel.epilogue}) survey(*block);
  }

  std::string print(const AdjointKernel& kernel, bool endsFunction) {
    for (const RootPtr& array : kernel.shared) text_ += "__shared__ " + declarationOf(*array) + ";\n";
    printStatements(kernel.prologue, nullptr);
    if (kernel.walksGrid) {
      const bool usesBlock =
          llvm::any_of(mentionsOf(kernel.body), [&](const Var& var) { return var->root == kernel.block; });
      text_ += std::string("for (") + (usesBlock ? "" : "[[maybe_unused]] ") + "const uint3 " + kernel.block->name +
               " : " + kernel.grid->name + ") ";
      printBraced(kernel.body, "continue");
      text_ += "\n";
    } else {
      printStatements(kernel.body, kernel.epilogue.empty() && endsFunction ? "return" : nullptr);
    }
    printStatements(kernel.epilogue, nullptr);
    return std::move(text_);
  }

 private:
  void survey(const Block& block) {
    assigned_.merge(reassignedIn(block));
    forEachNode(block, [&](const Expr& node) {
      if (node->var && node->var->root) visible_.insert(leadingName(node->var->root->name));
      visible_.insert(leadingName(innermostElement(node->type)->name));
      visible_.insert(leadingName(node->callee ? llvm::StringRef(node->callee->name).ltrim(" =") : node->spelling));
    });
    forEachStmt(block, [&](const Stmt& stmt) {
      const auto* invoke = stmt.as<Invoke>();
      if (invoke && !invoke->call->callee->form.empty())
        results_.insert(invoke->updates.begin(), invoke->updates.end());
      else
        addOwnReads(stmt, read_);
    });
  }

  std::string declare(const Var& var) {
    const auto isTaken = [&](const std::string& name) { return visible_.contains(name) || macroNames_.contains(name); };
    std::string plain = llvm::StringRef(var->name).ltrim('_').str();
    if (plain.empty() || llvm::isDigit(plain.front())) plain.insert(0, "unnamed");
    const std::string wish = isTaken(plain) && !var->suffix.empty() ? plain + "_" + var->suffix : plain;
    const std::string name = freeName(wish, isTaken);
    visible_.insert(name);
    inScope_.push_back(name);
    return names_[var] = name;
  }

  void inScope(llvm::function_ref<void()> run) {
    const std::size_t outer = inScope_.size();
    run();
    for (; inScope_.size() > outer; inScope_.pop_back()) visible_.erase(inScope_.back());
  }

  // `exit` is the keyword that skips to the end of the block, if one does.
  void printStatements(const Block& block, const char* exit) {
    for (const Stmt& stmt : block) {
      cite(stmt);
      if (const auto* branch = stmt.as<If>())
        printIf(stmt, *branch, &stmt == &block.back() ? exit : nullptr);
      else if (const auto* loop = stmt.as<Loop>())
        printLoop(stmt, *loop);
      else
        printSimple(stmt);
    }
  }

  void printBraced(const Block& block, const char* exit) {
    const ScopeExit endRun([&] { lastNote_.clear(); });
    lastNote_.clear();
    text_ += "{\n";
    inScope([&] { printStatements(block, exit); });
    text_ += "}";
  }

  bool startsCitation(const Stmt& stmt) const { return stmt.cited && stmt.origin != cited_; }

  void cite(const Stmt& stmt) {
    if (isCompound(stmt) && !stmt.cited && !llvm::all_of(blocksOf(stmt), [](const Block* b) { return b->size() <= 1; }))
      cited_ = nullptr;
    if (!startsCitation(stmt)) return;
    cited_ = stmt.origin;
    if (!text_.empty() && !text_.ends_with("{\n")) text_ += "\n";
    // With no line number, so that an edit to the source changes only the steps that it concerns.
    const std::shared_ptr<const SourceFile>& file = stmt.origin->location.file;
    text_ +=
        "// " + inComment(llvm::sys::path::filename(file ? file->path : "").str()) + ": " + stmt.origin->text + "\n";
  }

  void printSimple(const Stmt& stmt) {
    const std::size_t start = text_.size();
    if (const auto* declaration = stmt.as<Declare>())
      printDeclaration(*declaration);
    else if (const auto* assign = stmt.as<Assign>())
      assign->atomic ? printAtomic(*assign) : printAssignment(assign->target, assign->value);
    else if (const auto* barrier = stmt.as<Barrier>())
      text_ += barrier->lanes ? "__syncwarp(" + expressions_.print(barrier->lanes) + ");" : "__syncthreads();";
    else
      text_ += expressions_.print(std::get<Invoke>(stmt.node).call) + ";";
    // A run of statements gives its reason once.
    const bool repeats = std::exchange(lastNote_, stmt.note) == stmt.note && !stmt.cited && !stmt.as<Barrier>();
    const std::string note = stmt.note.empty() || repeats ? "" : "// " + inComment(stmt.note);
    if (!note.empty() && text_.size() - start + note.size() > kLongestLineWithNote)
      text_.insert(start, note + "\n");
    else if (!note.empty())
      text_ += "  " + note;
    text_ += "\n";
  }

  void printAssignment(const Expr& target, const Expr& value) {
    text_ += target->type->isArray()
                 ? "adgen::copy_array(" + expressions_.print(target) + ", " + expressions_.print(value) + ");"
                 : expressions_.printAssignment(target, value) + ";";
  }

  void printAtomic(const Assign& update) {
    const Expr& value = update.value;
    const char* name = value->callee           ? (value->callee->name == "min" ? "Min" : "Max")
                       : value->is(Op::Add)    ? "Add"
                       : value->is(Op::BitAnd) ? "And"
                       : value->is(Op::BitOr)  ? "Or"
                                               : "Xor";
    text_ += std::string("atomic") + name + "(&" + expressions_.printReference(update.target) + ", " +
             expressions_.printStored(update.target, value->operands[1]) + ");";
  }

  void printDeclaration(const Declare& declaration) {
    const auto& [var, value] = declaration;
    if (value && value->callee && value->callee->hasEffects && value->type->isFloat() && !read_.contains(var) &&
        !assigned_.contains(var)) {
      text_ += expressions_.print(value) + ";";
      return;
    }
    const std::string initial = value && !var->isArray() ? " = " + expressions_.printConverted(value) : "";
    if (results_.contains(var) && !read_.contains(var)) text_ += "[[maybe_unused]] ";
    const bool isConstant = !initial.empty() && !assigned_.contains(var) && !var->type->isAddress();
    text_ += (isConstant ? "const " : "") + spell(var->type, declare(var)) + initial;
    text_ += var->isArray() && value && isZero(value) ? " = {};" : ";";
    if (var->isArray() && value && !isZero(value)) printAssignment(refTo(var), value);
  }

  void printIf(const Stmt& stmt, const If& branch, const char* exit) {
    if (branch.then.empty() && branch.isEarlyExit && exit) {
      text_ += "if (" + expressions_.print(branch.condition) + ") " + exit + ";\n";
      return printStatements(branch.otherwise, exit);
    }
    if (branch.then.empty()) return printIf(stmt, {unary(Op::Not, branch.condition), branch.otherwise, {}}, exit);
    text_ += "if (" + expressions_.print(branch.condition) + ") ";
    const Stmt& first = branch.then.front();
    if (branch.otherwise.empty() && branch.then.size() == 1 && !isCompound(first) && !first.as<Declare>() &&
        first.note.empty() && !startsCitation(first))
      return printSimple(first);
    printBraced(branch.then, nullptr);
    if (!branch.otherwise.empty()) {
      text_ += " else ";
      if (!stmt.cited) cited_ = nullptr;
      const Stmt& next = branch.otherwise.front();
      if (branch.otherwise.size() == 1 && next.as<If>() && !startsCitation(next))
        return printIf(next, *next.as<If>(), nullptr);
      printBraced(branch.otherwise, nullptr);
    }
    text_ += "\n";
  }

  void printLoop(const Stmt& stmt, const Loop& loop) {
    if (!loop.unroll.empty()) text_ += "#pragma " + loop.unroll + "\n";
    if (!stmt.note.empty()) text_ += "// " + inComment(stmt.note) + "\n";
    inScope([&] {
      text_ += loop.counter ? forHeader(*loop.counter, loop.condition)
                            : "while (" + (loop.condition ? expressions_.print(loop.condition) : "true") + ") ";
      printBraced(loop.body, "continue");
    });
    text_ += "\n";
  }

  std::string forHeader(const Counter& counter, const Expr& condition) {
    const std::string begin = expressions_.printConverted(counter.begin);
    const std::string declaration = spell(counter.var->type, declare(counter.var));
    const Expr now = refTo(counter.var);
    const Expr test = binary(counter.compare, cast(now, counter.end->type), counter.end);
    return "for (" + declaration + " = " + begin + "; " +
           expressions_.print(condition ? binary(Op::And, test, condition) : test) + "; " + stepOf(counter) + ") ";
  }

  std::string stepOf(const Counter& counter) const {
    const std::string& name = names_.at(counter.var);
    if (isOne(counter.step)) return (counter.descends() ? "--" : "++") + name;
    return name + (counter.descends() ? " -= " : " += ") + expressions_.printConverted(counter.step);
  }

  const std::set<std::string>& macroNames_;
  std::set<std::string> visible_;
  std::vector<std::string> inScope_;
  VarMap<std::string> names_;
  VarSet assigned_;
  VarSet results_, read_;  // of calls that aren't read, and by everything else
  ExprPrinter expressions_;
  OriginPtr cited_;
  std::string lastNote_;
  std::string text_;
};

}  // namespace

std::string printBody(const AdjointKernel& kernel, const std::set<std::string>& parameters,
                      const std::set<std::string>& macroNames, bool endsFunction) {
  return BodyPrinter(kernel, parameters, macroNames).print(kernel, endsFunction);
}

bool mentionsWord(llvm::StringRef text, llvm::StringRef word) {
  const auto isPart = [&](std::size_t at) {
    return at < text.size() && (llvm::isAlnum(text[at]) || text[at] == '_' || text[at] == '"');
  };
  for (std::size_t at = text.find(word); at != llvm::StringRef::npos; at = text.find(word, at + 1))
    if ((at == 0 || (!isPart(at - 1) && text[at - 1] != '.' && text[at - 1] != ':')) && !isPart(at + word.size()))
      return true;
  return false;
}

std::string inComment(const std::string& text) {
  std::string safe = text;
  // Compilers warn of broken UTF-8, and of marks that reverse the direction of the text.
  const bool isLegible = llvm::sys::unicode::columnWidthUTF8(text) >= 0;
  std::ranges::replace_if(safe, [&](char c) { return c == '\\' || !(isLegible || llvm::isPrint(c)); }, '?');
  return safe;
}

}  // namespace adgen
