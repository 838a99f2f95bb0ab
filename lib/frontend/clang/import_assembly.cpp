// asm statements. One that only computes is run again as it stands, and one plain load or store is read as such.
#include <llvm/Support/Regex.h>

#include "frontend/call_form.h"
#include "frontend/clang/importer.h"
#include "frontend/clang/versions.h"

namespace adgen {
namespace {

bool containsAny(llvm::StringRef text, std::initializer_list<const char*> signs) {
  return llvm::any_of(signs, [&](const char* sign) { return text.contains(sign); });
}

// Of the special registers, only the lane's own are the same when the adjoint asks. And the carry that another
// statement left would be gone.
bool readsChangingState(llvm::StringRef text) {
  static const llvm::Regex kRegister("%([a-z_]+)"), kTakesCarry("^[ \t\n{]*(addc|subc|madc)");
  llvm::SmallVector<llvm::StringRef, 2> found;
  for (llvm::StringRef rest = text; kRegister.match(rest, &found); rest = rest.substr(found[0].end() - rest.begin()))
    if (!found[1].starts_with("lane") && found[1] != "tid" && found[1] != "ntid") return true;
  return text.contains("activemask") || kTakesCarry.match(text);
}

}  // namespace

// One plain load or store, which is how cache hints that have no function are written.
bool Importer::importAccessInAssembly(const clang::GCCAsmStmt& stmt) {
  std::string text = textOf(stmt);
  std::erase_if(text, llvm::isSpace);
  static const llvm::Regex kLoad(R"(^ld[.:A-Za-z0-9_]*\.[bfsu]([0-9]+)\{?([%0-9,]+)\}?,\[%([0-9]+)\];$)");
  static const llvm::Regex kStore(R"(^st[.:A-Za-z0-9_]*\.[bfsu]([0-9]+)\[%([0-9]+)\],\{?([%0-9,]+)\}?;$)");
  llvm::SmallVector<llvm::StringRef, 4> parts;
  const bool isLoad = kLoad.match(text, &parts);
  if ((!isLoad && !kStore.match(text, &parts)) ||
      containsAny(text, {"shared", "volatile", "relaxed", "acquire", "release", "local", "param"}))
    return false;
  const auto operandAt = [&](llvm::StringRef number) -> const clang::Expr* {
    unsigned position = 0;
    if (!llvm::to_integer(number.ltrim('%'), position) || position >= stmt.getNumOutputs() + stmt.getNumInputs())
      return nullptr;
    return position < stmt.getNumOutputs() ? stmt.getOutputExpr(position)
                                           : stmt.getInputExpr(position - stmt.getNumOutputs());
  };
  const clang::Expr* address = operandAt(parts[isLoad ? 3 : 2]);
  std::vector<const clang::Expr*> registers;
  for (const llvm::StringRef number : llvm::split(parts[isLoad ? 2 : 3], ',')) registers.push_back(operandAt(number));
  const auto fits = [&](const clang::Expr* own) {
    return own && typeOf(own->getType())->isScalar() && std::to_string(8 * typeOf(own->getType())->bytes) == parts[1];
  };
  if (!address || !address->getType()->isPointerType() || !llvm::all_of(registers, fits)) return false;

  Place start = pointee(value(address));
  builder_.pin(start, "address");
  for (const auto [position, own] : llvm::enumerate(registers)) {
    const Place element = Builder::advance(builder_.reinterpreted(start, typeOf(own->getType())),
                                           integerLiteral(static_cast<std::int64_t>(position)));
    isLoad ? builder_.store(place(own), builder_.load(element)) : builder_.store(element, value(own));
  }
  return true;
}

void Importer::importAssembly(const clang::GCCAsmStmt& stmt) {
  const std::string text = textOf(stmt);
  if (importAccessInAssembly(stmt) ||
      (llvm::StringRef(text).ltrim().starts_with("prefetch") && llvm::count(text, ';') == 1))
    return;
  const Diagnostic reason{
      builder_.location, "the gradient depends on this asm statement, which adgen can't see into",
      "use the CUDA function that does the same, or move it into a __device__ function and give that "
      "a rule with --rules or an adjoint with '#pragma adgen adjoint'"};
  // Memory, other threads and control flow.
  if (containsAny(text, {"[", "bar", ".sync", "exit", "ret;", "bra "})) throw Refusal(reason);

  CallForm form;
  form.add("asm(\"");
  llvm::raw_string_ostream(form.callee.form.back()).write_escaped(text);
  form.add("\"");
  std::vector<Var> updates;
  std::vector<std::pair<Place, Place>> outputs;  // each with the register that stands for it
  const auto addOperand = [&](bool isFirst, llvm::StringRef constraint, const Expr& operand) {
    form.add((isFirst ? " : \"" : ", \"") + constraint.str() + "\"(");
    form.add(operand);
    form.add(")");
  };
  for (unsigned i = 0; i < stmt.getNumOutputs(); ++i) {
    const Place target = place(stmt.getOutputExpr(i));
    const Value before = stmt.isOutputPlusConstraint(i) ? builder_.load(target) : builder_.zero(target.type);
    outputs.emplace_back(target, builder_.declare("output", target.type, Standing::Named, &before));
    updates.push_back(builder_.scalarAt(outputs.back().second)->var);
    addOperand(i == 0, stmt.getOutputConstraint(i), refTo(updates.back()));
  }
  for (unsigned i = 0; i < stmt.getNumInputs(); ++i) {
    const Expr input = scalar(stmt.getInputExpr(i));
    addOperand(i == 0, stmt.getInputConstraint(i), builder_.inactive ? detach(input) : input);
  }
  form.add(")");
  form.callee.isUnrepeatable = readsChangingState(text);
  form.callee.readsPosition = containsAny(text, {"%lane", "%tid", "%ntid"});
  if (!updates.empty()) builder_.emit(Invoke{form.finish(reason, intType(), true), std::move(updates)});
  for (const auto& [target, output] : outputs) builder_.store(target, builder_.load(output));
}

}  // namespace adgen
