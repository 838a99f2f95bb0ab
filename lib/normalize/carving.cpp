// A further shared array records the type that each part of the memory was last stored as. It is forward state like any
// other, so it is put back on the way, and each read's index passes through a test of it. The adjoint of the read has
// the same index, so the test is made even where the value isn't needed.
#include "normalize/normalize.h"
#include "tree/uses.h"

namespace adgen {
namespace {

Expr wide(std::uint64_t number) { return integerLiteral(static_cast<std::int64_t>(number), offsetType()); }

// Adds to `tests` what the launcher must find for it.
bool lieApart(const Var& a, const Var& b, const Prover& prover, std::vector<Expr>& tests) {
  const Atoms& atoms = prover.accesses().atoms();
  const Range first = prover.extentOf(prover.accesses().of(a)), second = prover.extentOf(prover.accesses().of(b));
  const auto bytesOf = [](const Var& var) { return static_cast<std::int64_t>(var->root->carvedBytes); };
  if (first.low && second.low && *first.low * bytesOf(a) == *second.low * bytesOf(b)) return false;
  Expr either = boolLiteral(false);
  for (const auto& [low, high, below, above] :
       {std::tuple(second.low, first.high, a, b), {first.low, second.high, b, a}}) {
    if (!low || !high) continue;
    const Polynomial gap = *low * bytesOf(above) - (*high + 1) * bytesOf(below);
    if (atoms.isNeverNegative(gap)) return true;
    if (!gap.constant())
      either = binary(Op::Or, either, binary(Op::GreaterEqual, cast(atoms.hostExpr(gap), offsetType()), wide(0)));
  }
  if (!isZero(either)) tests.push_back(either);
  return !isZero(either);
}

class TypeRecorder {
 public:
  explicit TypeRecorder(std::vector<Var> arrays) : arrays_(std::move(arrays)) {
    const Var& finest = *std::ranges::min_element(arrays_, {}, [](const Var& var) { return var->root->carvedBytes; });
    const TypePtr tag = integerType("unsigned char", 1, false);
    Root root = *finest->root;
    root.name = root.carvedFrom + "_types";
    root.type = root.type->isPointer() ? pointerTo(tag) : arrayOf(tag, root.type->length);
    root.startsAsZero = true;
    Variable types = *makeShared(root.name, root.type);
    types.root = std::make_shared<const Root>(std::move(root));
    types_ = makeVariable(std::move(types));
  }

  void run(Block& body) const {
    expandEach(body, [&](Stmt stmt, Block& out) {
      auto* assign = stmt.as<Assign>();
      const bool isStore =
          assign && llvm::is_contained(arrays_, assign->target->var) && !assign->atomic && !incrementOf(*assign);
      if (!isStore) {
        for (Expr* expr : expressionsOf(stmt)) *expr = tested(*expr);
        return out.push_back(std::move(stmt));
      }
      const Expr index = refTo(makeLocal("stored_at", assign->target->operands[0]->type, Standing::Temporary));
      const Expr element = refTo(assign->target->var, {index});
      out.push_back({Declare{index->var, tested(assign->target->operands[0])}, stmt.origin});
      out.push_back({Assign{element, tested(assign->value)}, stmt.origin});
      for (const Expr& record : recordsOf(element)) out.push_back({Assign{record, tagOf(element)}, stmt.origin});
    });
  }

 private:
  Expr tagOf(const Expr& element) const {
    return integerLiteral(llvm::find(arrays_, element->var) - arrays_.begin() + 1, types_->scalarType());
  }

  std::vector<Expr> recordsOf(const Expr& element) const {
    const std::uint64_t count = element->var->root->carvedBytes / types_->root->carvedBytes;
    const Expr first = binary(Op::Multiply, cast(element->operands[0], offsetType()), wide(count));
    std::vector<Expr> records;
    for (std::uint64_t i = 0; i < count; ++i) records.push_back(refTo(types_, {binary(Op::Add, first, wide(i))}));
    return records;
  }

  Expr tested(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& node) {
      if (!llvm::is_contained(arrays_, node->var)) return node;
      std::vector<Expr> operands = {cast(node->operands[0], offsetType()), tagOf(node)};
      llvm::append_range(operands, recordsOf(node));
      return refTo(node->var, {call("adgen::stored_as", std::move(operands), offsetType())});
    });
  }

  std::vector<Var> arrays_;
  Var types_;
};

}  // namespace

void guardCarvedMemory(Kernel& kernel, Assumptions* assumptions) {
  std::map<std::string, std::vector<Var>> byMemory;
  for (const Var& var : mentionsOf(kernel.body))
    if (var->isShared() && !var->root->carvedFrom.empty()) byMemory[var->root->carvedFrom].push_back(var);
  for (const auto& [name, arrays] : byMemory) {
    if (arrays.size() < 2) continue;
    std::vector<Expr> tests;
    bool areApart = true;
    {
      const Accesses accesses(kernel, assumptions);
      const Prover prover(accesses, assumptions);
      for (std::size_t i = 0; i < arrays.size(); ++i)
        for (std::size_t j = 0; j < i; ++j) areApart = areApart && lieApart(arrays[j], arrays[i], prover, tests);
    }
    if (!areApart || (!tests.empty() && !assumptions)) {
      TypeRecorder(arrays).run(kernel.body);
      continue;
    }
    for (const Expr& test : tests) assumptions->require(test);
  }
}

}  // namespace adgen
